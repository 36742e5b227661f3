#include <algorithm>
#include <utility>

#include "base/work_meter.h"
#include "sql/binder/binder.h"
#include "sql/limits.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

using QueryKind = ast::Query::Kind;
using SetKind = op::SetOperation::Kind;

SetKind SetKindOf(const ast::Query& query) {
  if (query.kind == QueryKind::kUnion) return SetKind::kUnionAll;
  if (query.kind == QueryKind::kExcept) return query.all ? SetKind::kExceptAll : SetKind::kExcept;
  return query.all ? SetKind::kIntersectAll : SetKind::kIntersect;
}

Plan ValuesPlan(std::vector<Exprs> rows, const Symbols& symbols) {
  const auto is_constant = [](const Exprs& row) {
    return std::ranges::all_of(
        row, [](const ExprPtr& value) { return value->is(Expr::Kind::kConstant); });
  };
  if (!std::ranges::all_of(rows, is_constant))
    return MakePlan(op::Values{.symbols = symbols, .rows = std::move(rows)});
  Batch ready{.rows = rows.size()};
  for (size_t i = 0; i < symbols.size(); ++i) {
    Vector& column = ready.columns.emplace_back(Vector::Allocate(symbols[i].type, rows.size()));
    for (size_t row = 0; row < rows.size(); ++row) column.Set(row, rows[row][i]->value);
  }
  return MakePlan(op::Values{symbols, std::move(ready)});
}

}  // namespace

Status Binder::CountRelation() {
  constexpr size_t kOperationsOfRelation = 3;
  WorkMeter::Hold(kOperationsOfRelation * sizeof(Plan));
  if (++relation_count_ <= kMaxRelations) return WorkMeter::Check();
  return Error(sqlstate::kStatementTooComplex, "the statement has more than {} queries and tables",
               kMaxRelations);
}

Result<BoundQuery> Binder::BindQuery(const ast::Query& query, const Scope* outer) {
  TRY(CountRelation());
  if ((depth_ += kDepthOfQuery) > kMaxDepth) return TooDeep().At(query.position);
  Result<BoundQuery> bound = query.with.empty() ? BindBody(query, outer)
                                                : BindWith(query.with, query.recursive, outer,
                                                           [&] { return BindBody(query, outer); });
  depth_ -= kDepthOfQuery;
  if (!bound.ok()) return bound.error().At(query.position);
  WorkMeter::Hold(bound->columns.size() * (sizeof(NamedValue) + sizeof(Symbol)));
  if (DepthOf(bound->plan, cte_depths_) > kMaxPlanDepth) return PlanTooDeep().At(query.position);
  return bound;
}

Result<BoundQuery> Binder::BindRelation(const ast::Query& query, const Scope* outer) {
  BoundQuery bound = TRY(BindQuery(query, outer));
  for (NamedValue& column : bound.columns) column.value = TRY(build_.TextIfUnknown(column.value));
  Materialize(bound, symbols_);
  return bound;
}

Result<BoundQuery> Binder::BindBody(const ast::Query& query, const Scope* outer) {
  if (query.kind == QueryKind::kSelect) return BindSelect(query, outer);
  const bool is_values = query.kind == QueryKind::kValues;
  if (!query.locking.empty())
    return CannotLock(is_values ? "VALUES" : "UNION, INTERSECT or EXCEPT", query);
  BoundQuery bound = TRY(is_values ? BindValues(query, outer) : BindSetOperation(query, outer));
  if (!query.has_tail()) return bound;
  for (NamedValue& column : bound.columns) column.written = nullptr;
  Block block;
  const Range range{.columns = bound.columns};
  return BindSelectOver(query, {block, outer, {&range, 1}}, std::move(bound));
}

