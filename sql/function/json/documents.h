#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/types/json.h"
#include "sql/function/function.h"

// What the JSON functions share. They work on text, and the same kernel serves json and jsonb.
namespace colonnade::sql {

using JsonKind = JsonView::Kind;
using JsonMembers = std::vector<JsonView::Member>;

// The place among the members that a step of a path names: a key, or an index that counts from the
// end if negative. Of several equal keys the last counts.
std::optional<size_t> FindMember(JsonKind kind, const JsonMembers& members, std::string_view step);
std::optional<int32_t> ParseIndex(std::string_view step);

// An array or object without any space.
std::string JoinMembers(JsonKind kind, std::span<const JsonView::Member> members);

// JSON that a function has put together, as a value of `type`: checked for depth, and in jsonb's
// form.
Result<std::string> AsDocument(Type type, std::string text);

}  // namespace colonnade::sql
