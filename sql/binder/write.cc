#include <algorithm>
#include <utility>

#include "sql/binder/statements.h"
#include "sql/binder/table_rules.h"
#include "sql/binder/writing.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

namespace privilege = catalog::privilege;

struct Verb {
  std::string_view tag;
  Write::Kind kind;
  catalog::Privileges privilege;
};

// In the order of ast::Write::Kind.
constexpr Verb kVerbs[] = {{"INSERT", Write::Kind::kInsert, privilege::kInsert},
                           {"UPDATE", Write::Kind::kUpdate, privilege::kUpdate},
                           {"DELETE", Write::Kind::kDelete, privilege::kDelete}};

Result<size_t> FindConstraint(ast::Name name, const catalog::Table& table) {
  const auto key = std::ranges::find(table.keys, name.text, &catalog::Key::name);
  if (key != table.keys.end() && key->kind != catalog::Key::Kind::kUniqueIndex)
    return key - table.keys.begin();
  if (std::ranges::count(table.checks, name.text, &catalog::CheckConstraint::name) > 0) {
    return Error(sqlstate::kWrongObjectType, "the constraint \"{}\" is not a key", name.text)
        .At(name.position);
  }
  return Error(sqlstate::kUndefinedObject, "constraint \"{}\" for table \"{}\" does not exist",
               name.text, table.name)
      .At(name.position);
}

Result<std::vector<size_t>> FindArbiters(const ast::OnConflict& clause,
                                         const catalog::Table& table) {
  if (!clause.constraint.empty()) return std::vector{TRY(FindConstraint(clause.constraint, table))};
  if (clause.columns.empty() && !clause.set.empty()) {
    return Error(sqlstate::kSyntaxError,
                 "ON CONFLICT DO UPDATE requires inference specification or constraint name")
        .WithHint("name a key's columns, as in ON CONFLICT (id)")
        .At(clause.position);
  }
  std::set<ColumnId> named;
  for (const ast::Name& name : clause.columns)
    named.insert(table.columns[TRY(GetColumn(table, name))].id);
  std::vector<size_t> arbiters;
  for (size_t i = 0; i < table.keys.size(); ++i) {
    const std::vector<ColumnId>& columns = table.keys[i].columns;
    if (named.empty() || named == std::set(columns.begin(), columns.end())) arbiters.push_back(i);
  }
  if (named.empty() || !arbiters.empty()) return arbiters;
  return Error(sqlstate::kInvalidColumnReference,
               "there is no unique or exclusion constraint matching the ON CONFLICT specification")
      .At(clause.position);
}

// The update of conflicting rows computes the WITH queries that it reads anew.
Status CheckRepeatable(const Plan& update) {
  for (const Plan* step = &update; step->as<op::With>(); step = &step->inputs[1]) {
    if (!IsVolatile(step->inputs[0])) continue;
    return Error(sqlstate::kFeatureNotSupported,
                 "reading a volatile WITH query after ON CONFLICT is not supported");
  }
  return Ok();
}

}  // namespace

Status Binder::Writing::Bind(const ast::Write& written, Query::Explain explain,
                             const BindContext& context, Statement& statement) {
  const Verb& verb = kVerbs[Raw(written.kind)];
  const Relation target = TRY(GetRelation(written.table, context));
  if (target.view != nullptr) {
    return Error(sqlstate::kFeatureNotSupported, "{} of a view is not supported", verb.tag)
        .At(written.table.position);
  }
  Write write{.kind = verb.kind,
              .table = TRY(GetTableOrPartition(written.table, context)).table->id};
  const auto bind = [&](Binder& binder, Result<BoundQuery> (Writing::*rows)() const) {
    return binder.BindWith(written.with, written.recursive, nullptr,
                           [&] { return (Writing(binder, written, target, write).*rows)(); });
  };

  Binder binder(context, statement.steps);
  binder.Need(write.table, verb.privilege);
  const bool inserts = write.kind == Write::Kind::kInsert;
  BoundQuery rows =
      TRY(bind(binder, inserts ? &Writing::BindInsert : &Writing::BindUpdateOrDelete));
  if (const ast::OnConflict* clause = written.on_conflict) {
    write.on_conflict = {TRY(FindArbiters(*clause, *target.table))};
    if (!clause->columns.empty() || !clause->constraint.empty())
      binder.Need(write.table, privilege::kSelect);
    if (!clause->set.empty()) {
      Binder updater(context, statement.steps);
      updater.Need(write.table, privilege::kUpdate);
      BoundQuery changed = TRY(bind(updater, &Writing::BindConflictUpdate));
      TRY(CheckRepeatable(changed.plan));
      TRY(updater.Finish(std::move(changed), Query::Explain::kNo, statement));
      write.on_conflict->update = statement.query;
    }
  }

  TRY(binder.Finish(std::move(rows), explain, statement));
  statement.tag = verb.tag;
  if (explain != Query::Explain::kNo) return Ok();
  const size_t row_width = write.kind == Write::Kind::kDelete ? 0 : target.table->columns.size();
  statement.columns.erase(statement.columns.begin(),
                          statement.columns.begin() + row_width + (inserts ? 0 : kRowAddressWidth));
  statement.write = std::move(write);
  return Ok();
}

