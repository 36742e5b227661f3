#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/binder/ddl/edits.h"
#include "sql/binder/expr_builder.h"

// The catalog keeps defaults and checks as text, which must go on meaning the same when what
// it names changes.
namespace colonnade::sql {

// Gives each sequence that the text names the name that `rename` has for it.
Result<std::string> RespellSequences(
    std::string_view sql, const std::function<Result<std::string>(std::string_view)>& rename);

// Writes out the schema of each sequence that a call such as nextval('s') names, and adds its id to
// `named`.
Result<std::string> QualifySequences(std::string_view sql, const BindContext& context,
                                     std::vector<ObjectId>* named = nullptr);

// Writes out the dates and times that binding the text has read, as 'now' or a string without a
// time zone would mean something else later or to another session.
Result<std::string> SettleTimes(std::string_view sql, const LiteralReadings& readings,
                                const Session& session);

// A check's text without the table's name before its columns, and with one of them renamed.
Result<std::string> RespellCheck(std::string_view sql, std::string_view column = {},
                                 std::string_view new_name = {});
Result<bool> CheckUses(const catalog::CheckConstraint& check, std::string_view column);

// A permanent table would outlive a temporary sequence or table that it names.
Status CheckNamesNothingTemporary(const catalog::Table& table, const catalog::Catalog& catalog);

// Each of the rest is called after a change, with the catalog from before it.

// Of relations and schemas. It mends views too.
Status FollowRenames(const catalog::Catalog& before, Edits& edits);
// Removes the foreign keys and defaults that name dropped objects, or fails without `cascade`.
Status FollowDrops(const catalog::Catalog& before, bool cascade, Edits& edits);

// The text as it must be now that some sequences have other names.
Result<std::string> FollowSequences(std::string_view sql, const catalog::Catalog& before,
                                    const Edits& edits);

Error DependencyError(std::string_view dropped, std::string_view dependant);

}  // namespace colonnade::sql
