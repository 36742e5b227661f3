#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/types/utf8.h"

namespace colonnade::sql {

// Takes the first character of a text that is not empty.
inline std::string_view ConsumeCharacter(std::string_view& text) {
  const std::string_view character = text.substr(0, CharacterBytes(text[0]));
  text.remove_prefix(character.size());
  return character;
}

// As text.find(sought), but in linear time however long both are.
size_t FindText(std::string_view text, std::string_view sought);

// Takes what comes before the next delimiter, and leaves no text after the last field. An empty
// delimiter is never found.
std::string_view ConsumeField(std::optional<std::string_view>& text, std::string_view delimiter);

}  // namespace colonnade::sql
