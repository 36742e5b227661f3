#pragma once

#include <string_view>

#include "sql/session.h"

// A session's temporary relations are ordinary ones in a schema of its own, Session::temp_schema.
namespace colonnade::sql {

namespace ast {
struct Statement;
}

// What a session calls that schema. Its real name begins with this too.
inline constexpr std::string_view kTemporarySchema = "pg_temp";

// Whether a new relation is temporary, given the schema that its name has, if any.
inline bool IsNewTemporary(std::string_view schema, const Session& session) {
  if (schema.empty() && !session.search_path.empty()) schema = session.search_path[0];
  return schema == kTemporarySchema;
}

// The schema must exist before such a statement is bound.
bool CreatesTemporary(const ast::Statement& parsed, const Session& session);

}  // namespace colonnade::sql
