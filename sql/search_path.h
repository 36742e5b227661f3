#pragma once

#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "sql/session.h"

namespace colonnade::sql {

// The schemas of the setting, with "$user" and pg_temp spelt out. They need not exist. With
// `implicit`, the session's temporary schema comes first unless the setting places it.
std::vector<std::string_view> SearchPath(const Session& session, bool implicit);

// Whether the schema exists and the session's role lacks USAGE on it.
bool IsClosedSchema(std::string_view schema, const Session& session,
                    const catalog::Catalog& catalog);

// Whether a new relation is temporary, given the schema that its name has, if any.
bool IsNewTemporary(std::string_view schema, const Session& session,
                    const catalog::Catalog& catalog);

}  // namespace colonnade::sql
