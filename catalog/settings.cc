#include "catalog/settings.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>

namespace colonnade::catalog {
namespace {

struct Unit {
  std::string_view name;
  uint64_t factor;
};

struct Notation {
  std::span<const Unit> units;
  std::string_view hint;
};

Notation NotationOf(SettingKind kind) {
  static constexpr Unit kCount[] = {{"", 1}};
  static constexpr Unit kBytes[] = {
      {"", 1},          {"B", 1},        {"kB", 1 << 10},  {"KiB", 1 << 10},   {"MB", 1 << 20},
      {"MiB", 1 << 20}, {"GB", 1 << 30}, {"GiB", 1 << 30}, {"TB", 1ULL << 40}, {"TiB", 1ULL << 40}};
  static constexpr Unit kDuration[] = {
      {"ms", 1}, {"s", 1000}, {"min", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}};
  switch (kind) {
    case SettingKind::kCount:
      return {kCount, "write a whole number"};
    case SettingKind::kBytes:
      return {kBytes, "write a whole number of B, KiB, MiB, GiB or TiB"};
    case SettingKind::kDuration:
      return {kDuration, "write a whole number of ms, s, min, h or d"};
    case SettingKind::kUrl:
      return {{}, "write http://host:port/path, or an empty string"};
  }
  UNREACHABLE();
}

bool IsUrl(std::string_view text) {
  constexpr std::string_view kScheme = "http://";
  constexpr size_t kLongest = 2048;
  if (!text.starts_with(kScheme) || text.size() > kLongest ||
      !std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~' && c != '@'; })) {
    return false;
  }
  text.remove_prefix(kScheme.size());
  const std::string_view server = text.substr(0, text.find('/'));
  const size_t colon = server.ends_with(']') ? std::string_view::npos : server.rfind(':');
  if (colon == std::string_view::npos) return !server.empty();
  uint16_t port = 0;
  const char* const end = std::from_chars(server.begin() + colon + 1, server.end(), port).ptr;
  return colon > 0 && port != 0 && end == server.end();
}

std::optional<uint64_t> ParseQuantity(SettingKind kind, std::string_view text) {
  if (kind == SettingKind::kUrl)
    return text.empty() || IsUrl(text) ? std::optional(0) : std::nullopt;
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.begin());
  while (text.starts_with(' ')) text.remove_prefix(1);
  for (const Unit& unit : NotationOf(kind).units) {
    if (text == unit.name && !__builtin_mul_overflow(number, unit.factor, &number)) return number;
  }
  return std::nullopt;
}

}  // namespace

Result<const Setting*> FindSetting(std::string_view name) {
  for (const Setting* setting : setting::kAll) {
    if (setting->name == name) return setting;
  }
  return Error(sqlstate::kUndefinedObject, "unrecognized configuration parameter \"{}\"", name)
      .WithHint("system.settings lists the cluster's settings");
}

Result<uint64_t> ParseSetting(const Setting& setting, std::string_view text) {
  const std::optional<uint64_t> number = ParseQuantity(setting.kind, text);
  if (!number) {
    return Error(sqlstate::kInvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"",
                 setting.name, text)
        .WithHint(std::string(NotationOf(setting.kind).hint));
  }
  if (number < ParseQuantity(setting.kind, setting.least) ||
      number > ParseQuantity(setting.kind, setting.most)) {
    return Error(sqlstate::kInvalidParameterValue,
                 "{} is outside the valid range for parameter \"{}\" ({} .. {})", text,
                 setting.name, setting.least, setting.most);
  }
  return *number;
}

std::string_view SettingText(const Catalog& catalog, const Setting& setting) {
  const std::string* changed = catalog.settings.Find(std::string(setting.name));
  return changed != nullptr ? *changed : setting.default_value;
}

uint64_t SettingNumber(const Catalog& catalog, const Setting& setting) {
  if (const auto number = ParseQuantity(setting.kind, SettingText(catalog, setting)))
    return *number;
  return *ParseSetting(setting, setting.default_value);
}

std::chrono::milliseconds SettingDuration(const Catalog& catalog, const Setting& setting) {
  CHECK(setting.kind == SettingKind::kDuration);
  return std::chrono::milliseconds(SettingNumber(catalog, setting));
}

}  // namespace colonnade::catalog
