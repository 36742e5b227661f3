#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Character classes of the C locale.
namespace colonnade {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool IsAlphanumeric(char c) { return IsDigit(c) || IsLetter(c); }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char ToLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 0x20) : c; }
constexpr char ToUpper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 0x20) : c; }
// -1 if it is no hexadecimal digit.
constexpr int HexValue(char c) {
  if (IsDigit(c)) return c - '0';
  return ToLower(c) >= 'a' && ToLower(c) <= 'f' ? ToLower(c) - 'a' + 10 : -1;
}

inline std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = ToLower(c);
  return lowered;
}
inline bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, ToLower, ToLower);
}
constexpr std::string_view TrimSpace(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}
// Without the blanks that pad a char(n).
constexpr std::string_view TrimPadding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// These remove from the front of `text` what they match.
constexpr bool Consume(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}
template <typename Predicate>
constexpr std::string_view ConsumeWhile(std::string_view& text, Predicate matches) {
  size_t size = 0;
  while (size < text.size() && matches(text[size])) ++size;
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}
// An optional + or -. True for the latter.
constexpr bool ConsumeSign(std::string_view& text) {
  return !Consume(text, '+') && Consume(text, '-');
}

// The value of some digits, or INT_MAX if it is larger.
constexpr int DigitsValue(std::string_view digits) {
  long long value = 0;
  for (const char digit : digits) value = std::min(value * 10 + (digit - '0'), 0x7FFFFFFFLL);
  return static_cast<int>(value);
}

}  // namespace colonnade
