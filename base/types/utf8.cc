#include "base/types/utf8.h"

#include <cstdint>
#include <cstring>

namespace colonnade {
namespace {

// The size of the character at the start of `bytes`, or 0 if it is malformed or zero.
size_t ValidCharacterBytes(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  if (first < 0x80) return first == 0 ? 0 : 1;
  const size_t size = CharacterBytes(bytes[0]);
  if (first < 0xC2 || first > 0xF4 || size > bytes.size()) return 0;
  for (size_t i = 1; i < size; ++i) {
    if (!IsContinuationByte(bytes[i])) return 0;
  }
  constexpr char32_t kLeastOfSize[] = {0, 0, 0x80, 0x800, 0x10000};
  const char32_t point = FirstCodePoint(bytes);
  const bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  return point < kLeastOfSize[size] || point > 0x10FFFF || surrogate ? 0 : size;
}

size_t ValidPrefixBytes(std::string_view bytes) {
  size_t at = 0;
  while (at < bytes.size()) {
    if (uint64_t word = 0; at + sizeof word <= bytes.size()) {
      std::memcpy(&word, bytes.data() + at, sizeof word);
      // Subtracting one sets the top bit of a zero byte.
      if (((word | (word - 0x0101010101010101)) & 0x8080808080808080) == 0) {
        at += sizeof word;
        continue;
      }
    }
    const size_t size = ValidCharacterBytes(bytes.substr(at));
    if (size == 0) break;
    at += size;
  }
  return at;
}

}  // namespace

bool IsValidUtf8(std::string_view bytes) { return ValidPrefixBytes(bytes) == bytes.size(); }

Status ValidateUtf8(std::string_view bytes) {
  const size_t valid = ValidPrefixBytes(bytes);
  if (valid == bytes.size()) return Ok();
  std::string shown;
  for (const char byte : bytes.substr(valid, CharacterBytes(bytes[valid]))) {
    shown += fmt::format(" 0x{:02x}", static_cast<unsigned char>(byte));
  }
  return Error(sqlstate::kInvalidByteSequence, "invalid byte sequence for encoding \"UTF8\":{}",
               shown);
}

size_t CountCharacters(std::string_view text) {
  size_t count = 0;
  for (const char byte : text) count += !IsContinuationByte(byte);
  return count;
}

size_t PrefixBytes(std::string_view text, size_t characters) {
  if (characters >= text.size()) return text.size();
  size_t at = 0;
  for (; characters > 0 && at < text.size(); --characters) at += CharacterBytes(text[at]);
  return std::min(at, text.size());
}

char32_t FirstCodePoint(std::string_view text) {
  const size_t size = std::min(CharacterBytes(text[0]), text.size());
  char32_t point = static_cast<unsigned char>(text[0]);
  if (size > 1) point &= 0x7F >> size;
  for (size_t i = 1; i < size; ++i) point = point << 6 | (text[i] & 0x3F);
  return point;
}

void AppendCodePoint(char32_t code_point, std::string& out) {
  const int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  constexpr unsigned char kLeadBits[] = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeadBits[following] | code_point >> (6 * following));
  for (int i = following - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3F));
  }
}

}  // namespace colonnade
