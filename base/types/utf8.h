#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"

namespace colonnade {

// Whether the bytes may be a text value: well-formed UTF-8 without a zero byte.
bool IsValidUtf8(std::string_view bytes);
// The same, with PostgreSQL's error 22021.
Status ValidateUtf8(std::string_view bytes);

// These take valid text.
inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }
inline size_t CharacterBytes(char first_byte) {
  const auto byte = static_cast<unsigned char>(first_byte);
  return byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}
size_t CountCharacters(std::string_view text);
// The bytes that the first `characters` take, or all of them if the text is shorter.
size_t PrefixBytes(std::string_view text, size_t characters);
char32_t FirstCodePoint(std::string_view text);
void AppendCodePoint(char32_t code_point, std::string& out);

}  // namespace colonnade
