#include "node/cluster/workload/demand.h"

#include <algorithm>

#include "sql/optimizer/optimizer.h"
#include "sql/plan/plan.h"
#include "sql/plan/walk.h"

namespace colonnade::node {
namespace {

constexpr double kFewRows = 50'000;

uint64_t LiveRowsOf(const sql::op::Scan& scan, const catalog::Catalog& catalog) {
  const catalog::Table* table = catalog.FindTable(scan.table);
  if (table == nullptr) return 0;
  uint64_t rows = 0;
  for (const TabletId id : table->tablets()) rows += catalog.FindTablet(id)->live_rows();
  return rows;
}

// Knows only the tables' sizes, and takes each column for unique.
class CatalogStatistics final : public sql::optimizer::Statistics {
 public:
  explicit CatalogStatistics(const catalog::Catalog& catalog) : catalog_(catalog) {}

  uint64_t CountRows(const sql::op::Scan& scan) const override {
    return LiveRowsOf(scan, catalog_);
  }
  tablet::ColumnStatistics OfColumn(const sql::op::Scan& scan, ColumnId) const override {
    const uint64_t rows = CountRows(scan);
    return {.rows = rows, .distinct = rows};
  }

 private:
  const catalog::Catalog& catalog_;
};

template <typename... Ops>
bool HasAny(const sql::Plan& plan) {
  return ((plan.as<Ops>() != nullptr) || ...) || std::ranges::any_of(plan.inputs, HasAny<Ops...>);
}

// The input whose rows the operation keeps, or its own result. Null if it keeps only a few.
const sql::Plan* KeptBy(const sql::Plan& plan) {
  namespace op = sql::op;
  if (const auto* join = plan.as<op::Join>()) return &plan.inputs[join->build_left ? 0 : 1];
  if (const auto* sort = plan.as<op::Sort>()) {
    return sort->top && *sort->top < kFewRows ? nullptr : &plan.inputs[0];
  }
  if (const auto* aggregate = plan.as<op::Aggregate>()) {
    const bool keeps_rows = std::ranges::any_of(
        aggregate->calls,
        [](const op::AggregateCall& call) { return call.distinct || !call.order.empty(); });
    return keeps_rows ? &plan.inputs[0] : aggregate->keys.empty() ? nullptr : &plan;
  }
  const bool keeps_input = plan.as<op::Window>() || plan.as<op::With>();
  const auto* set = plan.as<op::SetOperation>();
  return keeps_input || (set && set->kind != op::SetOperation::Kind::kUnionAll) ? &plan.inputs[0]
                                                                                : nullptr;
}

bool KeepsRows(const sql::Plan& plan) {
  return KeptBy(plan) != nullptr || std::ranges::any_of(plan.inputs, KeepsRows);
}

// The optimiser has one guess for all functions, but a series between constants is known.
bool HasLongSeries(const sql::Plan& plan) {
  const auto is_large = [](const sql::ExprPtr& bound) {
    if (!bound->is(sql::Expr::Kind::kConstant) || bound->value.is_null()) return false;
    if (bound->type == TypeId::kInteger) return bound->value.get<int32_t>() > kFewRows;
    return bound->type == TypeId::kBigint && bound->value.get<int64_t>() > kFewRows;
  };
  const auto is_long = [&](const sql::op::Expand::Call& call) {
    return std::ranges::any_of(call.call->arguments, is_large);
  };
  const auto* expand = plan.as<sql::op::Expand>();
  return (expand != nullptr && std::ranges::any_of(expand->calls, is_long)) ||
         std::ranges::any_of(plan.inputs, HasLongSeries);
}

bool IsMany(const sql::Plan& plan) { return plan.estimated_rows > kFewRows || HasLongSeries(plan); }

bool KeepsManyRows(const sql::Plan& plan) {
  const sql::Plan* kept = KeptBy(plan);
  return (kept != nullptr && IsMany(*kept)) || std::ranges::any_of(plan.inputs, KeepsManyRows);
}

}  // namespace

Demand GlanceAtDemand(const sql::Statement& statement, const catalog::Catalog& catalog) {
  namespace op = sql::op;
  if (statement.query == nullptr) return statement.copy ? Demand::kLittle : Demand::kNothing;
  const sql::Plan& plan = statement.query->plan;
  if (statement.query->explain == sql::Query::Explain::kPlan) return Demand::kNothing;
  const bool makes_rows = HasAny<op::Expand, op::Recursive>(plan);
  if (!makes_rows && !HasAny<op::Scan>(plan)) return Demand::kNothing;
  if (!statement.write && !KeepsRows(plan)) return Demand::kLittle;
  uint64_t rows = 0;
  sql::ForEachOperation<op::Scan>(plan,
                                  [&](const op::Scan& scan) { rows += LiveRowsOf(scan, catalog); });
  return makes_rows || rows > kFewRows ? Demand::kUnknown : Demand::kLittle;
}

Demand EstimateDemand(const sql::Statement& statement, const catalog::Catalog& catalog,
                      const sql::Session& session) {
  sql::Query query = *statement.query;
  if (!sql::optimizer::Rewrite(query, session).ok()) return Demand::kLittle;
  sql::optimizer::Arrange(query, CatalogStatistics(catalog), /*must_estimate=*/true);
  const bool is_large = KeepsManyRows(query.plan) || (statement.write && IsMany(query.plan));
  return is_large ? Demand::kMuch : Demand::kLittle;
}

}  // namespace colonnade::node
