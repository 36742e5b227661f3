#pragma once

#include <string_view>

#include "catalog/catalog.h"
#include "sql/session.h"

// A session's temporary relations are ordinary ones in a schema of its own, Session::temp_schema.
namespace colonnade::sql {

namespace ast {
struct Statement;
}

// What a session calls that schema. Its real name begins with this too.
inline constexpr std::string_view kTemporarySchema = "pg_temp";

inline bool IsTemporarySchema(ObjectId schema, const catalog::Catalog& catalog) {
  const catalog::Object* found = catalog.objects.Find(schema);
  return found != nullptr && found->name.starts_with(kTemporarySchema);
}

// The schema must exist before such a statement is bound.
bool CreatesTemporary(const ast::Statement& parsed, const Session& session,
                      const catalog::Catalog& catalog);

}  // namespace colonnade::sql
