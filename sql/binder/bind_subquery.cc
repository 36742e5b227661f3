#include <utility>

#include "base/types/composite.h"
#include "sql/binder/binder.h"
#include "sql/optimizer/unnest/shapes.h"

namespace colonnade::sql {

Result<BoundQuery> Binder::BindSubquery(const ast::Expr& expr, const Scope& scope) {
  if (!scope.block.clause.subqueries) {
    return Error(sqlstate::kFeatureNotSupported, "cannot use subquery in {}",
                 scope.block.clause.name);
  }
  return BindRelation(*expr.query, &scope);
}

Exprs Binder::AddScalarSubquery(BoundQuery query) {
  Exprs values;
  for (const NamedValue& column : query.columns) values.push_back(column.value);
  subqueries_.Add({{.kind = op::JoinKind::kSingle}, std::move(query.plan)}, query.symbols());
  return values;
}

ExprPtr Binder::AddMarkSubquery(Plan plan, ExprPtr test) {
  const Symbol mark = symbols_.Add(TypeId::kBoolean, test == nullptr ? "exists" : "any");
  subqueries_.Add(
      {{.kind = op::JoinKind::kMark, .mark = mark, .mark_test = std::move(test)}, std::move(plan)},
      {mark});
  return MakeColumn(mark);
}

Result<ExprPtr> Binder::BindSubqueryValue(const ast::Expr& expr, const Scope& scope) {
  BoundQuery query = TRY(BindSubquery(expr, scope));
  if (expr.is(ast::Expr::Kind::kExists)) return AddMarkSubquery(std::move(query.plan), nullptr);
  if (query.columns.size() != 1)
    return Error(sqlstate::kSyntaxError, "subquery must return only one column");
  if (expr.is(ast::Expr::Kind::kSubquery)) {
    subquery_names_[&expr] = query.columns[0].name;
    return AddScalarSubquery(std::move(query))[0];
  }

  op::AggregateCall gather{.arguments = {query.columns[0].value}, .order = OrderOf(query.plan)};
  gather.function =
      std::make_shared<const BoundFunction>(TRY(build_.Resolve("array_agg", gather.arguments)));
  const Type type = gather.function->result_type;
  gather.symbol = symbols_.Add(type, "array");
  query.columns[0].value = MakeColumn(gather.symbol);
  query.plan = MakePlan(op::Aggregate{.calls = {std::move(gather)}}, std::move(query.plan));
  const ExprPtr empty = MakeConstant(Value::OfBytes(type, ArrayBuilder().Finish()));
  return MakeCoalesce(type, {AddScalarSubquery(std::move(query))[0], empty});
}

}  // namespace colonnade::sql
