#include "test/sim/clients.h"

#include <cstdlib>
#include <utility>

#include "base/checksum.h"

namespace colonnade::sim {
namespace {

std::string Describe(const Request& request) {
  if (const auto* upload = std::get_if<Upload>(&request)) {
    return fmt::format("load into {}: {:?}", upload->request.table, upload->file.substr(0, 20));
  }
  const auto& [sql, parameters, options] = std::get<node::SqlRequest>(request);
  return options.transaction + (options.transaction.empty() ? "" : " ") + sql.substr(0, 200);
}

std::string Describe(const Result<Answer>& answer) {
  if (!answer.ok()) return answer.error().ToString();
  const node::Response& response = answer->response;
  return fmt::format("version {}, {} rows{}{}", response.version, response.row_count,
                     response.duplicate ? ", duplicate" : "",
                     answer->rows.size() == 1 ? ": " + answer->Text() : "");
}

}  // namespace

int64_t Number(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

void Clients::Start() {
  stopping_ = false;
  for (size_t client = 0; client < count_; ++client) stage_.clients.Spawn(Run(client));
}

void Clients::Stop() {
  stopping_ = true;
  stage_.requests_granted.NotifyAll();
}

std::string Clients::FindBusy() const {
  return running_ == 0 ? "" : fmt::format("a {} client is stuck: {}", name_, last_error_);
}

Task<> Clients::Run(size_t client) {
  ++running_;
  while (!stopping_) {
    co_await Act(client);
    if (random_.Chance(0.4)) co_await stage_.Nap(0ms, stage_.Pick({1ms, 20ms, 300ms}));
    if (!stopping_ && stage_.requests >= stage_.requests_allowed)
      co_await stage_.requests_granted.Wait();
  }
  --running_;
}

Task<Result<Answer>> Clients::Send(std::string_view kind, size_t node, Request request) {
  const std::string description = Describe(request);
  LogDebug("to n{}: {}", node, description);
  OptionsOf(request).cancelled = node::RequestOptions().cancelled;  // Not an earlier attempt's.
  ++stage_.requests;
  stage_.request_sent.NotifyAll();
  Result<Answer> answer = co_await stage_.cluster.Send(node, std::move(request));
  const std::string outcome = Describe(answer);
  LogDebug("from n{}: {} <- {:.60}", node, outcome, description);
  stage_.world.Trace(Crc32c(outcome));
  const std::string fate(!answer.ok()                 ? answer.error().code().code()
                         : answer->response.duplicate ? "duplicate"
                                                      : "done");
  findings_.Count(fmt::format("{} {}: {}", name_, kind, fate));
  if (answer.ok()) co_return answer;
  last_error_ = outcome;
  co_await stage_.Nap(0ms, 50ms);  // A client that is turned away does not come straight back.
  co_return answer;
}

Task<Result<Answer>> Clients::Ask(std::string_view kind, std::string sql) {
  return Send(kind, stage_.SomeMachine(), node::SqlRequest{std::move(sql)});
}

Task<Answer> Clients::Insist(std::string_view kind, std::string sql, Excuse excuse) {
  const node::SqlRequest request{sql, {}, {.label = fmt::format("{}-{}", name_, ++labels_)}};
  for (Duration deadline = stage_.world.now() + kLongestOutage;;) {
    Result<Answer> answer = co_await Send(kind, stage_.SomeMachine(), request);
    if (answer.ok()) {
      stage_.write_acknowledged.NotifyAll();
      co_return *std::move(answer);
    }
    const bool is_excused = excuse && excuse(answer.error());
    if (!is_excused) Explain(answer.error());
    if (is_excused || stage_.storming) deadline = stage_.world.now() + kLongestOutage;
    co_await WaitToRetry(deadline, sql.substr(0, 60));
  }
}

bool Clients::Explain(const Error& error) {
  if (stage_.Excuses(error.code())) return true;
  // A segment that cannot be read counts as damaged, and one of a backup has no other copy.
  const std::string text = error.ToString();
  if (error.code() == sqlstate::kDataCorrupted && text.find("backups/") != std::string::npos &&
      text.find("Input/output error") != std::string::npos && stage_.Excuses(sqlstate::kIoError)) {
    return true;
  }
  findings_.Violate("no fault explains the error {}", error.ToString());
  return false;
}

Task<> Clients::WaitToRetry(Duration deadline, std::string what) {
  if (stage_.world.now() > deadline) {
    findings_.Violate("{} keeps failing after the faults have stopped: {}", what, last_error_);
  }
  co_await stage_.Nap(0ms, 600ms);
}

}  // namespace colonnade::sim
