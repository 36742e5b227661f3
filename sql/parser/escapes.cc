#include "sql/parser/escapes.h"

#include <charconv>
#include <cstdint>
#include <optional>

#include "base/types/utf8.h"

namespace colonnade::sql {
namespace {

// Takes a number of `least` to `most` digits off the front.
std::optional<uint32_t> TakeDigits(std::string_view& rest, int base, size_t least, size_t most) {
  const std::string_view digits = rest.substr(0, most);
  uint32_t number = 0;
  const size_t count =
      std::from_chars(digits.begin(), digits.end(), number, base).ptr - digits.begin();
  if (count < least) return std::nullopt;
  rest.remove_prefix(count);
  return number;
}

// Collects text, joining the halves of UTF-16 surrogate pairs.
class TextBuilder {
 public:
  Status AddByte(char byte) {
    if (first_half_ != 0) return BrokenPair();
    text_ += byte;
    return Ok();
  }

  Status AddCodePoint(uint32_t code) {
    const bool is_second_half = code >= 0xDC00 && code <= 0xDFFF;
    if (is_second_half != (first_half_ != 0)) return BrokenPair();
    if (code == 0 || code > 0x10FFFF) {
      return Error(sqlstate::kSyntaxError, "invalid Unicode escape value");
    }
    if (code >= 0xD800 && code <= 0xDBFF) {
      first_half_ = code;
      return Ok();
    }
    if (is_second_half) code = 0x10000 + ((first_half_ & 0x3FF) << 10) + (code & 0x3FF);
    first_half_ = 0;
    AppendCodePoint(code, text_);
    return Ok();
  }

  Result<std::string> Finish() {
    if (first_half_ != 0) return BrokenPair();
    TRY(ValidateUtf8(text_));
    return std::move(text_);
  }

 private:
  static Error BrokenPair() {
    return Error(sqlstate::kSyntaxError, "invalid Unicode surrogate pair");
  }

  std::string text_;
  uint32_t first_half_ = 0;
};

char Take(std::string_view& rest) {
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

Status AddBackslashEscape(std::string_view& rest, TextBuilder& text) {
  if (const auto byte = TakeDigits(rest, 8, 1, 3)) return text.AddByte(static_cast<char>(*byte));
  const char letter = Take(rest);
  if (letter == 'x')
    return text.AddByte(static_cast<char>(TakeDigits(rest, 16, 1, 2).value_or('x')));
  if (letter == 'u' || letter == 'U') {
    const size_t digits = letter == 'u' ? 4 : 8;
    if (const auto code = TakeDigits(rest, 16, digits, digits)) return text.AddCodePoint(*code);
    return Error(sqlstate::kInvalidEscapeSequence, "invalid Unicode escape")
        .WithHint("Unicode escapes must be \\uXXXX or \\UXXXXXXXX");
  }
  const size_t control = std::string_view("bfnrt").find(letter);
  return text.AddByte(control == std::string_view::npos ? letter : "\b\f\n\r\t"[control]);
}

}  // namespace

Result<std::string> ResolveBackslashEscapes(std::string_view body) {
  TextBuilder text;
  while (!body.empty()) {
    const char c = Take(body);
    TRY(c == '\\' && !body.empty() ? AddBackslashEscape(body, text) : text.AddByte(c));
  }
  return text.Finish();
}

Result<std::string> ResolveUnicodeEscapes(std::string_view body, char escape) {
  TextBuilder text;
  while (!body.empty()) {
    const char c = Take(body);
    if (c != escape || body.starts_with(escape)) {
      TRY(text.AddByte(c == escape ? Take(body) : c));
      continue;
    }
    const size_t digits = body.starts_with('+') ? 6 : 4;
    if (digits == 6) Take(body);
    const auto code = TakeDigits(body, 16, digits, digits);
    if (!code) {
      return Error(sqlstate::kSyntaxError, "invalid Unicode escape")
          .WithHint("Unicode escapes must be \\XXXX or \\+XXXXXX");
    }
    TRY(text.AddCodePoint(*code));
  }
  return text.Finish();
}

}  // namespace colonnade::sql
