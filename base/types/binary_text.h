#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/physical.h"

// The text forms of bytea and uuid.
namespace colonnade {

void AppendHex(std::string_view bytes, std::string& out);
Result<std::string> DecodeHex(std::string_view text);
// With \\ for a backslash and \ooo for any byte.
Result<std::string> DecodeEscaped(std::string_view text);
Result<std::string> ParseBytea(std::string_view text);

// A uuid is its 128 bits with the first one flipped, so that it sorts as a signed integer.
constexpr Int128 UuidFromBits(UInt128 bits) {
  return static_cast<Int128>(bits ^ UInt128{1} << 127);
}
std::optional<Int128> ParseUuid(std::string_view text);
void AppendUuid(Int128 uuid, std::string& out);

}  // namespace colonnade
