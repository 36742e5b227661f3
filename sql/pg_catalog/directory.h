#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/session.h"
#include "sql/statement.h"

namespace colonnade::sql::pg_catalog {

// An index or a constraint. A primary or unique key is both, under one OID.
struct Member {
  bool is_index() const { return constraint_type == 0 || is_unique; }

  const catalog::Table* table = nullptr;
  std::string_view name;
  std::string_view comment;
  std::vector<ColumnId> columns;
  char constraint_type = 0;  // As in pg_constraint, or zero.
  bool is_unique = false;
  const catalog::CheckConstraint* check = nullptr;
  const catalog::ForeignKey* foreign_key = nullptr;
};

struct RelationName {
  std::string_view schema;
  std::string_view name;
};

// A session's database by OID and by name. It is cheap to make, and serves one thread.
class Directory {
 public:
  // The system tables are needed only to learn the columns of views.
  static Result<Directory> Of(const Session& session, const SystemTables* system_tables = nullptr);

  const Session& session() const { return *session_; }
  const catalog::Catalog& catalog() const { return *session_->catalog; }
  catalog::RoleId role() const;

  std::vector<const catalog::Object*> Schemas() const;
  std::vector<const catalog::Object*> Relations() const;  // Tables, views and sequences.
  const std::map<uint32_t, Member>& members() const;
  // None if it no longer binds.
  std::vector<ResultColumn> ColumnsOfView(std::string_view sql) const;

  // Each is null or empty if there is no such thing. An object is a database or lies in this one.
  const catalog::Object* FindObject(int64_t oid) const;
  const Member* FindMember(int64_t oid) const;
  std::optional<std::string_view> NameOfSchema(int64_t oid) const;
  std::optional<RelationName> NameOfRelation(int64_t oid) const;
  std::optional<uint32_t> FindSchema(std::string_view name) const;
  std::optional<uint32_t> FindRelation(RelationName name) const;  // Without a schema, on the path.

  // The schemas of the search path that exist, and if `implicit` also pg_catalog.
  std::vector<std::string> SearchPath(bool implicit) const;
  // As SQL would write it: with its schema if `qualified`, or if the path would not lead to it.
  std::string Spell(int64_t relation, bool qualified = false) const;

 private:
  Directory(const Session& session, const SystemTables* system_tables, ObjectId database)
      : session_(&session), system_tables_(system_tables), database_(database) {}

  const Session* session_;
  const SystemTables* system_tables_;
  ObjectId database_;
  mutable std::optional<std::map<uint32_t, Member>> members_;
  mutable std::map<std::pair<ObjectId, std::string_view>, uint32_t>
      indexes_;  // By schema and name.
};

// The positions of the columns in the table, from 1.
std::vector<int64_t> ColumnNumbers(const catalog::Table& table,
                                   const std::vector<ColumnId>& columns);
// The size of one replica of each tablet.
int64_t StoredBytes(const catalog::Catalog& catalog, const catalog::Object& object);

}  // namespace colonnade::sql::pg_catalog
