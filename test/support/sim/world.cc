#include "test/support/sim/world.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace colonnade::sim {
namespace {

// More events than this at one instant are a loop that never lets time pass.
constexpr uint64_t kMaxEventsAtOnce = 5'000'000;

World* logging_world = nullptr;

bool PrintsLog() {
  static const bool prints = std::getenv("COLONNADE_SIM_LOG") != nullptr;
  return prints;
}

}  // namespace

World::World(uint64_t seed)
    : random_(seed), network_(*this), outer_world_(std::exchange(logging_world, this)) {
  SetLogSink(&World::Log, PrintsLog() ? LogLevel::kDebug : LogLevel::kInfo);
}

World::~World() {
  log_listener_ = {};
  for (Host& host : hosts_) host.End(Crash::kKill);
  events_.CancelAllOf(nullptr);
  logging_world = outer_world_;
}

void World::Log(LogLevel level, std::string_view message) {
  const World* world = logging_world;
  if (world == nullptr) return;
  if (world->log_listener_) world->log_listener_(level, message);
  if (!PrintsLog()) return;
  fmt::print(stderr, "{:11.6f} {:<8} {}\n", static_cast<double>(world->now_.count()) / 1e9,
             world->host_ == nullptr ? "-" : world->host_->address(), message);
}

Host& World::AddHost(std::string address) {
  if (address.empty()) address = fmt::format("n{}:7400", hosts_.size() + 1);
  return hosts_.emplace_back(*this, std::move(address));
}

Host* World::FindHost(std::string_view address) {
  const auto found = std::ranges::find(hosts_, address, &Host::address);
  return found == hosts_.end() ? nullptr : &*found;
}

void World::After(Duration delay, Job job) { events_.Add(now_ + delay, {.job = std::move(job)}); }

bool World::Step(Duration until) {
  const std::optional<Duration> when = events_.NextTime();
  if (!when || *when > until) return false;
  if (const Host* host = events_.Peek().host) {
    const bool needs_disk = events_.Peek().thread == EventQueue::Thread::kDisk;
    const Duration held =
        std::max(host->paused_until_, needs_disk ? host->disk_stalled_until_ : 0s);
    if (held > *when) {
      events_.Postpone(held);
      return true;
    }
  }
  events_without_time_passing_ = *when == now_ ? events_without_time_passing_ + 1 : 0;
  CHECK(events_without_time_passing_ < kMaxEventsAtOnce);
  now_ = *when;
  ++events_run_;
  Trace(now_.count());
  {
    const EventQueue::Event event = events_.Take();
    const Running running(*this, event.host);
    thread_ = event.thread;
    event.job();
    thread_ = EventQueue::Thread::kLoop;
  }
  for (Host& host : hosts_) {
    if (host.disk_.halted()) host.End(host.crash_when_halted_);
  }
  return true;
}

bool World::RunUntil(const Callback<bool()>& condition, Duration limit) {
  const Duration until = now_ + limit;
  while (!condition()) {
    if (Step(until)) continue;
    now_ = until;
    return condition();
  }
  return true;
}

void World::RunFor(Duration duration) {
  (void)RunUntil([] { return false; }, duration);
}

}  // namespace colonnade::sim
