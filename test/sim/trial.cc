#include "test/sim/trial.h"

#include "test/sim/audit.h"
#include "test/sim/bank.h"
#include "test/sim/nemesis.h"
#include "test/sim/stage.h"
#include "test/sim/workload.h"

namespace colonnade::sim {
namespace {

constexpr Duration kLongestRecovery = 90s;
constexpr Duration kLongestTrial = 30min;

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
  explicit Trial(uint64_t seed) : stage_(FoundersFor(seed), seed) {}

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
    findings.counters["events"] = stage_.world.events_run();
    findings.counters["simulated seconds"] = stage_.world.now() / 1s;
    stage_.clients.End(Crash::kKill);
    return findings;
  }

 private:
  Task<> Live() {
    co_await nemesis_.HarassFounding();
    nemesis_.Heal();
    co_await workload_.Prepare();
    if (has_bank_) co_await bank_.Prepare();
    co_await BecomeWhole();
    for (int64_t storms = stage_.random.Between(1, 2); storms > 0; --storms) {
      workload_.StartClients();
      if (has_bank_) bank_.StartClients();
      co_await nemesis_.Storm(stage_.world.Between(4s, 12s));
      nemesis_.Heal();
      workload_.StopClients();
      bank_.StopClients();
      co_await Require([&] {
        return workload_.idle() && bank_.idle() ? "" : "a client still waits for an answer";
      });
      co_await workload_.ProveService();
      if (has_bank_) co_await bank_.Prove();
      if (stage_.random.Chance(0.3)) co_await workload_.OptimizeAll();
      co_await BecomeWhole();
    }
    co_await workload_.ProveService();
    if (has_bank_) co_await bank_.Prove();
    finished_ = true;
  }

  Task<> BecomeWhole() {
    return Require([this] { return audit_.FindFlaw(); });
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
  const bool has_bank_ = stage_.random.Chance(0.5);
  Audit audit_{stage_};
  bool finished_ = false;
};

}  // namespace

Findings RunTrial(uint64_t seed) { return Trial(seed).Run(); }

}  // namespace colonnade::sim
