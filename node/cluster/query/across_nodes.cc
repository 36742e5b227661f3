#include "node/cluster/query/across_nodes.h"

#include <algorithm>
#include <atomic>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "node/cluster/metered.h"
#include "node/cluster/query/dispatch.h"
#include "node/cluster/query/query_service.h"
#include "node/cluster/query/race.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/distributed/column_groups.h"
#include "sql/distributed/explain.h"
#include "sql/distributed/planner.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/walk.h"

namespace colonnade::node {
namespace {

using sql::distributed::Splitting;

std::string_view DistributionOf(const sql::Session& session) {
  const auto set = session.other_settings.find("distribution");
  return set == session.other_settings.end() ? "auto" : std::string_view(set->second);
}

// Passes rows on to a sink, or without one drops them.
class NotingSink final : public sql::RowSink {
 public:
  explicit NotingSink(sql::RowSink* target) : target_(target) {}

  bool has_passed_rows() const { return has_passed_rows_; }

  bool needs_order() const override { return target_ != nullptr && target_->needs_order(); }
  Status Consume(Batch batch, uint64_t order) override {
    if (target_ == nullptr) return Ok();
    has_passed_rows_ = true;
    return target_->Consume(std::move(batch), order);
  }
  bool IsFull() const override { return target_ != nullptr && target_->IsFull(); }
  void WhenNotFull(Job resume) override {
    target_ == nullptr ? resume() : target_->WhenNotFull(std::move(resume));
  }

