#include "sql/binder/plan_building.h"

#include <algorithm>
#include <utility>

#include "sql/plan/walk.h"

namespace colonnade::sql {

Symbols BoundQuery::symbols() const {
  Symbols symbols;
  symbols.reserve(columns.size());
  for (const NamedValue& column : columns) {
    CHECK(column.value->is(Expr::Kind::kColumn));
    symbols.push_back(column.value->symbol);
  }
  return symbols;
}

void Materialize(BoundQuery& query, SymbolTable& symbols) {
  SymbolSet unclaimed = OutputSetOf(query.plan);
  op::Project project;
  for (NamedValue& column : query.columns) {
    if (column.value->is(Expr::Kind::kColumn) && unclaimed.erase(column.value->symbol) > 0)
      continue;
    const Symbol symbol = symbols.Add(column.value->type, column.name);
    project.columns.push_back({symbol, std::exchange(column.value, MakeColumn(symbol))});
  }
  if (!project.columns.empty()) query.plan = MakePlan(std::move(project), std::move(query.plan));
}

Symbols Renew(NamedValues& columns, SymbolTable& symbols) {
  Symbols fresh;
  for (NamedValue& column : columns) {
    fresh.push_back(symbols.Add(column.value->type, column.name));
    column.value = MakeColumn(fresh.back());
  }
  return fresh;
}

void RemoveDuplicates(BoundQuery& query, SymbolTable& symbols) {
  if (query.columns.empty()) {
    query.plan = MakePlan(op::Limit{MakeConstant(Value::Bigint(1))}, std::move(query.plan));
    return;
  }
  op::Aggregate distinct;
  for (NamedValue& column : query.columns) {
    const Symbol symbol = symbols.Add(column.value->type, column.name);
    distinct.keys.push_back({symbol, std::exchange(column.value, MakeColumn(symbol))});
  }
  query.plan = MakePlan(std::move(distinct), std::move(query.plan));
}

BoundQuery ConstantRows(const std::vector<ResultColumn>& columns,
                        const std::vector<std::vector<Value>>& rows, SymbolTable& symbols) {
  BoundQuery query;
  op::Values values{.ready = {.rows = rows.size()}};
  for (size_t i = 0; i < columns.size(); ++i) {
    Vector& vector =
        values.ready.columns.emplace_back(Vector::Allocate(columns[i].type, rows.size()));
    for (size_t row = 0; row < rows.size(); ++row) vector.Set(row, rows[row][i]);
    values.symbols.push_back(symbols.Add(columns[i].type, columns[i].name));
    query.columns.push_back({columns[i].name, MakeColumn(values.symbols.back())});
  }
  query.plan = MakePlan(std::move(values));
  return query;
}

Error PlanTooDeep() {
  return Error(sqlstate::kStatementTooComplex,
               "the query needs more than {} steps one after another", kMaxPlanDepth)
      .WithHint("use fewer joins, subqueries or WITH queries");
}

Status CheckSpine(const Plan& plan) {
  size_t depth = 1;
  for (const Plan* step = &plan; !step->inputs.empty(); step = &step->inputs[0]) ++depth;
  if (depth > kMaxPlanDepth) return PlanTooDeep();
  return Ok();
}

}  // namespace colonnade::sql
