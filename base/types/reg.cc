#include "base/types/reg.h"

#include <fmt/format.h>

#include <charconv>

namespace colonnade {
namespace {

constexpr size_t kOidDigits = 8;

}  // namespace

std::string MakeReg(uint32_t oid, std::string_view name) {
  if (!name.empty()) return fmt::format("{:08x}{}", oid, name);
  return fmt::format("{:08x}{}", oid, oid == 0 ? "-" : std::to_string(oid));
}

uint32_t RegOid(std::string_view bytes) {
  uint32_t oid = 0;
  const std::string_view digits = bytes.substr(0, kOidDigits);
  std::from_chars(digits.begin(), digits.end(), oid, 16);
  return oid;
}

std::string_view RegName(std::string_view bytes) { return bytes.substr(kOidDigits); }

}  // namespace colonnade