 private:
  sql::RowSink* const target_;
  std::atomic<bool> has_passed_rows_ = false;
};

bool NeedsStatistics(const sql::Plan& plan) {
  bool has_groups = false;
  sql::ForEachOperation<sql::op::Aggregate>(
      plan, [&](const sql::op::Aggregate& aggregate) { has_groups |= !aggregate.keys.empty(); });
  return has_groups || sql::optimizer::HasJoin(plan);
}

Splitting SplittingFor(const Survey& survey, const sql::Session& session) {
  if (DistributionOf(session) == "always") return Splitting::kForced;
  return survey.is_all_here && survey.is_one_machine ? Splitting::kAvoided : Splitting::kWhereLarge;
}

// Waits a while for a tablet whose replicas are all down, as one may be restarting.
Task<Result<Survey>> AwaitReplicas(RequestContext& request, const QueryRun& run,
                                   const sql::Plan& plan, NodeId laggard) {
  const auto is_slow = [&](NodeId node) {
    return node == laggard || request.services.queries->slow_nodes().Contains(node);
  };
  const Instant deadline = request.patience.For();
  for (;;) {
    Survey survey = CO_TRY(SurveyTables(request.consensus, *run.session.catalog, plan,
                                        {run.suspects, run.of_other_releases, is_slow}));
    const Status reachable = CheckReachable(survey, plan);
    if (reachable.ok()) co_return survey;
    if (request.runtime.clock.Now() >= deadline) co_return reachable.error();
    CO_TRY(request.CheckNotStopped());
    co_await Sleep(request.runtime.clock, kStopCheckInterval);
  }
}

Task<Result<Planned>> Plan(RequestContext& request, const QueryRun& run,
                           const sql::Query& rewritten, NodeId laggard = {}) {
  const catalog::Catalog& catalog = *run.session.catalog;
  Planned planned;
  planned.survey = CO_TRY(co_await AwaitReplicas(request, run, rewritten.plan, laggard));
  const Survey& survey = planned.survey;
  sql::distributed::Summaries summaries(survey.layouts);
  if (NeedsStatistics(rewritten.plan)) {
    co_await request.services.queries->summarizer().Gather(rewritten.plan, catalog, survey.layouts,
                                                           survey.nodes, summaries);
  }
  co_await request.Compute(false, [&] {
    planned.query = rewritten;
    sql::optimizer::Arrange(planned.query, summaries, /*must_estimate=*/true);
    planned.plan = sql::distributed::Distribute(
        planned.query, survey.layouts, summaries,
        {SplittingFor(survey, run.session), /*has_sinks_everywhere=*/run.append.has_value()});
  });
  co_return planned;
}

Task<Result<uint64_t>> Explain(const Planned& planned,
                               std::span<const sql::exec::Measures> measures,
                               const sql::QueryContext& context, sql::RowSink& sink) {
  const auto lines = co_await Offload(context.executor, Pool::kCompute, [&] {
    return std::make_shared<const sql::Query>(sql::distributed::ExplainFragments(
        planned.query, planned.plan, planned.survey.layouts, planned.survey.addresses, measures));
  });
  co_return co_await ExecuteHere(lines, context, sink);
}

// Present if the nodes that make the result are to write it.
Task<Result<std::optional<Dispatch::Append>>> PrepareAppend(RequestContext& request,
                                                            const QueryRun& run,
                                                            const Planned& planned) {
  const size_t writers = planned.plan.fragments.back().sites.size();
  if (writers == 1) co_return std::nullopt;
  Transaction& transaction = run.append->transaction;
  CO_TRY(co_await transaction.PrepareToWrite(request));
  transaction.NoteLoad(run.append->table);
  const uint64_t ids = uint64_t{kPartsOfOneWriter} * writers;
  if (transaction.NextPartId(0).ordinal + ids > UINT32_MAX / 2) {
    co_return Error(sqlstate::kLimitExceeded, "the transaction has made too many parts")
        .WithHint("commit more often");
  }
  co_return Dispatch::Append{run.append->table, transaction.NextPartId(ids)};
}

}  // namespace

bool SurelyRunsHere(RequestContext& request, const QueryRun& run) {
  const catalog::Catalog& catalog = *run.session.catalog;
  const sql::Statement& statement = run.statement;
  const std::string_view distribution = DistributionOf(run.session);
  if (distribution == "never") return true;
  const auto has_groups = [&](ObjectId id) {
    return !catalog.tables.at(id)->column_groups.empty();
  };
  if (std::ranges::any_of(statement.tables_read, has_groups)) return false;
  if (catalog.members.size() == 1) return true;
  if (!statement.past_reads.empty()) return false;
  if (distribution == "always") return statement.tables_read.empty();
  uint64_t rows = 0;
  for (const ObjectId table : statement.tables_read) {
    for (const TabletId id : catalog.tables.at(table)->tablets()) {
      const catalog::Tablet& tablet = *catalog.tablets.at(id);
      if (tablet.parts.empty()) continue;
      rows += tablet.rows;
      if (rows >= sql::distributed::kFewestRowsToSplit ||
          tablet.move != catalog::MoveReason::kNone ||
          std::ranges::count(tablet.replicas, request.consensus.self()) == 0) {
        return false;
      }
    }
  }
  return true;
}

Task<Result<uint64_t>> RunAcrossNodes(RequestContext& request, QueryRun& run,
                                      const sql::QueryContext& context, sql::RowSink& sink) {
  using enum sql::Query::Explain;
  WorkMeter meter = MeterOf(request);
  const sql::Query rewritten =
      CO_TRY(co_await ComputeMetered(request, meter, false, [&]() -> Result<sql::Query> {
        sql::Query query = *run.query;
        TRY(sql::optimizer::Rewrite(query, run.session));
        sql::distributed::ChooseColumnGroups(query.plan, *run.session.catalog);
        return query;
      }));

  const PlanWithout plan_without = [&](NodeId laggard) {
    return Plan(request, run, rewritten, laggard);
  };
  for (;;) {
    const Planned planned = CO_TRY(co_await Plan(request, run, rewritten));
    if (rewritten.explain == kPlan) co_return co_await Explain(planned, {}, context, sink);
    const bool measures = rewritten.explain == kAnalyze;
    const std::optional<Dispatch::Append> append =
        CO_TRY(co_await PrepareAppend(request, run, planned));
    const Dispatch dispatch{planned.plan, planned.survey, *run.session.catalog,
                            context,      append,         measures};
    NotingSink noting(measures ? nullptr : &sink);
    const Dispatch::Outcome outcome = co_await RunRacing(request, dispatch, plan_without, noting);
    if (!outcome.failure) {
      if (measures) co_return co_await Explain(planned, outcome.measures, context, sink);
      for (const auto& [tablet, part] : outcome.parts) {
        CO_TRY(run.append->transaction.Add(tablet, part));
      }
      if (append) run.append->rows = outcome.rows;
      co_return outcome.rows;
    }

    CO_TRY(request.CheckNotStopped());
    const Error& error = outcome.failure->error;
    if (outcome.failure->suspect == NodeId{}) co_return error;
    if (outcome.failure->is_other_release &&
        run.of_other_releases.insert(outcome.failure->suspect).second) {
      continue;
    }
    // Damage is mended one file at a time, but a node that fails otherwise gets no third chance.
    const bool is_new = run.suspects.insert(outcome.failure->suspect).second;
    if (!is_new && !outcome.failure->is_damage) co_return error;
    if (is_new && !noting.has_passed_rows()) continue;
    run.may_repeat = true;
    co_return Error(sqlstate::kSerializationFailure, "{}", error.message())
        .WithHint("send the request again");
  }
}

}  // namespace colonnade::node
