#include "sql/pg_catalog/directory.h"

#include <algorithm>

#include "base/checksum.h"
#include "catalog/privileges.h"
#include "sql/parser/keywords.h"
#include "sql/pg_catalog/oids.h"
#include "sql/pg_catalog/relations.h"
#include "sql/search_path.h"

namespace colonnade::sql::pg_catalog {
namespace {

using catalog::Object;
using catalog::ObjectKind;

bool IsRelation(const Object& object) {
  return object.kind == ObjectKind::kTable || object.kind == ObjectKind::kView ||
         object.kind == ObjectKind::kSequence;
}

std::vector<Member> MembersOf(const catalog::Table& table) {
  using Kind = catalog::Key::Kind;
  std::vector<Member> members;
  for (const catalog::Key& key : table.keys) {
    const char type = key.kind == Kind::kPrimary ? 'p' : key.kind == Kind::kUnique ? 'u' : '\0';
    members.push_back({&table, key.name, key.comment, key.columns, type, true});
  }
  for (const catalog::Index& index : table.indexes)
    members.push_back({&table, index.name, index.comment, index.columns});
  for (const catalog::CheckConstraint& check : table.checks) {
    members.push_back({&table, check.name, check.comment, {}, 'c', false, &check});
  }
  for (const catalog::ForeignKey& key : table.foreign_keys) {
    members.push_back({&table, key.name, key.comment, key.columns, 'f', false, nullptr, &key});
  }
  return members;
}

}  // namespace

Result<Directory> Directory::Of(const Session& session, const SystemTables* system_tables) {
  if (session.catalog == nullptr)
    return Error(sqlstate::kFeatureNotSupported, "the catalog cannot be read here");
  const Object* database = session.catalog->Find(catalog::kRoot, session.database);
  if (database != nullptr) return Directory(session, system_tables, database->id);
  return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", session.database);
}

catalog::RoleId Directory::role() const {
  const catalog::Role* role = catalog::FindRole(catalog().access, session_->user);
  return role == nullptr ? catalog::kPublic : role->id;
}

std::vector<const Object*> Directory::Schemas() const { return catalog().Children(database_); }

std::vector<const Object*> Directory::Relations() const {
  std::vector<const Object*> relations;
  for (const Object* schema : Schemas()) {
    for (const Object* object : catalog().Children(schema->id)) {
      if (IsRelation(*object)) relations.push_back(object);
    }
  }
  return relations;
}

// The catalog gives members no ids. A hash of the name keeps an OID alike from query to query.
const std::map<uint32_t, Member>& Directory::members() const {
  if (members_) return *members_;
  members_.emplace();
  for (const Object* relation : Relations()) {
    const catalog::Table* table = catalog().FindTable(relation->id);
    if (table == nullptr) continue;
    for (Member& member : MembersOf(*table)) {
      uint32_t oid = kFirstMemberOid +
                     Crc32c(fmt::format("{} {}", Raw(table->id), member.name)) % kFirstMemberOid;
      while (members_->contains(oid)) ++oid;
      if (member.is_index()) indexes_[{relation->parent, member.name}] = oid;
      members_->emplace(oid, std::move(member));
    }
  }
  return *members_;
}

std::vector<ResultColumn> Directory::ColumnsOfView(std::string_view sql) const {
  const auto parsed = Parse(sql);
  if (!parsed.ok() || system_tables_ == nullptr) return {};
  Result<Statement> bound = Bind(*parsed->front(), {catalog(), *session_, *system_tables_});
  return bound.ok() ? std::move(bound->columns) : std::vector<ResultColumn>();
}

const Object* Directory::FindObject(int64_t oid) const {
  if (oid <= kFirstObjectOid) return nullptr;
  const Object* object = catalog().objects.Find(static_cast<ObjectId>(oid - kFirstObjectOid));
  if (object == nullptr || object->kind == ObjectKind::kDatabase) return object;
  return catalog::DatabaseOf(catalog(), *object) == database_ ? object : nullptr;
}

const Member* Directory::FindMember(int64_t oid) const {
  if (oid < kFirstMemberOid) return nullptr;
  const auto found = members().find(oid);
  return found == members().end() ? nullptr : &found->second;
}

std::optional<std::string_view> Directory::NameOfSchema(int64_t oid) const {
  if (oid == kCatalogSchemaOid) return kSchema;
  if (oid == kInformationSchemaOid) return kInformationSchema;
  const Object* schema = FindObject(oid);
  if (schema == nullptr || schema->kind != ObjectKind::kSchema) return std::nullopt;
  return schema->name;
}

std::optional<RelationName> Directory::NameOfRelation(int64_t oid) const {
  if (const Object* object = FindObject(oid); object != nullptr && IsRelation(*object)) {
    return RelationName{catalog().objects.at(object->parent).name, object->name};
  }
  if (const Member* member = FindMember(oid); member != nullptr && member->is_index()) {
    return RelationName{catalog().objects.at(member->table->schema).name, member->name};
  }
  for (const Relation& relation : AllRelations()) {
    if (relation.oid == oid) return RelationName{relation.schema, relation.name};
  }
  return std::nullopt;
}

std::optional<uint32_t> Directory::FindSchema(std::string_view name) const {
  if (name == kSchema) return kCatalogSchemaOid;
  if (name == kInformationSchema) return kInformationSchemaOid;
  const Object* schema = catalog().Find(database_, name);
  return schema == nullptr ? std::nullopt : std::optional(ObjectOid(schema->id));
}

std::optional<uint32_t> Directory::FindRelation(RelationName name) const {
  if (name.schema.empty()) {
    for (const std::string& schema : SearchPath(true)) {
      if (const std::optional<uint32_t> oid = FindRelation({schema, name.name})) return oid;
    }
    return std::nullopt;
  }
  if (const Relation* relation = pg_catalog::FindRelation(name.schema, name.name))
    return relation->oid;
  const Object* schema = catalog().Find(database_, name.schema);
  if (schema == nullptr) return std::nullopt;
  if (const Object* object = catalog().Find(schema->id, name.name)) return ObjectOid(object->id);
  members();
  const auto index = indexes_.find({schema->id, name.name});
  return index == indexes_.end() ? std::nullopt : std::optional(index->second);
}

std::vector<std::string> Directory::SearchPath(bool implicit) const {
  std::vector<std::string> path;
  for (const std::string_view schema : sql::SearchPath(*session_, implicit)) {
    if (FindSchema(schema) && !IsClosedSchema(schema, *session_, catalog()) &&
        std::ranges::count(path, schema) == 0) {
      path.emplace_back(schema);
    }
  }
  if (implicit && std::ranges::count(path, kSchema) == 0) {
    const bool follows_temporary = !path.empty() && path[0] == session_->temp_schema;
    path.emplace(path.begin() + (follows_temporary ? 1 : 0), kSchema);
  }
  return path;
}

std::string Directory::Spell(int64_t relation, bool qualified) const {
  const std::optional<RelationName> name = NameOfRelation(relation);
  if (!name) return "";
  if (!qualified && FindRelation({.name = name->name}) == relation) return QuoteName(name->name);
  return QuoteName(name->schema) + "." + QuoteName(name->name);
}

std::vector<int64_t> ColumnNumbers(const catalog::Table& table,
                                   const std::vector<ColumnId>& columns) {
  std::vector<int64_t> numbers;
  for (const ColumnId column : columns) {
    if (const std::optional<size_t> place = table.FindColumn(column))
      numbers.push_back(static_cast<int64_t>(*place) + 1);
  }
  return numbers;
}

int64_t StoredBytes(const catalog::Catalog& catalog, const Object& object) {
  int64_t bytes = 0;
  for (const Object* child : catalog.Children(object.id)) bytes += StoredBytes(catalog, *child);
  if (const catalog::Table* table = catalog.FindTable(object.id)) {
    for (const TabletId tablet : table->tablets())
      bytes += static_cast<int64_t>(catalog.FindTablet(tablet)->bytes);
  }
  return bytes;
}

}  // namespace colonnade::sql::pg_catalog