Status BindWrite(const ast::Write& written, Query::Explain explain, const BindContext& context,
                 Statement& statement) {
  return Binder::Writing::Bind(written, explain, context, statement);
}

Range Binder::Writing::TargetRange() const {
  if (!written_.alias.empty()) return {.name = written_.alias.text};
  return {.name = written_.table.name, .schema = target_.schema};
}

Result<ExprPtr> Binder::Writing::DefaultOf(size_t column) const {
  return BindDefault(table_.columns[column], binder_.context());
}

Status Binder::Writing::AddChecks(BoundQuery& rows, const std::vector<bool>& may_be_null) const {
  op::Check check;
  Symbols row;
  for (size_t i = 0; i < table_.columns.size(); ++i) {
    const ExprPtr& value = rows.columns[i].value;
    row.push_back(value->symbol);
    binder_.origins_[value->symbol] = {table_.id, i + 1};
    if (!table_.columns[i].not_null || !may_be_null[i]) continue;
    check.constraints.push_back(
        {MakeNot(MakeIsNull(value)), NotNullViolation(table_, table_.columns[i])});
  }
  std::ranges::move(TRY(BindChecks(table_, row, binder_.context())),
                    std::back_inserter(check.constraints));
  if (target_.partition != nullptr)
    check.constraints.push_back(BoundsCheck(table_, *target_.partition, row));
  if (!check.constraints.empty()) rows.plan = MakePlan(std::move(check), std::move(rows.plan));
  return Ok();
}

Status Binder::Writing::AddReturning(BoundQuery& rows, std::span<const Range> ranges) const {
  if (written_.returning.empty()) return Ok();
  Block block;
  for (NamedValue& column :
       TRY(binder_.BindSelectList(written_.returning, {block, nullptr, ranges}, {"RETURNING"}))) {
    column.value = TRY(binder_.build_.TextIfUnknown(column.value));
    TRY(binder_.subqueries_.Attach(column.value, rows.plan));
    rows.columns.push_back(std::move(column));
  }
  NeedSelectIfRead(block, ranges[0]);
  // A column that is returned as it stands may be an output twice.
  op::Project project;
  for (NamedValue& column : rows.columns) {
    if (column.value->is(Expr::Kind::kColumn)) continue;
    const Symbol symbol = binder_.symbols_.Add(column.value->type, column.name);
    project.columns.push_back({symbol, std::exchange(column.value, MakeColumn(symbol))});
  }
  if (!project.columns.empty()) rows.plan = MakePlan(std::move(project), std::move(rows.plan));
  return Ok();
}

void Binder::Writing::NeedSelectIfRead(const Block& block, const Range& target) const {
  const auto is_read = [&](const NamedValue& column) {
    return std::ranges::count(block.uses, column.value->symbol, &Block::ColumnUse::symbol) > 0;
  };
  if (std::ranges::any_of(target.columns, is_read) || std::ranges::any_of(target.hidden, is_read))
    binder_.Need(table_.id, privilege::kSelect);
}

}  // namespace colonnade::sql
