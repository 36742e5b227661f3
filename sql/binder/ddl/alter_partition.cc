#include <algorithm>
#include <utility>

#include "catalog/history.h"
#include "catalog/privileges.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/row_reader.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/statements.h"
#include "sql/binder/suggest.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

using catalog::Partition;
using catalog::Table;
using catalog::Transition;
using BoundsKind = ast::PartitionBounds::Kind;

Result<Table> PartitionedTable(const Named& named, const Edits& edits) {
  const Table& table = edits.table(named.object->id);
  if (named.kind == Named::Kind::kPartition || table.staged_for != ObjectId{} ||
      table.partitioning.method == catalog::PartitionMethod::kNone) {
    return Error(sqlstate::kInvalidObjectDefinition, "the table is not partitioned");
  }
  TRY(CheckWritable(table));
  return table;
}

Result<const Partition*> GetPartition(const Table& table, std::string_view name) {
  if (const Partition* partition = FindPartition(table, name)) return partition;
  Suggestion suggestion(name);
  for (const Partition& partition : table.partitions) suggestion.Consider(partition.name);
  return suggestion.AddTo(
      Error(sqlstate::kUndefinedTable, "table \"{}\" has no partition \"{}\"", table.name, name));
}

Result<Value> BindBound(const ast::Expr& expr, const Table& table, const BindContext& context) {
  const catalog::Column& column = table.columns[*table.FindColumn(table.partitioning.column)];
  return EvaluateNow(TRY(BindDefaultExpr(expr, column, context)), context);
}

Result<Partition> BindBounds(const ast::PartitionBounds& bounds, std::string name,
                             const Table& table, const BindContext& context) {
  Partition partition{.name = std::move(name), .is_default = bounds.kind == BoundsKind::kDefault};
  const bool is_list = table.partitioning.method == catalog::PartitionMethod::kList;
  if (bounds.kind == (is_list ? BoundsKind::kRange : BoundsKind::kList)) {
    return Error(sqlstate::kInvalidTableDefinition,
                 "invalid bound specification for a {} partition", is_list ? "list" : "range")
        .At(bounds.position);
  }
  for (const ast::Expr* written : bounds.values) {
    Value value = TRY(BindBound(*written, table, context));
    if (std::ranges::count(partition.values, value) == 0)
      partition.values.push_back(std::move(value));
  }
  if (bounds.from != nullptr) partition.from = TRY(BindBound(*bounds.from, table, context));
  if (bounds.to != nullptr) partition.to = TRY(BindBound(*bounds.to, table, context));
  if ((partition.from && partition.from->is_null()) || (partition.to && partition.to->is_null()))
    return Error(sqlstate::kInvalidObjectDefinition, "cannot specify NULL in range bound");
  return partition;
}

// Whoever makes the first partition by hand, or a default one, will make the others too.
void StopImpliedInterval(Table& table, const Partition& added) {
  if (table.partitioning.interval == kImpliedInterval &&
      (table.partitions.empty() || added.is_default))
    table.partitioning.interval.clear();
}

// The default partition must hold none of the rows that the new one is for.
Status CheckDefaultPartition(const Table& table, const Partition& added, Edits& edits) {
  const auto fallback = std::ranges::find_if(table.partitions, &Partition::is_default);
  if (fallback == table.partitions.end() || added.is_default) return Ok();
  RowReader rows(table, edits.context(), fallback->name);
  rows.TestPartition(added, /*inside=*/false,
                     Error(sqlstate::kCheckViolation,
                           "the default partition \"{}\" holds rows that belong in \"{}\"",
                           fallback->name, added.name));
  return rows.Verify(table, edits);
}

Status AddEmpty(Table table, const Partition& partition, uint32_t tablets, Edits& edits) {
  TRY(CheckDefaultPartition(table, partition, edits));
  const std::string interval = table.partitioning.interval;
  StopImpliedInterval(table, partition);
  if (table.partitioning.interval != interval) edits.AlterTable(table);
  edits.AddPartition(table, partition, tablets);
  table.partitions.push_back(partition);
  return CheckLayout(table, edits.catalog());
}

Status Add(const Table& table, ast::Name name, bool if_not_exists,
           const ast::PartitionBounds& bounds, ast::List<ast::Option> options, Edits& edits) {
  const Result<std::string> taken = edits.TakeName(table.schema, name);
  if (!taken.ok()) return edits.Skip(taken.error(), if_not_exists);
  Table sized = table;
  for (const ast::Option& option : options) {
    const std::string_view given = option.name.text;
    if (given == "fillfactor" || given.starts_with("autovacuum_")) continue;
    if (given != "tablets" || table.colocation != ObjectId{}) {
      return Error(sqlstate::kFeatureNotSupported, "a partition has the {} of its table", given)
          .At(option.name.position);
    }
    TRY(ApplyLayout({.options = {&option, 1}}, sized, edits));
  }
  return AddEmpty(table, TRY(BindBounds(bounds, *taken, table, edits.context())),
                  TabletsForNewPartition(edits.catalog(), sized), edits);
}

