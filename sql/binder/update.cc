#include <algorithm>
#include <utility>

#include "sql/binder/statements.h"
#include "sql/binder/table_rules.h"
#include "sql/binder/writing.h"

namespace colonnade::sql {

using Kind = ast::Expr::Kind;

Result<BoundQuery> Binder::Writing::BindUpdateOrDelete() const {
  std::vector<Range> ranges = {TargetRange()};
  BoundQuery target = binder_.ScanTable(table_, 0, ranges[0]);
  KeepNamedRows(written_.table, target_, target);
  ranges[0].columns = std::move(target.columns);
  if (!written_.from.empty()) {
    Block block{.clause = {"FROM"}};
    FromResult from = TRY(binder_.BindFromList(written_.from, {block}));
    std::ranges::move(from.ranges, std::back_inserter(ranges));
    if (const Status unique = CheckRangeNames(ranges, 1); !unique.ok())
      return unique.error().At(written_.from[0]->position);
    target.plan = TRY(binder_.PlanJoin({}, std::move(target.plan), std::move(from.plan)));
  }
  return BindChange(written_.set, written_.where, std::move(target.plan), std::move(ranges));
}

Result<BoundQuery> Binder::Writing::BindConflictUpdate() const {
  std::vector<Range> ranges = {TargetRange(), {.name = "excluded"}};
  op::SystemScan conflicts{std::string(kConflictRows)};
  const auto add = [&](NamedValues& columns, const std::string& name, Type type) {
    conflicts.symbols.push_back(binder_.symbols_.Add(type, name));
    columns.push_back({name, MakeColumn(conflicts.symbols.back()), true});
  };
  for (const catalog::Column& column : table_.columns)
    add(ranges[0].columns, column.name, column.type);
  for (size_t i = 0; i < kRowAddressWidth; ++i) add(ranges[0].address, "", TypeId::kBigint);
  for (const catalog::Column& column : table_.columns)
    add(ranges[1].columns, column.name, column.type);
  const ast::OnConflict& clause = *written_.on_conflict;
  return BindChange(clause.set, clause.where, MakePlan(std::move(conflicts)), std::move(ranges));
}

Result<BoundQuery> Binder::Writing::BindChange(ast::List<ast::SetClause> set,
                                               const ast::Expr* where, Plan plan,
                                               std::vector<Range> ranges) const {
  Block block{.clause = {"UPDATE"}};
  const Scope scope{block, nullptr, ranges};
  Range& target = ranges[0];
  BoundQuery rows{std::move(plan)};
  if (where != nullptr)
    TRY(binder_.subqueries_.Filter(TRY(binder_.BindCondition(*where, scope, {"WHERE"})),
                                   rows.plan));
  if (!set.empty()) rows.columns = TRY(BindNewRow(set, scope));
  NeedSelectIfRead(block, target);

  if (!set.empty()) {
    std::vector<bool> is_assigned;
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      is_assigned.push_back(std::ranges::count(write_.assigned, table_.columns[i].id) > 0);
      TRY(binder_.subqueries_.Attach(rows.columns[i].value, rows.plan));
    }
    Materialize(rows, binder_.symbols_);
    TRY(AddChecks(rows, is_assigned));
    target.columns = rows.columns;
    target.hidden.clear();  // The new row's version is known only when it commits.
  }
  rows.columns.insert(rows.columns.end(), target.address.begin(), target.address.end());
  if (written_.on_conflict != nullptr) ranges.pop_back();
  TRY(AddReturning(rows, ranges));
  return rows;
}

Result<NamedValues> Binder::Writing::BindNewRow(ast::List<ast::SetClause> set,
                                                const Scope& scope) const {
  NamedValues row = scope.ranges[0].columns;
  for (const ast::SetClause& clause : set) {
    const Exprs values = TRY(BindAssignedValues(clause, scope));
    if (values.size() != clause.columns.size()) {
      return Error(sqlstate::kSyntaxError, "number of columns does not match number of values")
          .At(clause.value->position);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const ast::Name name = clause.columns[i];
      const size_t column = TRY(GetColumn(table_, name));
      if (std::ranges::count(write_.assigned, table_.columns[column].id) > 0) {
        return Error(sqlstate::kSyntaxError, "multiple assignments to same column \"{}\"",
                     name.text)
            .At(name.position);
      }
      write_.assigned.push_back(table_.columns[column].id);
      const Result<ExprPtr> value = ValueToStore(values[i], column);
      if (!value.ok()) return value.error().At(clause.value->position);
      row[column].value = *value;
    }
  }
  return row;
}

// A null pointer stands for DEFAULT.
Result<Exprs> Binder::Writing::BindAssignedValues(const ast::SetClause& clause,
                                                  const Scope& scope) const {
  const ast::Expr& source = *clause.value;
  if (!clause.is_list)
    return Exprs{source.is(Kind::kDefault) ? nullptr : TRY(binder_.BindExpr(source, scope))};
  if (source.is(Kind::kSubquery))
    return binder_.AddScalarSubquery(TRY(binder_.BindSubquery(source, scope)));
  if (!source.is(Kind::kRow)) {
    return Error(
               sqlstate::kFeatureNotSupported,
               "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
        .At(source.position);
  }
  Exprs values;
  for (size_t i = 0; i < source.args.size(); ++i) {
    if (source.args[i]->is(Kind::kDefault)) {
      values.emplace_back();
    } else {
      std::ranges::move(TRY(binder_.BindRowFields({.args = source.args.subspan(i, 1)}, scope)),
                        std::back_inserter(values));
    }
  }
  return values;
}

Result<ExprPtr> Binder::Writing::ValueToStore(const ExprPtr& value, size_t column) const {
  if (value == nullptr) return DefaultOf(column);
  if (table_.columns[column].identity == catalog::Identity::kAlways) {
    return Error(sqlstate::kGeneratedAlways, "column \"{}\" can only be updated to DEFAULT",
                 table_.columns[column].name)
        .WithHint("it is an identity column defined as GENERATED ALWAYS");
  }
  return Assign(value, table_.columns[column], binder_.build_);
}

}  // namespace colonnade::sql