Result<BoundQuery> Binder::BindValues(const ast::Query& query, const Scope* outer) {
  Block block{.clause = {"VALUES"}};
  const Scope scope{block, outer};
  std::vector<Exprs> rows;
  for (const ast::ExprList row : query.rows) {
    rows.push_back(TRY(BindRowFields({.args = row}, scope)));
    if (rows.back().size() != rows[0].size()) {
      return Error(sqlstate::kSyntaxError, "VALUES lists must all be the same length")
          .At(row[0]->position);
    }
  }
  BoundQuery bound;
  Exprs column(rows.size());
  for (size_t i = 0; i < rows[0].size(); ++i) {
    for (size_t row = 0; row < rows.size(); ++row) column[row] = rows[row][i];
    TRY(build_.Unify(column, "VALUES"));
    for (size_t row = 0; row < rows.size(); ++row) rows[row][i] = column[row];
    bound.columns.push_back({fmt::format("column{}", i + 1), column[0]});
  }
  bound.plan = TRY(PlanRows(std::move(rows), bound.columns));
  return bound;
}

// A row with subqueries needs an input to join them to, so then each row is a query of its own.
Result<Plan> Binder::PlanRows(std::vector<Exprs> rows, NamedValues& columns) {
  const Symbols symbols = Renew(columns, symbols_);
  const auto has_subquery = [this](const Exprs& row) {
    return std::ranges::any_of(row,
                               [this](const ExprPtr& value) { return subqueries_.AnyIn(*value); });
  };
  if (std::ranges::none_of(rows, has_subquery)) return ValuesPlan(std::move(rows), symbols);

  Plan all = MakePlan(op::SetOperation{.symbols = symbols});
  for (const Exprs& row : rows) {
    op::Project project;
    Symbols& inputs = all.as<op::SetOperation>()->input_symbols.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      inputs.push_back(rows.size() == 1 ? symbols[i] : symbols_.AddLike(symbols[i]));
      project.columns.push_back({inputs.back(), row[i]});
    }
    TRY(subqueries_.Stack(std::move(project), all.inputs.emplace_back(SingleRow())));
  }
  return rows.size() == 1 ? std::move(all.inputs[0]) : std::move(all);
}

Result<BoundQuery> Binder::BindSetOperation(const ast::Query& query, const Scope* outer) {
  std::vector<BoundQuery> operands;
  operands.reserve(query.operands.size());
  for (const ast::Query* operand : query.operands)
    operands.push_back(TRY(BindQuery(*operand, outer)));
  return Combine(query, std::move(operands));
}

Result<BoundQuery> Binder::Combine(const ast::Query& query, std::vector<BoundQuery> operands) {
  const std::string_view name = query.kind == QueryKind::kUnion    ? "UNION"
                                : query.kind == QueryKind::kExcept ? "EXCEPT"
                                                                   : "INTERSECT";
  BoundQuery result{.columns = operands[0].columns};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].columns.size() != result.columns.size()) {
      return Error(sqlstate::kSyntaxError, "each {} query must have the same number of columns",
                   name)
          .At(query.operands[i]->position);
    }
  }
  Exprs values(operands.size());
  for (size_t column = 0; column < result.columns.size(); ++column) {
    NamedValue& output = result.columns[column];
    for (size_t i = 0; i < operands.size(); ++i) {
      const NamedValue& input = operands[i].columns[column];
      output.declared &= input.declared && input.value->type == output.value->type;
      values[i] = input.value;
    }
    const Result<Type> type = build_.Unify(values, name);
    if (!type.ok()) return type.error().At(operands.back().columns[column].position);
    for (size_t i = 0; i < operands.size(); ++i) operands[i].columns[column].value = values[i];
    output.value = query.kind == QueryKind::kUnion && query.all ? values[0]
                                                                : TRY(build_.Comparable(values[0]));
  }

  op::SetOperation operation{SetKindOf(query), Renew(result.columns, symbols_)};
  result.plan.inputs.reserve(operands.size());
  for (BoundQuery& operand : operands) {
    Materialize(operand, symbols_);
    operation.input_symbols.push_back(operand.symbols());
    result.plan.inputs.push_back(std::move(operand.plan));
  }
  result.plan.operation = std::move(operation);
  if (query.kind == QueryKind::kUnion && !query.all) RemoveDuplicates(result, symbols_);
  return result;
}

void Binder::Need(ObjectId object, catalog::Privileges privileges, ObjectId through_view) {
  needs_.emplace(object, privileges, through_view);
}

}  // namespace colonnade::sql