// For a partition that comes with rows. Keys that hold the partitioning column cannot clash with
// those of other partitions, so they need a look only if the rows are `unchecked`.
Status AddFilled(Table table, const Partition& partition, bool unchecked, Alteration how,
                 Edits& edits) {
  TRY(CheckHasNoGroups(table));
  TRY(CheckDefaultPartition(table, partition, edits));
  KeyCheck check{.table = {table.schema, table.name, partition.name}, .donor = how.donor};
  for (const catalog::Key& key : table.keys) {
    if (unchecked || std::ranges::count(key.columns, table.partitioning.column) == 0)
      check.keys.push_back(key.name);
  }
  const bool has_default = std::ranges::any_of(table.partitions, &Partition::is_default);
  if (has_default || partition.is_default || !check.keys.empty()) ++table.definition_version;
  if (!check.keys.empty()) edits.work().key_check = std::move(check);
  StopImpliedInterval(table, partition);
  table.partitions.push_back(partition);
  TRY(CheckLayout(table, edits.catalog()));
  how.transition = Transition::kPartitions;
  edits.AlterTable(std::move(table), how);
  return Ok();
}

// Whether tablets that were written for one definition can serve the other.
bool StoresAlike(const Table& stored, const Partition& partition, const Table& table,
                 const catalog::Catalog& catalog) {
  const bool has_types = std::ranges::all_of(table.columns, [&](const catalog::Column& column) {
    const std::optional<size_t> same = stored.FindColumn(column.id);
    return !same || (stored.columns[*same].type == column.type &&
                     stored.columns[*same].missing_value == column.missing_value);
  });
  const bool lies_with_others =
      table.colocation == ObjectId{} ||
      (stored.colocation == table.colocation &&
       partition.tablets.size() == TabletsForNewPartition(catalog, table));
  return has_types && lies_with_others && stored.sort_key == table.sort_key &&
         stored.distribution_key == table.distribution_key;
}

// As the table is, but with this partition alone.
Table WithOnly(Table table, const Partition& partition) {
  table.partitions = {partition};
  return table;
}

Status AddTemporary(const Table& table, const ast::AlterPartition& alter, Edits& edits) {
  const Result<std::string> name = edits.TakeName(table.schema, alter.names[0]);
  if (!name.ok()) return edits.Skip(name.error(), alter.optional);
  Partition partition = alter.bounds.kind == BoundsKind::kNone
                            ? *TRY(GetPartition(table, alter.other.name))
                            : TRY(BindBounds(alter.bounds, *name, table, edits.context()));
  if (partition.is_default)
    return Error(sqlstate::kFeatureNotSupported, "a temporary partition cannot be the default one");
  const uint32_t tablets = partition.tablets.empty()
                               ? TabletsForNewPartition(edits.catalog(), table)
                               : partition.tablets.size();
  partition.name = *name;
  partition.tablets.clear();
  Table staged = WithOnly(table, partition);
  staged.id = {};
  staged.name = *name;
  staged.staged_for = table.id;
  staged.partitioning = {table.partitioning.method, table.partitioning.column};
  staged.foreign_keys.clear();
  edits.Require(table.id, catalog::privilege::kOwn);
  edits.CreateTable(std::move(staged), tablets);
  return Ok();
}

// `table` is without the partitions that the temporary one replaces.
Status SwapIn(const Table& table, const Table& staged, std::string_view name, Edits& edits) {
  if (staged.staged_for != table.id) {
    return Error(sqlstate::kWrongObjectType, "\"{}\" is not a temporary partition of \"{}\"",
                 staged.name, table.name);
  }
  Partition partition = staged.partitions[0];
  partition.name = name;
  const auto rules = [](const catalog::Column& column) {
    return std::pair(column.id, column.not_null);
  };
  using catalog::CheckConstraint;
  if (!StoresAlike(staged, partition, table, edits.catalog()) ||
      !std::ranges::equal(staged.columns, table.columns, {}, rules, rules) ||
      !std::ranges::equal(staged.checks, table.checks, {}, &CheckConstraint::sql,
                          &CheckConstraint::sql) ||
      !std::ranges::equal(staged.keys, table.keys, {}, &catalog::Key::columns,
                          &catalog::Key::columns)) {
    return Error(sqlstate::kNotInPrerequisiteState,
                 "table \"{}\" was altered after \"{}\" was made", table.name, staged.name)
        .WithHint("copy its rows into a new temporary partition");
  }
  edits.Require(staged.id, catalog::privilege::kOwn);
  return AddFilled(table, partition, /*unchecked=*/false, {.donor = staged.id}, edits);
}

