#pragma once

#include <string_view>
#include <vector>

#include "base/types/utf8.h"

namespace colonnade::sql {

// Takes the first character of a text that is not empty.
inline std::string_view ConsumeCharacter(std::string_view& text) {
  const std::string_view character = text.substr(0, CharacterBytes(text[0]));
  text.remove_prefix(character.size());
  return character;
}

// An empty delimiter leaves the text whole.
std::vector<std::string_view> Split(std::string_view text, std::string_view delimiter);

}  // namespace colonnade::sql
