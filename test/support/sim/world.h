#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/async/task.h"
#include "base/callback.h"
#include "base/log.h"
#include "base/random.h"
#include "test/support/sim/event_queue.h"
#include "test/support/sim/host.h"
#include "test/support/sim/network.h"

namespace colonnade::sim {

// The longest that a pool job waits before it runs, which it then does in no time.
struct JobDelays {
  Duration compute = 100us;
  Duration disk = 500us;
  double straggler_chance = 0;
  Duration straggler = 100ms;
};

// Machines, their network and time itself, in one thread. All that happens follows from the seed.
//
//   sim::World world(seed);
//   sim::Host& host = world.AddHost();
//   wal::Log& log = host.Own(Must(wal::Log::Open(host, host.disk(), {"log"})));
//   Must(world.Await(log.Sync()));
//   host.End(sim::Crash::kPowerCut);
//
// With COLONNADE_SIM_LOG set in the environment, log messages are printed with time and host.
class World {
 public:
  explicit World(uint64_t seed = 1);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  // The default addresses are "n1:7400", "n2:7400" and so on.
  Host& AddHost(std::string address = "");
  Host* FindHost(std::string_view address);
  std::deque<Host>& hosts() { return hosts_; }
  SimNetwork& network() { return network_; }
  JobDelays& job_delays() { return job_delays_; }

  Duration now() const { return now_; }
  Random& random() { return random_; }
  Duration Between(Duration low, Duration high) {
    return Duration(random_.Between(low.count(), high.count()));
  }
  // Runs a job later, outside every process.
  void After(Duration delay, Job job);

  // Limits are in simulated time. The condition is checked after every event.
  [[nodiscard]] bool RunUntil(const Callback<bool()>& condition, Duration limit = 60s);
  void RunFor(Duration duration);
  // Runs until the task returns, and stops the test program if it does not.
  template <typename T>
  T Await(Task<T> task, Duration limit = 60s) {
    std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> outcome;
    TaskScope scope;
    scope.Spawn(Deliver(std::move(task), outcome));
    const bool finished_within_limit = RunUntil([&] { return outcome.has_value(); }, limit);
    CHECK(finished_within_limit);
    return static_cast<T>(*std::move(outcome));
  }

  // A digest of every event's time and every packet so far, and of what Trace was given.
  uint64_t fingerprint() const { return fingerprint_; }
  void Trace(uint64_t value) { fingerprint_ = Random(fingerprint_ ^ value).Next(); }
  uint64_t events_run() const { return events_run_; }
  // Also passes every log message of the product here.
  void OnLog(Callback<void(LogLevel, std::string_view)> listener) {
    log_listener_ = std::move(listener);
  }

  // Marks the code in its scope as a host's, for the log.
  class Running {
   public:
    Running(World& world, Host* host) : world_(world), outer_(std::exchange(world.host_, host)) {}
    ~Running() { world_.host_ = outer_; }

   private:
    World& world_;
    Host* outer_;
  };

 private:
  friend class Host;
  friend class SimNetwork;

  template <typename T, typename Outcome>
  static Task<> Deliver(Task<T> task, Outcome& outcome) {
    if constexpr (std::is_void_v<T>) {
      co_await task;
      outcome.emplace();
    } else {
      outcome.emplace(co_await task);
    }
  }
  static void Log(LogLevel level, std::string_view message);
  bool Step(Duration until);

  Random random_;
  Duration now_{};
  EventQueue events_;
  SimNetwork network_;
  JobDelays job_delays_;
  std::deque<Host> hosts_;
  Host* host_ = nullptr;  // Whose code is running, and on which of its threads.
  EventQueue::Thread thread_ = EventQueue::Thread::kLoop;
  uint64_t fingerprint_ = 0;
  uint64_t events_run_ = 0;
  uint64_t events_without_time_passing_ = 0;
  Callback<void(LogLevel, std::string_view)> log_listener_;
  World* outer_world_;
};

}  // namespace colonnade::sim