Status Replace(Table table, const ast::AlterPartition& alter, Edits& edits) {
  const Table staged = *TRY(GetTable(alter.other, edits.context()));
  for (const ast::Name& name : alter.names) {
    const Partition* replaced = TRY(GetPartition(table, name.text));
    table.partitions.erase(table.partitions.begin() + (replaced - table.partitions.data()));
  }
  const std::string interval = table.partitioning.interval;
  if (interval == kImpliedInterval && table.partitions.empty())
    table.partitioning.interval = "1 month";
  return SwapIn(table, staged, alter.names[0].text, edits);
}

// The rows are copied, as the other table has columns and tablets of its own.
Status Attach(const Table& table, const ast::AlterPartition& alter, Edits& edits) {
  const Table other = *TRY(GetTable(alter.other, edits.context()));
  if (alter.bounds.kind == BoundsKind::kNone) return SwapIn(table, other, other.name, edits);
  if (other.partitioning.method != catalog::PartitionMethod::kNone ||
      other.schema != table.schema) {
    return Error(sqlstate::kFeatureNotSupported,
                 "only an unpartitioned table of the same schema can be attached");
  }
  TRY(CheckWritable(other));
  RowReader rows(other, edits.context());
  for (const catalog::Column& column : table.columns) {
    const std::optional<size_t> same = other.FindColumn(column.name);
    if (!same || other.columns[*same].type != column.type ||
        other.columns.size() != table.columns.size()) {
      return Error(sqlstate::kDatatypeMismatch, "table \"{}\" does not have the columns of \"{}\"",
                   other.name, table.name);
    }
    rows.Set(column.id, rows.ValueOf(other.columns[*same].id));
  }
  const Partition partition = TRY(BindBounds(alter.bounds, other.name, table, edits.context()));
  rows.TestAll(table);
  rows.TestPartition(
      partition, /*inside=*/true,
      Error(sqlstate::kCheckViolation,
            "partition constraint of table \"{}\" is violated by some row", other.name));
  TRY(rows.Copy(table, {table.schema, table.name, partition.name}, /*keeps_versions=*/false,
                edits));
  TRY(AddFilled(table, partition, /*unchecked=*/true,
                {.tablet_count = TabletsForNewPartition(edits.catalog(), table)}, edits));
  // This changes nothing, but fails the commit if the table was altered while it was copied.
  edits.AlterTable(other);
  const catalog::Catalog before = edits.catalog();
  TRY(edits.Drop(other.id, /*cascade=*/false));
  return FollowDrops(before, /*cascade=*/false, edits);
}

Status Detach(const Table& table, const ast::QualifiedName& written, Edits& edits) {
  const std::string_view name = written.name;
  if (!written.schema.empty() &&
      TRY(GetTableOrPartition(written, edits.context())).table->id != table.id) {
    return Error(sqlstate::kUndefinedTable, "\"{}\" is not a partition of \"{}\"", Spell(written),
                 table.name);
  }
  const catalog::Catalog before = edits.catalog();
  const catalog::RoleId owner = OwnerOf(before, before.objects.at(table.id));
  const uint32_t tablets = TRY(GetPartition(table, name))->tablets.size();
  Table detached = table;
  detached.id = detached.colocation = {};
  detached.name = name;
  detached.partitioning = {};
  for (catalog::Column& column : detached.columns) {
    if (std::exchange(column.identity, {}) != catalog::Identity::kNone) column.default_sql.clear();
  }
  TRY(NameIndexesAnew(detached, edits));
  TRY(DropPartitions(table.id, {&name, 1}, /*force=*/false, edits));
  edits.CreateTable(detached, tablets);
  edits.SetOwnerOfNew(table.schema, name, before.access.roles.at(owner)->name);
  return RowReader(table, edits.context(), name)
      .Copy(detached, {table.schema, detached.name}, /*keeps_versions=*/false, edits);
}

