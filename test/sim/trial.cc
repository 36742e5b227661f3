#include "test/sim/trial.h"

#include <vector>

#include "test/sim/audit.h"
#include "test/sim/bank.h"
#include "test/sim/fragile_table.h"
#include "test/sim/ledger.h"
#include "test/sim/nemesis.h"
#include "test/sim/stage.h"
#include "test/sim/workload.h"

namespace colonnade::sim {
namespace {

constexpr Duration kLongestRecovery = 90s;
constexpr Duration kLongestTrial = 30min;
constexpr uint64_t kLeastRequests = 200;
constexpr double kRequestsInStorms = 160;  // The rest prepare for them, and prove the recovery.
constexpr uint64_t kLeastFaults = 4;

size_t FoundersFor(uint64_t seed) {
  constexpr size_t kSizes[] = {1, 1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 5, 6, 7};
  return kSizes[Random(~seed).Below(std::size(kSizes))];
}

// A message without its numbers, names and cause, so that like ones count together.
std::string Gist(std::string_view message) {
  std::string gist;
  message = message.substr(0, message.find(": "));
  while (!message.empty()) {
    const std::string_view word = message.substr(0, message.find(' '));
    gist += ' ';
    gist += word.find_first_of("0123456789") == std::string_view::npos ? word : "#";
    message.remove_prefix(std::min(message.size(), word.size() + 1));
  }
  return gist;
}

class Trial {
 public:
  explicit Trial(uint64_t seed) : stage_(FoundersFor(seed), seed) {
    const uint64_t choice = stage_.random.Below(100);
    if (choice < 35) clients_.push_back(&bank_);
    if (choice >= 30 && choice < 70) clients_.push_back(&ledger_);
    if (has_fragile_table_) clients_.push_back(&fragile_table_);
  }

  Findings Run() {
    Findings& findings = stage_.findings;
    stage_.world.OnLog([&](LogLevel level, std::string_view message) {
      if (level != LogLevel::kDebug) findings.Count("log:" + Gist(message));
    });
    findings.Count(fmt::format("founders: {}", stage_.cluster.size()));
    stage_.clients.Spawn(nemesis_.Supervise());
    stage_.clients.Spawn(Live());
    const auto is_over = [&] {
      audit_.Watch();
      return finished_ || !findings.ok();
    };
    if (!stage_.world.RunUntil(is_over, kLongestTrial)) findings.Violate("a request never ended");
    findings.fingerprint = stage_.world.fingerprint();
    findings.counters["requests"] = stage_.requests;
    findings.counters["events"] = stage_.world.events_run();
    findings.counters["simulated seconds"] = stage_.world.now() / 1s;
    stage_.clients.End(Crash::kKill);
    return findings;
  }

 private:
  Task<> Live() {
    co_await nemesis_.HarassFounding();
    nemesis_.Heal();
    for (Clients* clients : clients_) co_await clients->Prepare();
    co_await BecomeWhole();
    const uint64_t storms = stage_.Pick({1, 1, 2});
    for (uint64_t storm = 0; storm < storms; ++storm) co_await Weather(1.0 / storms);
    while (stage_.requests < kLeastRequests || nemesis_.faults() < kLeastFaults)
      co_await Weather(0.3);
    co_await Prove();
    CountEvents();
    finished_ = true;
  }

  // The rows of system.events, which tell of splits, drains and accepted losses.
  void CountEvents() {
    const node::Node* node = stage_.cluster.node(stage_.Machines().front());
    if (node == nullptr) return;
    const catalog::CatalogPtr catalog = node->catalog();
    for (const auto& [number, event] : catalog->events)
      stage_.findings.Count("event: " + event.kind);
  }

  // A storm with this share of a seed's requests, and the recovery from it.
  Task<> Weather(double share) {
    const Duration length = stage_.world.Between(4s, 8s) + std::chrono::round<Duration>(share * 3s);
    stage_.requests_allowed = stage_.requests;
    for (Clients* clients : clients_) clients->Start();
    stage_.clients.Spawn(GrantRequests(share * kRequestsInStorms, length));
    co_await nemesis_.Storm(length);
    nemesis_.Heal();
    for (Clients* clients : clients_) clients->Stop();
    for (Clients* clients : clients_) co_await Require([=] { return clients->FindBusy(); });
    co_await Prove();
    if (stage_.random.Chance(0.3)) co_await workload_.OptimizeAll();
    co_await BecomeWhole();
  }

  Task<> GrantRequests(double requests, Duration length) {
    const uint64_t first = stage_.requests;
    for (Duration passed{}; passed < length;) {
      const Duration pause = stage_.world.Between(200ms, 1200ms);
      passed = std::min(length, passed + pause);
      stage_.requests_allowed = first + static_cast<uint64_t>(requests * passed / length);
      if (stage_.requests < stage_.requests_allowed) stage_.requests_granted.NotifyAll();
      co_await Sleep(stage_.clients, pause);
    }
  }

  Task<> Prove() {
    for (Clients* clients : clients_) co_await clients->Prove();
  }

  Task<> BecomeWhole() {
    const Duration start = stage_.world.now();
    // Rot in the only copy may come to light late, and then needs the operator.
    while (has_fragile_table_ && !audit_.FindFlaw().empty() && stage_.world.now() < start + 20s) {
      co_await stage_.Nap(1s, 2s);
      co_await fragile_table_.Prove();
    }
    co_await Require([this] { return audit_.FindFlaw(); });
  }

  Task<> Require(Callback<std::string()> find_flaw) {
    const Duration deadline = stage_.world.now() + kLongestRecovery;
    for (std::string flaw; !(flaw = find_flaw()).empty(); co_await stage_.Nap(100ms, 700ms)) {
      if (stage_.world.now() > deadline) stage_.findings.Violate("no recovery: {}", flaw);
    }
  }

  Stage stage_;
  Nemesis nemesis_{stage_};
  Workload workload_{stage_};
  Bank bank_{stage_};
  Ledger ledger_{stage_};
  FragileTable fragile_table_{stage_};
  const bool has_fragile_table_ = stage_.loses_data && stage_.random.Chance(0.5);
  std::vector<Clients*> clients_ = {&workload_};
  Audit audit_{stage_};
  bool finished_ = false;
};

}  // namespace

Findings RunTrial(uint64_t seed) { return Trial(seed).Run(); }

}  // namespace colonnade::sim
