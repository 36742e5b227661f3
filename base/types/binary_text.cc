#include "base/types/binary_text.h"

#include "base/types/ascii.h"

namespace colonnade {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

bool IsOctal(char c) { return c >= '0' && c <= '7'; }

}  // namespace

void AppendHex(std::string_view bytes, std::string& out) {
  for (const char byte : bytes) {
    out += kHexDigits[byte >> 4 & 15];
    out += kHexDigits[byte & 15];
  }
}

Result<std::string> DecodeHex(std::string_view text) {
  std::string bytes;
  for (ConsumeWhile(text, IsSpace); !text.empty(); ConsumeWhile(text, IsSpace)) {
    if (text.size() < 2 || HexValue(text[0]) < 0 || HexValue(text[1]) < 0) {
      return Error(sqlstate::kInvalidParameterValue,
                   "invalid hexadecimal data: expected pairs of digits");
    }
    bytes += static_cast<char>(HexValue(text[0]) << 4 | HexValue(text[1]));
    text.remove_prefix(2);
  }
  return bytes;
}

Result<std::string> DecodeEscaped(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    if (!Consume(text, '\\') || text.starts_with('\\')) {
      bytes += text[0];
      text.remove_prefix(1);
    } else if (text.size() >= 3 && text[0] <= '3' &&
               std::ranges::all_of(text.substr(0, 3), IsOctal)) {
      bytes += static_cast<char>((text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0'));
      text.remove_prefix(3);
    } else {
      return Error(sqlstate::kInvalidTextRepresentation, "invalid input syntax for type bytea");
    }
  }
  return bytes;
}

Result<std::string> ParseBytea(std::string_view text) {
  return text.starts_with("\\x") ? DecodeHex(text.substr(2)) : DecodeEscaped(text);
}

std::optional<Int128> ParseUuid(std::string_view text) {
  const bool braced = Consume(text, '{');
  UInt128 bits = 0;
  for (int digit = 0; digit < 32; ++digit) {
    if (digit > 0 && digit % 4 == 0) Consume(text, '-');
    if (text.empty() || HexValue(text[0]) < 0) return std::nullopt;
    bits = bits << 4 | HexValue(text[0]);
    text.remove_prefix(1);
  }
  if (text != (braced ? "}" : "")) return std::nullopt;
  return UuidFromBits(bits);
}

void AppendUuid(Int128 uuid, std::string& out) {
  const auto bits = static_cast<UInt128>(UuidFromBits(uuid));
  for (int digit = 0; digit < 32; ++digit) {
    if (digit >= 8 && digit <= 20 && digit % 4 == 0) out += '-';
    out += kHexDigits[bits >> (124 - 4 * digit) & 15];
  }
}

}  // namespace colonnade
