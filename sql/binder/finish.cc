#include <utility>

#include "base/work_meter.h"
#include "sql/binder/binder.h"
#include "sql/limits.h"
#include "sql/optimizer/unnest/unnest.h"
#include "sql/plan/walk.h"

// Makes a Statement of a bound query and all that the binder has noted on the way.
namespace colonnade::sql {
namespace {

size_t CountParts(const Plan& plan) {
  size_t parts = 0;
  ForEachExpr(plan.operation, [&](const ExprPtr& expr) { parts += expr->parts; });
  for (const Plan& input : plan.inputs) parts += CountParts(input);
  return parts;
}

Status CheckParts(const Plan& plan) {
  const size_t parts = CountParts(plan);
  if (parts <= kMaxPartsOfStatement) return WorkMeter::Check(parts);
  return Error(sqlstate::kStatementTooComplex,
               "the statement's expressions have more than {} parts", kMaxPartsOfStatement);
}

template <typename T>
void AddAll(std::set<T> items, std::vector<T>& list) {
  items.insert(list.begin(), list.end());
  list.assign(items.begin(), items.end());
}

}  // namespace

Status Binder::FinishQuery(const ast::Query& query, Statement& statement) {
  lockable_ = &query;
  BoundQuery rows = TRY(BindRelation(query, nullptr));
  if (!locked_) return Finish(std::move(rows), Query::Explain::kNo, statement);
  rows.columns.insert(rows.columns.begin(), locked_->address.begin(), locked_->address.end());
  TRY(Finish(std::move(rows), Query::Explain::kNo, statement));
  statement.columns.erase(statement.columns.begin(), statement.columns.begin() + kRowAddressWidth);
  statement.write = Write{.kind = Write::Kind::kLock, .table = locked_->table};
  return Ok();
}

Status Binder::Finish(BoundQuery bound, Query::Explain explain, Statement& statement) {
  TRY(CheckParts(bound.plan));
  if (is_correlated_ || subqueries_.count() > 0) {
    TRY(Unnest(bound.plan, symbols_, static_cast<uint32_t>(cte_depths_.size())));
  }
  statement.columns.clear();
  for (const NamedValue& column : bound.columns) {
    const auto [table, number] = origins_[column.value->symbol];
    statement.columns.push_back(
        {column.name, column.value->type, table, static_cast<int16_t>(number)});
  }
  if (explain != Query::Explain::kNo) statement.columns = {{"QUERY PLAN", TypeId::kText}};

  std::set<ObjectId> present;
  std::set<PastRead> past;
  for (const TableUse& scan : scans_) {
    if (scan.as_of == 0) present.insert(scan.table);
    if (scan.as_of != 0) past.insert({scan.table, scan.as_of});
  }
  AddAll(std::move(present), statement.tables_read);
  AddAll(std::move(past), statement.past_reads);
  AddAll(std::move(system_tables_read_), statement.system_tables_read);
  AddAll(std::move(tables_guarded_), statement.tables_guarded);
  for (const auto& [object, privileges, view] : needs_)
    statement.needs.push_back({object, privileges, view});
  statement.query = std::make_shared<const Query>(
      Query{std::move(bound.plan), bound.symbols(), std::move(symbols_), explain});
  return Ok();
}

}  // namespace colonnade::sql
