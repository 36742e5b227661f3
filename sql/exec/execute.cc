#include "sql/execute.h"

#include <algorithm>
#include <optional>

#include "base/work_meter.h"
#include "sql/exec/compile/compiler.h"
#include "sql/exec/explain.h"
#include "sql/exec/scan/reach.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/plan.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

using Done = Callback<void(Result<uint64_t>)>;

// A call that builds a string can take any time, however short its text. So can a search in a long
// one.
bool MayBeSlow(const ExprPtr& expr) {
  constexpr size_t kFewParts = 256;
  constexpr size_t kShortStringBytes = 4096;
  return expr->parts > kFewParts || expr->value.bytes().size() > kShortStringBytes ||
         (expr->is(Expr::Kind::kCall) && expr->type.physical() == Physical::kString &&
          expr->function->function->name != "cast") ||
         std::ranges::any_of(expr->arguments, MayBeSlow);
}

// A few rows of constants, with no more than quick expressions and checks on the way to the sink.
bool IsShort(const Plan& plan) {
  bool is_slow = false;
  ForEachExpr(plan.operation, [&](const ExprPtr& expr) { is_slow |= MayBeSlow(expr); });
  if (is_slow) return false;
  if (const auto* values = plan.as<op::Values>()) {
    return (values->ready.rows + values->rows.size()) * values->symbols.size() <= kBatchRows;
  }
  return (plan.as<op::Project>() || plan.as<op::Check>()) && IsShort(plan.inputs[0]);
}

// The result, if binding has left nothing to compute.
std::optional<Batch> ReadyRows(const Query& query) {
  const auto* values = query.plan.as<op::Values>();
  if (values == nullptr || !values->rows.empty() || values->ready.rows == 0) return std::nullopt;
  Batch rows{.rows = values->ready.rows};
  rows.columns.reserve(query.outputs.size());
  for (const Symbol output : query.outputs) {
    const auto place = std::ranges::find(values->symbols, output) - values->symbols.begin();
    rows.columns.push_back(values->ready.columns[place]);
  }
  return rows;
}

class Execution {
 public:
  Execution(std::shared_ptr<const Query> query, const QueryContext& context, RowSink& sink)
      : query_(std::move(query)),
        meter_(context.memory, &context.cancelled),
        environment_(context),
        sink_(sink) {}

  Result<exec::Stages> Prepare(bool optimize) {
    if (optimize) {
      Query copy = *query_;
      TRY(optimizer::Rewrite(copy, environment_.context().session));
      optimizer::Arrange(copy, optimizer::SnapshotStatistics(environment_.context()),
                         /*must_estimate=*/copy.explain != Query::Explain::kNo);
      query_ = std::make_shared<const Query>(std::move(copy));
    }
    if (query_->explain == Query::Explain::kNo) return Deliver(*query_, sink_, nullptr);
    const bool analyze = query_->explain == Query::Explain::kAnalyze;
    exec::Stages stages = analyze ? TRY(Deliver(*query_, discard_, &profiles_)) : exec::Stages();
    stages.push_back(exec::Then([this, analyze] {
      exec::Measures measures;
      if (analyze) exec::AppendMeasures(query_->plan, profiles_, measures);
      std::vector<exec::NodeMeasures> nodes(analyze, {{}, measures});
      const auto add = [this](const Plan& plan, exec::Explanation& line) {
        const auto* scan = plan.as<op::Scan>();
        if (scan == nullptr) return;
        const QueryContext& context = environment_.context();
        const tablet::TableSnapshot& read =
            scan->as_of == 0 ? context.tables.at(scan->table)
                             : context.past_tables.at({scan->table, scan->as_of});
        line.text += exec::DescribeReach(*scan, *read.table, /*counts_tablets=*/false);
      };
      explanation_ = exec::QueryOfExplanation(
          {exec::Explain(query_->plan, query_->symbols, nodes, add)}, query_->explains_as_json);
      return Deliver(explanation_, sink_, nullptr);
    }));
    return stages;
  }

  exec::Environment& environment() { return environment_; }
  WorkMeter& meter() { return meter_; }
  uint64_t rows() const { return output_->rows(); }

 private:
  Result<exec::Stages> Deliver(const Query& query, RowSink& sink, exec::Profiles* profiles) {
    exec::Compiler compiler(environment_, profiles);
    output_ = TRY(compiler.Deliver(query.plan, query.outputs, sink));
    return compiler.TakeStages();
  }

  std::shared_ptr<const Query> query_;
  WorkMeter meter_;  // Of the optimised plan.
  exec::Environment environment_;
  RowSink& sink_;
  std::shared_ptr<exec::OutputSink> output_;

  // For EXPLAIN.
  DiscardingSink discard_;
  exec::Profiles profiles_;
  Query explanation_;
};

void Start(std::unique_ptr<Execution> execution, bool optimize, Done done) {
  Result<exec::Stages> stages =
      execution->meter().Run([&] { return execution->Prepare(optimize); });
  if (!stages.ok()) {
    execution.reset();
    return done(stages.error());
  }
  exec::Environment& environment = execution->environment();
  exec::RunStages(
      std::move(*stages), environment,
      [execution = std::move(execution), done = std::move(done)](Status status) mutable {
        const Result<uint64_t> rows =
            status.ok() ? Result<uint64_t>(execution->rows()) : status.error();
        execution.reset();
        done(rows);
      });
}

}  // namespace

void Execute(std::shared_ptr<const Query> query, const QueryContext& context, RowSink& sink,
             Done done) {
  const bool is_short = query->explain == Query::Explain::kNo && IsShort(query->plan);
  if (std::optional<Batch> ready = is_short && !sink.IsFull() ? ReadyRows(*query) : std::nullopt) {
    const uint64_t rows = ready->rows;
    const Status consumed = sink.Consume(*std::move(ready), 0);
    return done(consumed.ok() ? Result<uint64_t>(rows) : consumed.error());
  }
  auto execution = std::make_unique<Execution>(std::move(query), context, sink);
  if (is_short) return Start(std::move(execution), /*optimize=*/false, std::move(done));
  context.executor.Submit(Pool::kCompute,
                          [execution = std::move(execution), done = std::move(done)]() mutable {
                            Start(std::move(execution), /*optimize=*/true, std::move(done));
                          });
}

}  // namespace colonnade::sql
