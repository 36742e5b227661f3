// Tables, views, sequences and indexes, with their columns and constraints.
#include <algorithm>
#include <set>

#include "base/types/ascii.h"
#include "base/types/type_name.h"
#include "sql/binder/table_rules.h"
#include "sql/pg_catalog/built_ins.h"
#include "sql/pg_catalog/definitions.h"
#include "sql/pg_catalog/oids.h"
#include "sql/pg_catalog/ownership.h"
#include "sql/sequences.h"
#include "sql/temporary.h"

namespace colonnade::sql::pg_catalog {
namespace {

using catalog::Column;
using catalog::Object;
using catalog::ObjectKind;

constexpr uint32_t kPgAttrdefOid = 2604;
constexpr int64_t kPageBytes = 8192;

std::vector<Column> Plain(const std::vector<ResultColumn>& results) {
  std::vector<Column> columns;
  for (const ResultColumn& result : results)
    columns.push_back({.name = result.name, .type = result.type});
  return columns;
}

// By the relation's place among all that are built in. They are the same in every session.
const std::vector<std::vector<Column>>& BuiltInColumns(const Directory& directory) {
  static const auto& all = *[&] {
    auto* columns = new std::vector<std::vector<Column>>;
    Session plain = directory.session();
    plain.search_path.clear();
    const SystemTables none;
    const Directory binder = *Directory::Of(plain, &none);
    for (const Relation& relation : AllRelations()) {
      columns->push_back(Plain(
          relation.view_sql.empty() ? relation.columns : binder.ColumnsOfView(relation.view_sql)));
    }
    return columns;
  }();
  return all;
}

std::vector<Column> ColumnsOf(const Directory& directory, const Object& relation) {
  if (relation.kind == ObjectKind::kTable)
    return directory.catalog().FindTable(relation.id)->columns;
  if (relation.kind == ObjectKind::kSequence) return Plain(SequenceColumns());
  const catalog::View& view = *directory.catalog().views.at(relation.id);
  std::vector<Column> columns = Plain(directory.ColumnsOfView(view.sql));
  columns.resize(std::min(columns.size(), view.column_names.size()));
  for (size_t i = 0; i < columns.size(); ++i) columns[i].name = view.column_names[i];
  return columns;
}

bool HasDefault(const Column& column) {
  return !column.default_sql.empty() && column.identity == catalog::Identity::kNone;
}

char PersistenceIn(ObjectId schema, const Directory& directory) {
  return IsTemporarySchema(schema, directory.catalog()) ? 't' : 'p';
}

void AddTableClass(const Directory& directory, const Object& object, bool has_foreign_keys,
                   Rows& rows) {
  const catalog::Table& table = *directory.catalog().FindTable(object.id);
  rows.Add({{"oid", ObjectOid(object.id)},
            {"relname", object.name},
            {"relnamespace", ObjectOid(object.parent)},
            {"relpersistence", PersistenceIn(object.parent, directory)},
            OwnerCell("relowner", directory, object),
            AclCell("relacl", directory, object),
            {"relkind", 'r'},
            {"relam", kHeapOid},
            {"relpages",
             std::min<int64_t>(StoredBytes(directory.catalog(), object) / kPageBytes, INT32_MAX)},
            {"reltuples", directory.catalog().CountRows(table)},
            {"relhasindex", !table.keys.empty() || !table.indexes.empty()},
            {"relnatts", table.columns.size()},
            {"relchecks", table.checks.size()},
            // psql looks for foreign keys only where there are triggers, which enforce them there.
            {"relhastriggers", has_foreign_keys},
            {"relreplident", 'd'}});
}

void FillClasses(const Directory& directory, Rows& rows) {
  std::set<ObjectId> linked;
  for (const auto& [oid, member] : directory.members()) {
    if (member.foreign_key != nullptr)
      linked.insert({member.table->id, member.foreign_key->referenced});
  }
  for (size_t i = 0; i < AllRelations().size(); ++i) {
    const Relation& relation = AllRelations()[i];
    rows.Add({{"oid", relation.oid},
              {"relname", relation.name},
              {"relnamespace", *directory.FindSchema(relation.schema)},
              {"relkind", relation.view_sql.empty() ? 'r' : 'v'},
              {"relnatts", BuiltInColumns(directory)[i].size()}});
  }
  for (const Object* object : directory.Relations()) {
    if (object->kind == ObjectKind::kTable) {
      AddTableClass(directory, *object, linked.contains(object->id), rows);
      continue;
    }
    const bool is_view = object->kind == ObjectKind::kView;
    rows.Add({{"oid", ObjectOid(object->id)},
              {"relname", object->name},
              {"relnamespace", ObjectOid(object->parent)},
              {"relpersistence", PersistenceIn(object->parent, directory)},
              OwnerCell("relowner", directory, *object),
              AclCell("relacl", directory, *object),
              {"relkind", is_view ? 'v' : 'S'},
              {"relnatts", is_view ? directory.catalog().views.at(object->id)->column_names.size()
                                   : ColumnsOf(directory, *object).size()}});
  }
  for (const auto& [oid, member] : directory.members()) {
    if (!member.is_index()) continue;
    rows.Add({{"oid", oid},
              {"relname", member.name},
              {"relnamespace", ObjectOid(member.table->schema)},
              {"relpersistence", PersistenceIn(member.table->schema, directory)},
              OwnerCell("relowner", directory, directory.catalog().objects.at(member.table->id)),
              {"relkind", 'i'},
              {"relam", kBtreeOid},
              {"relnatts", member.columns.size()}});
  }
}

void AddAttributes(uint32_t relation, const std::vector<Column>& columns, Rows& rows) {
  constexpr std::string_view kIdentities[] = {"", "d", "a"};
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    rows.Add({{"attrelid", relation},
              {"attname", column.name},
              {"attnum", i + 1},
              {"atttypid", OidOf(column.type)},
              {"attlen", LengthOf(column.type)},
              {"attndims", column.type.array},
              {"atttypmod", ModifierOf(column.type)},
              {"attbyval", IsPassedByValue(column.type)},
              {"attstorage", StorageOf(column.type)},
              {"attnotnull", column.not_null},
              {"atthasdef", HasDefault(column)},
              {"attidentity", kIdentities[Raw(column.identity)]},
              {"attcollation", CollationOf(column.type)}});
  }
}

void FillAttributes(const Directory& directory, Rows& rows) {
  for (size_t i = 0; i < AllRelations().size(); ++i)
    AddAttributes(AllRelations()[i].oid, BuiltInColumns(directory)[i], rows);
  for (const Object* object : directory.Relations())
    AddAttributes(ObjectOid(object->id), ColumnsOf(directory, *object), rows);
  for (const auto& [oid, member] : directory.members()) {
    if (!member.is_index()) continue;
    std::vector<Column> columns;
    for (const int64_t number : ColumnNumbers(*member.table, member.columns)) {
      const Column& column = member.table->columns[number - 1];
      columns.push_back({.name = column.name, .type = column.type});
    }
    AddAttributes(oid, columns, rows);
  }
}

struct Default {
  uint32_t oid = 0;
  const catalog::Table* table = nullptr;
  size_t column = 0;
};

std::vector<Default> ListDefaults(const Directory& directory) {
  std::vector<Default> defaults;
  for (const Object* object : directory.Relations()) {
    const catalog::Table* table = directory.catalog().FindTable(object->id);
    for (size_t i = 0; table != nullptr && i < table->columns.size(); ++i) {
      if (HasDefault(table->columns[i]))
        defaults.push_back({static_cast<uint32_t>(kFirstObjectOid + defaults.size()), table, i});
    }
  }
  return defaults;
}

void FillDefaults(const Directory& directory, Rows& rows) {
  for (const auto& [oid, table, column] : ListDefaults(directory)) {
    rows.Add({{"oid", oid},
              {"adrelid", ObjectOid(table->id)},
              {"adnum", column + 1},
              {"adbin", table->columns[column].default_sql}});
  }
}

void FillIndexes(const Directory& directory, Rows& rows) {
  for (const auto& [oid, member] : directory.members()) {
    if (!member.is_index()) continue;
    const Cell::Numbers zeros(member.columns.size());
    rows.Add({{"indexrelid", oid},
              {"indrelid", ObjectOid(member.table->id)},
              {"indnatts", zeros.size()},
              {"indnkeyatts", zeros.size()},
              {"indisunique", member.is_unique},
              {"indisprimary", member.constraint_type == 'p'},
              {"indkey", ColumnNumbers(*member.table, member.columns)},
              {"indcollation", zeros},
              {"indclass", zeros},
              {"indoption", zeros}});
  }
}

// The letter for what a foreign key says after `event`.
char ActionOf(const catalog::ForeignKey& key, std::string_view event) {
  constexpr std::pair<std::string_view, char> kActions[] = {
      {"restrict", 'r'}, {"cascade", 'c'}, {"set null", 'n'}, {"set default", 'd'}};
  for (const auto& [words, letter] : kActions) {
    if (Lowered(key.options_sql).find(fmt::format("{} {}", event, words)) != std::string::npos)
      return letter;
  }
  return 'a';
}

void FillConstraints(const Directory& directory, Rows& rows) {
  for (const auto& [oid, member] : directory.members()) {
    if (member.constraint_type == 0) continue;
    const catalog::ForeignKey key =
        member.foreign_key == nullptr ? catalog::ForeignKey() : *member.foreign_key;
    const catalog::Table* target = directory.catalog().FindTable(key.referenced);
    const bool refers = target != nullptr;
    if (member.foreign_key != nullptr && !refers) continue;
    uint32_t index = member.is_unique ? oid : 0;
    for (size_t i = 0; refers && i < target->keys.size(); ++i) {
      if (!std::ranges::is_permutation(target->keys[i].columns, key.referenced_columns)) continue;
      index = directory
                  .FindRelation(
                      {directory.catalog().objects.at(target->schema).name, target->keys[i].name})
                  .value_or(0);
    }
    rows.Add(
        {{"oid", oid},
         {"conname", member.name},
         {"connamespace", ObjectOid(member.table->schema)},
         {"contype", member.constraint_type},
         {"conrelid", ObjectOid(member.table->id)},
         {"conindid", index},
         {"confrelid", ObjectOid(key.referenced)},
         {"confupdtype", refers ? ActionOf(key, "on update") : ' '},
         {"confdeltype", refers ? ActionOf(key, "on delete") : ' '},
         {"confmatchtype", refers ? 's' : ' '},
         Cell("conkey", ColumnNumbers(*member.table, member.columns)).If(member.check == nullptr),
         Cell("confkey", refers ? ColumnNumbers(*target, key.referenced_columns) : Cell::Numbers())
             .If(refers),
         Cell("conbin", member.check == nullptr ? "" : member.check->sql)
             .If(member.check != nullptr)});
  }
}

void FillSequences(const Directory& directory, Rows& rows) {
  for (const auto& [id, sequence] : directory.catalog().sequences) {
    if (directory.FindObject(ObjectOid(id)) == nullptr) continue;
    rows.Add({{"seqrelid", ObjectOid(id)},
              {"seqtypid", OidOf(sequence.type)},
              {"seqstart", sequence.start},
              {"seqincrement", sequence.increment},
              {"seqmax", sequence.most},
              {"seqmin", sequence.least},
              {"seqcache", sequence.cache},
              {"seqcycle", sequence.cycle}});
  }
}

void AddDependency(uint32_t table, uint32_t oid, ObjectId on, Rows& rows) {
  rows.Add({{"classid", table},
            {"objid", oid},
            {"refclassid", kPgClassOid},
            {"refobjid", ObjectOid(on)},
            {"deptype", 'n'}});
}

void AddDependenciesOfDefaults(const Directory& directory, Rows& rows) {
  const SystemTables none;
  for (const auto& [oid, table, column] : ListDefaults(directory)) {
    const Result<ExprPtr> value =
        BindDefault(table->columns[column], {directory.catalog(), directory.session(), none});
    Draws draws;
    if (value.ok()) CountDraws(**value, draws);
    for (const auto& [name, count] : draws) {
      const auto sequence = ResolveSequence(name, directory.catalog(), directory.session());
      if (sequence.ok()) AddDependency(kPgAttrdefOid, oid, (*sequence)->id, rows);
    }
  }
}

// What pg_dump orders its output by: a view's on what it reads, a default's on its sequence, and a
// sequence's on the column that owns it.
void FillDependencies(const Directory& directory, Rows& rows) {
  for (const auto& [id, view] : directory.catalog().views) {
    if (directory.FindObject(ObjectOid(id)) == nullptr) continue;
    for (const ObjectId read : view->reads) AddDependency(kPgClassOid, ObjectOid(id), read, rows);
  }
  AddDependenciesOfDefaults(directory, rows);
  for (const auto& [id, sequence] : directory.catalog().sequences) {
    const catalog::Table* table = directory.catalog().FindTable(sequence.owner_table);
    if (table == nullptr || directory.FindObject(ObjectOid(id)) == nullptr) continue;
    for (const int64_t number : ColumnNumbers(*table, {sequence.owner_column})) {
      rows.Add({{"classid", kPgClassOid},
                {"objid", ObjectOid(id)},
                {"refclassid", kPgClassOid},
                {"refobjid", ObjectOid(table->id)},
                {"refobjsubid", number},
                {"deptype",
                 table->columns[number - 1].identity == catalog::Identity::kNone ? 'a' : 'i'}});
    }
  }
}

constexpr TableDefinition kTables[] = {
    {kPgClassOid, "pg_class",
     "oid oid, relname name, relnamespace oid, reltype oid, reloftype oid, relowner oid=10, "
     "relam oid, relfilenode oid, reltablespace oid, relpages int4, reltuples float4=-1, "
     "relallvisible int4, reltoastrelid oid, relhasindex bool, relisshared bool, "
     "relpersistence char=p, relkind char, relnatts int2, relchecks int2, relhasrules bool, "
     "relhastriggers bool, relhassubclass bool, relrowsecurity bool, relforcerowsecurity bool, "
     "relispopulated bool=t, relreplident char=n, relispartition bool, relrewrite oid, "
     "relfrozenxid oid, relminmxid oid, relacl text[], reloptions text[], relpartbound text",
     FillClasses},
    {1249, "pg_attribute",
     "attrelid oid, attname name, atttypid oid, attstattarget int4=-1, attlen int2, attnum int2, "
     "attndims int4, attcacheoff int4=-1, atttypmod int4, attbyval bool, attalign char=i, "
     "attstorage char, attcompression char, attnotnull bool, atthasdef bool, atthasmissing bool, "
     "attidentity char, attgenerated char, attisdropped bool, attislocal bool=t, "
     "attinhcount int4, attcollation oid, attacl text[], attoptions text[], "
     "attfdwoptions text[], attmissingval text[]",
     FillAttributes},
    {kPgAttrdefOid, "pg_attrdef", "oid oid, adrelid oid, adnum int2, adbin text", FillDefaults},
    {2610, "pg_index",
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, "
     "indnullsnotdistinct bool, indisprimary bool, indisexclusion bool, indimmediate bool=t, "
     "indisclustered bool, indisvalid bool=t, indcheckxmin bool, indisready bool=t, "
     "indislive bool=t, indisreplident bool, indkey int2vector, indcollation oidvector, "
     "indclass oidvector, indoption int2vector, indexprs text, indpred text",
     FillIndexes},
    {kPgConstraintOid, "pg_constraint",
     "oid oid, conname name, connamespace oid, contype char, condeferrable bool, "
     "condeferred bool, convalidated bool=t, conrelid oid, contypid oid, conindid oid, "
     "conparentid oid, confrelid oid, confupdtype char, confdeltype char, confmatchtype char, "
     "conislocal bool=t, coninhcount int4, connoinherit bool, conkey int2[], confkey int2[], "
     "conpfeqop oid[], conppeqop oid[], conffeqop oid[], confdelsetcols int2[], "
     "conexclop oid[], conbin text",
     FillConstraints},
    {2224, "pg_sequence",
     "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, "
     "seqcache int8, seqcycle bool",
     FillSequences},
    {2608, "pg_depend",
     "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, "
     "deptype char",
     FillDependencies},
};

}  // namespace

std::span<const TableDefinition> RelationTables() { return kTables; }

}  // namespace colonnade::sql::pg_catalog
