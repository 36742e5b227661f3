#include "node/api/webhook.h"

#include <utility>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/log.h"
#include "catalog/settings.h"
#include "net/http/client.h"
#include "node/api/responses.h"

namespace colonnade::node {
namespace {

constexpr Duration kRound = 500ms;
constexpr Duration kTimeout = 5s;
constexpr int kMostTries = 5;

// A follower keeps this far behind, in case the leader dies before it has posted an event.
constexpr Duration kLeftToLeader = 10s;

Status PostBlocking(std::string_view url, std::string_view body,
                    const std::atomic<bool>& interrupted) {
  constexpr uint16_t kHttpPort = 80;
  url.remove_prefix(std::string_view("http://").size());
  const size_t slash = std::min(url.find('/'), url.size());
  const net::Address server = TRY(net::Address::Parse(url.substr(0, slash), kHttpPort));
  const net::HttpPost post{
      .target = slash == url.size() ? "/" : std::string(url.substr(slash)),
      .size = body.size(),
      .content_type = std::string(kJsonType),
      .read = [&]() -> Result<std::string_view> { return std::exchange(body, {}); },
      .on_progress = [](net::HttpAnswer& so_far) { so_far.body.clear(); }};
  const int status = TRY(net::Send(server, post, interrupted)).status;
  if (status >= 200 && status < 300) return Ok();
  return Error(sqlstate::kConnectionFailure, "it answered {}", status);
}

std::string Describe(uint64_t number, const catalog::Event& event) {
  return JsonObject()
      .Number("event_id", number)
      .Number("unix_time_ms", event.time_micros / 1000)
      .String("kind", event.kind)
      .String("subject", event.subject)
      .String("message", event.message)
      .ToString();
}

}  // namespace

Webhook::Webhook(Executor& executor, Clock& clock, const Node& node)
    : executor_(executor), clock_(clock), node_(node) {
  tasks_.Spawn(Run());
}

Webhook::~Webhook() {
  interrupted_ = true;
  if (sender_.joinable()) sender_.join();
}

Task<> Webhook::Run() {
  // What a restarted node finds in its log is history.
  uint64_t next = 0;
  for (const auto& [number, event] : node_.catalog()->events) next = number + 1;
  for (int tries = 0;; co_await Sleep(clock_, kRound * (1 << tries))) {
    const catalog::CatalogPtr catalog = node_.catalog();
    const std::string url(SettingText(*catalog, catalog::setting::kAlertWebhook));
    for (auto entry = catalog->events.LowerBound(next); entry != catalog->events.end(); ++entry) {
      const auto& [number, event] = *entry;
      const bool is_fresh =
          std::chrono::microseconds(clock_.WallMicros() - event.time_micros) < kLeftToLeader;
      if (url.empty()) {
        next = number + 1;
        continue;
      }
      if (node_.status().role != Role::kLeader) {
        if (is_fresh) break;
      } else {
        const Status posted = co_await Post(url, Describe(number, event));
        if (!posted.ok() && ++tries < kMostTries) break;
        if (!posted.ok())
          LogWarning("could not post event {} to alert_webhook: {}", number,
                     posted.error().message());
      }
      tries = 0;
      next = number + 1;
    }
  }
}

Task<Status> Webhook::Post(std::string url, std::string body) {
  const Promise<Status> done(executor_);
  interrupted_ = false;
  sender_ = std::thread([this, done, url = std::move(url), body = std::move(body)] {
    done.SetFromAnyThread(PostBlocking(url, body, interrupted_));
  });
  const Timer timeout(clock_, clock_.Now() + kTimeout, [this] { interrupted_ = true; });
  Status posted = co_await done.Wait();
  sender_.join();
  co_return posted;
}

}  // namespace colonnade::node
