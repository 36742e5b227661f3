#pragma once

#include <string_view>

// A session's temporary relations are ordinary ones in a schema of its own, Session::temp_schema.
namespace colonnade::sql {

namespace ast {
struct Statement;
}

// What a session calls that schema. Its real name begins with this too.
inline constexpr std::string_view kTemporarySchema = "pg_temp";

// The schema must exist before such a statement is bound.
bool CreatesTemporary(const ast::Statement& parsed);

}  // namespace colonnade::sql
