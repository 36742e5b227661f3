#include "node/cluster/query/race.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <set>

#include "base/async/signal.h"
#include "base/metrics.h"
#include "node/cluster/query/query_service.h"
#include "sql/plan/walk.h"

namespace colonnade::node {
namespace {

// Each wait is twice the last, so a node that is found twice has held up half of the query's time.
constexpr Duration kFirstLook = 40ms;
constexpr Duration kMostBetweenLooks = 5s;

metrics::Counter races("query_races_total", "Queries that were also started on other replicas.");

// Two runs at once must not draw from a sequence or have any other effect.
bool HasEffects(const sql::Plan& plan) {
  bool is_volatile = false;
  sql::ForEachExpr(plan.operation,
                   [&](const sql::ExprPtr& expr) { is_volatile |= expr->is_volatile; });
  return is_volatile || std::ranges::any_of(plan.inputs, HasEffects);
}

// The workers that hold nothing that the query could not read elsewhere.
std::set<NodeId> DispensableNodes(const Dispatch& dispatch) {
  const auto has_effects = [](const auto& fragment) { return HasEffects(fragment.plan); };
  if (dispatch.append || dispatch.measures ||
      std::ranges::any_of(dispatch.plan.fragments, has_effects)) {
    return {};
  }
  const std::vector<NodeId>& nodes = dispatch.survey.nodes;
  std::set<NodeId> dispensable;
  for (const auto site : sql::distributed::SitesOf(dispatch.plan.fragments)) {
    if (site != sql::distributed::kCoordinator) dispensable.insert(nodes[site]);
  }
  for (const sql::distributed::Share& share : dispatch.plan.shares) {
    const auto& tablets = dispatch.survey.layouts.at({share.table, share.as_of}).tablets;
    for (const auto& tablet : share.tablets) {
      const sql::distributed::Sites& holders = tablets.at(tablet.id).holders;
      if (holders.size() == 1) dispensable.erase(nodes[holders[0]]);
    }
  }
  return dispensable;
}

class Race {
 public:
  Race(RequestContext& request, const Dispatch& dispatch, sql::RowSink& sink)
      : request_(request),
        dispatch_(dispatch),
        sink_(sink),
        ended_(request.runtime.executor, request.runtime.clock) {}

  Task<Dispatch::Outcome> Run(const std::set<NodeId>& dispensable,
                              const PlanWithout& plan_without) {
    SlowNodes& slow = request_.services.queries->slow_nodes();
    slow.EarnShareOfRace();
    tasks_.Spawn(Enter(first_, dispatch_));
    const NodeId laggard = co_await AwaitLaggard(dispensable);
    if (is_open() && slow.SpendRace(laggard)) StartRival(co_await plan_without(laggard));
    while (first_.is_running || rival_.is_running) {
      // A winner that is found by its first row tells nobody.
      if (winner_ != nullptr) (winner_ == &first_ ? rival_ : first_).attempt.Abandon();
      co_await ended_.Wait(rival_.is_running ? Now() + kStopCheckInterval : kNever);
    }
    if (winner_ != &rival_) co_return std::move(first_.outcome);
    slow.Add(laggard);
    co_return std::move(rival_.outcome);
  }

 private:
  struct Entrant final : sql::RowSink {
    explicit Entrant(Race& its_race) : race(its_race) {}

    bool Win() {
      const Entrant* winner = nullptr;
      return race.winner_.compare_exchange_strong(winner, this) || winner == this;
    }
    bool needs_order() const override { return race.sink_.needs_order(); }
    Status Consume(Batch batch, uint64_t order) override {
      if (!Win()) return Error(sqlstate::kQueryCanceled, "other replicas were quicker");
      return race.sink_.Consume(std::move(batch), order);
    }
    bool IsFull() const override { return race.winner_ == this && race.sink_.IsFull(); }
    void WhenNotFull(Job resume) override {
      race.winner_ == this ? race.sink_.WhenNotFull(std::move(resume)) : resume();
    }

    Race& race;
    Attempt attempt;
    bool is_running = false;
    Dispatch::Outcome outcome;
  };

  Instant Now() const { return request_.runtime.clock.Now(); }
  bool is_open() const { return first_.is_running && winner_ == nullptr; }

  Task<> Enter(Entrant& entrant, Dispatch dispatch) {
    entrant.is_running = true;
    entrant.outcome = co_await entrant.attempt.Run(request_, dispatch, entrant);
    // The rival's errors never count. Nor does the loss of a node, or of the memory that the rival
    // has taken, while that may succeed.
    const std::optional<QueryFailure>& failure = entrant.outcome.failure;
    const bool is_final = failure && &entrant == &first_ && failure->suspect == NodeId{} &&
                          !(rival_.is_running && failure->error.code() == sqlstate::kOutOfMemory);
    if (!failure || is_final) entrant.Win();
    entrant.is_running = false;
    ended_.NotifyAll();
  }

  // There is none if the race has closed.
  Task<NodeId> AwaitLaggard(const std::set<NodeId>& dispensable) {
    const SlowNodes& slow = request_.services.queries->slow_nodes();
    NodeId last{};
    for (Duration wait = kFirstLook; is_open(); wait = std::min(2 * wait, kMostBetweenLooks)) {
      co_await ended_.Wait(Now() + wait);
      if (!is_open()) break;
      const NodeId found = co_await first_.attempt.FindLaggard(Now() + wait);
      if (dispensable.contains(found) && (found == last || slow.Contains(found))) co_return found;
      last = found;
    }
    co_return NodeId{};
  }

  void StartRival(Result<Planned> planned) {
    // A result that is left on several nodes is for them to write, which a rival may not.
    if (!planned.ok() || !is_open() || planned->plan.fragments.back().sites.size() != 1) return;
    races.Add(1);
    const Planned& kept = rival_plan_.emplace(*std::move(planned));
    tasks_.Spawn(Enter(rival_, {kept.plan, kept.survey, dispatch_.catalog, dispatch_.context}));
  }

  RequestContext& request_;
  const Dispatch& dispatch_;
  sql::RowSink& sink_;
  std::optional<Planned> rival_plan_;
  Entrant first_{*this};
  Entrant rival_{*this};
  std::atomic<const Entrant*> winner_ = nullptr;
  Signal ended_;
  TaskScope tasks_;
};

}  // namespace

Task<Dispatch::Outcome> RunRacing(RequestContext& request, const Dispatch& dispatch,
                                  const PlanWithout& plan_without, sql::RowSink& sink) {
  const std::set<NodeId> dispensable = DispensableNodes(dispatch);
  if (dispensable.empty()) {
    Attempt only;
    co_return co_await only.Run(request, dispatch, sink);
  }
  Race race(request, dispatch, sink);
  co_return co_await race.Run(dispensable, plan_without);
}

}  // namespace colonnade::node
