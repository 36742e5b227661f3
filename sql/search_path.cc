#include "sql/search_path.h"

#include <algorithm>

#include "catalog/privileges.h"
#include "sql/temporary.h"

namespace colonnade::sql {
namespace {

const std::string& Expand(const std::string& listed, const Session& session) {
  return listed == "$user" ? session.user : listed;
}

const catalog::Object* SchemaNamed(std::string_view name, const Session& session,
                                   const catalog::Catalog& catalog) {
  const catalog::Object* database = catalog.Find(catalog::kRoot, session.database);
  return database == nullptr ? nullptr : catalog.Find(database->id, name);
}

}  // namespace

std::vector<std::string_view> SearchPath(const Session& session, bool implicit) {
  const bool has_temporary = !session.temp_schema.empty();
  std::vector<std::string_view> schemas;
  if (implicit && has_temporary && std::ranges::count(session.search_path, kTemporarySchema) == 0)
    schemas.emplace_back(session.temp_schema);
  for (const std::string& schema : session.search_path) {
    if (!schema.starts_with(kTemporarySchema)) {
      schemas.emplace_back(Expand(schema, session));
    } else if (has_temporary && schema == kTemporarySchema) {
      schemas.emplace_back(session.temp_schema);
    }
  }
  return schemas;
}

bool IsClosedSchema(std::string_view schema, const Session& session,
                    const catalog::Catalog& catalog) {
  const catalog::Role* role = FindRole(catalog.access, session.user);
  if (role == nullptr || role->superuser || schema == session.temp_schema) return false;
  const catalog::Object* found = SchemaNamed(schema, session, catalog);
  return found != nullptr &&
         (PrivilegesOf(catalog, role->id, *found) & catalog::privilege::kUsage) == 0;
}

bool IsNewTemporary(std::string_view schema, const Session& session,
                    const catalog::Catalog& catalog) {
  if (!schema.empty()) return schema == kTemporarySchema;
  for (const std::string& listed : session.search_path) {
    if (listed == kTemporarySchema) return true;
    const std::string& name = Expand(listed, session);
    if (SchemaNamed(name, session, catalog) != nullptr && !IsClosedSchema(name, session, catalog))
      break;
  }
  return false;
}

}  // namespace colonnade::sql