Status UndropPartition(const Table& table, ast::Name name, Edits& edits) {
  TRY(edits.TakeName(table.schema, name));
  const std::vector<const catalog::PastTable*> past = catalog::PastOf(edits.catalog(), table.id);
  bool is_converted = false;
  for (auto kept = past.rbegin(); kept != past.rend(); ++kept) {
    const Table& earlier = *(*kept)->table;
    is_converted = is_converted || (*kept)->ended_by == Transition::kConverted;
    const Partition* partition = FindPartition(earlier, name.text);
    if (partition == nullptr) continue;
    const catalog::Tablet* first = edits.catalog().FindTablet(partition->tablets[0].tablet);
    if (first == nullptr || !first->is_frozen()) break;
    if (is_converted || !StoresAlike(earlier, *partition, table, edits.catalog())) {
      return Error(sqlstate::kNotInPrerequisiteState,
                   "table \"{}\" was rewritten after partition \"{}\" was dropped", table.name,
                   name.text)
          .WithHint(fmt::format("read its rows with FOR VERSION AS OF {}", (*kept)->until - 1));
    }
    RowReader rows(WithOnly(table, *partition), edits.context());
    rows.TestAll(table);
    if (partition->is_default) {
      rows.TestPartition(*partition, /*inside=*/true,
                         Error(sqlstate::kCheckViolation,
                               "partition \"{}\" holds rows that belong in another", name.text));
    }
    TRY(rows.Verify(table, edits));
    return AddFilled(table, *partition, /*unchecked=*/true, {}, edits);
  }
  return Error(sqlstate::kUndefinedTable,
               "table \"{}\" has no dropped partition \"{}\" in its history", table.name, name.text)
      .At(name.position);
}

Result<std::vector<std::string_view>> PresentNames(const Table& table,
                                                   const ast::AlterPartition& alter, Edits& edits) {
  std::vector<std::string_view> names;
  for (const ast::Name& name : alter.names) {
    const Result<const Partition*> partition = GetPartition(table, name.text);
    if (partition.ok()) names.push_back(name.text);
    if (!partition.ok()) TRY(edits.Skip(partition.error().At(name.position), alter.optional));
  }
  return names;
}

}  // namespace

Status DropPartitions(ObjectId id, std::span<const std::string_view> names, bool force,
                      Edits& edits) {
  Table table = edits.table(id);
  TRY(CheckWritable(table));
  TRY(CheckHasNoGroups(table));
  const auto is_named = [&](const Partition& one) {
    return std::ranges::count(names, one.name) > 0;
  };
  if (std::erase_if(table.partitions, is_named) > 0)
    edits.AlterTable(std::move(table), {.transition = Transition::kPartitions, .force = force});
  return Ok();
}

Status TruncatePartitions(ObjectId id, std::span<const std::string_view> names, Edits& edits) {
  Table table = edits.table(id);
  TRY(CheckWritable(table));
  TRY(CheckHasNoGroups(table));
  const uint32_t tablets = TabletsForNewPartition(edits.catalog(), table);
  for (Partition& partition : table.partitions) {
    if (std::ranges::count(names, partition.name) > 0) partition.tablets.clear();
  }
  edits.AlterTable(std::move(table), {Transition::kPartitions, tablets});
  return Ok();
}

Status Define(const ast::CreatePartition& create, Edits& edits) {
  edits.statement().tag = "CREATE TABLE";
  const Table table = TRY(PartitionedTable(
      TRY(GetNamed(ast::ObjectType::kTable, create.table, edits.context())), edits));
  if (!create.name.schema.empty() &&
      TRY(SchemaForNew(create.name, edits.context()))->id != table.schema) {
    return Error(sqlstate::kFeatureNotSupported, "a partition must be in the schema of its table")
        .At(create.name.position);
  }
  return Add(table, {create.name.name, create.name.position}, create.if_not_exists, create.bounds,
             create.options, edits);
}

Status Define(const ast::AlterPartition& alter, Edits& edits) {
  using Kind = ast::AlterPartition::Kind;
  edits.statement().tag = "ALTER TABLE";
  const std::optional<Named> named = TRY(edits.Find(alter.table));
  if (!named) return Ok();
  const Table table = TRY(PartitionedTable(*named, edits));
  switch (alter.kind) {
    case Kind::kAdd:
      return Add(table, alter.names[0], alter.optional, alter.bounds, {}, edits);
    case Kind::kAddTemporary:
      return AddTemporary(table, alter, edits);
    case Kind::kAttach:
      return Attach(table, alter, edits);
    case Kind::kDetach:
      return Detach(table, alter.other, edits);
    case Kind::kDrop:
      return DropPartitions(table.id, TRY(PresentNames(table, alter, edits)), alter.force, edits);
    case Kind::kUndrop:
      return UndropPartition(table, alter.names[0], edits);
    case Kind::kTruncate:
      return TruncatePartitions(table.id, TRY(PresentNames(table, alter, edits)), edits);
    case Kind::kReplace:
      return Replace(table, alter, edits);
  }
  UNREACHABLE();
}

}  // namespace colonnade::sql
