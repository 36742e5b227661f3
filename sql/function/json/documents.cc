#include "sql/function/json/documents.h"

#include "base/types/text_input.h"

namespace colonnade::sql {

std::optional<int32_t> ParseIndex(std::string_view step) {
  int64_t index = 0;
  if (!TryParseInteger(step, index) || index != static_cast<int32_t>(index)) return std::nullopt;
  return static_cast<int32_t>(index);
}

std::optional<size_t> FindMember(JsonKind kind, const JsonMembers& members, std::string_view step) {
  if (kind == JsonKind::kObject) {
    for (size_t i = members.size(); i-- > 0;) {
      if (members[i].key == step) return i;
    }
  } else if (const std::optional<int32_t> index = ParseIndex(step)) {
    const size_t place = *index < 0 ? members.size() + *index : *index;
    if (place < members.size()) return place;
  }
  return std::nullopt;
}

std::string JoinMembers(JsonKind kind, std::span<const JsonView::Member> members) {
  std::string text(1, kind == JsonKind::kObject ? '{' : '[');
  for (const JsonView::Member& member : members) {
    if (&member != members.data()) text += ',';
    if (kind == JsonKind::kObject) {
      AppendJsonString(member.key, text);
      text += ':';
    }
    text += member.value.text();
  }
  return text += kind == JsonKind::kObject ? '}' : ']';
}

Result<std::string> AsDocument(Type type, std::string text) {
  if (type.id == TypeId::kJsonb) return ToJsonb(text);
  TRY(ValidateJson(text));
  return text;
}

}  // namespace colonnade::sql
