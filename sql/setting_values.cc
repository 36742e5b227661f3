#include "sql/setting_values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/ids.h"
#include "base/types/ascii.h"
#include "base/types/text_input.h"

namespace colonnade::sql {
namespace {

constexpr std::string_view kIsolationNames[] = {"read uncommitted", "read committed",
                                                "repeatable read", "serializable"};

constexpr std::pair<std::string_view, int64_t> kTimeUnits[] = {
    {"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}};

std::optional<std::string> ConsumeName(std::string_view& text) {
  if (!text.starts_with('"')) {
    const std::string_view name =
        ConsumeWhile(text, [](char c) { return c != ',' && !IsSpace(c); });
    return name.empty() ? std::nullopt : std::optional(Lowered(name));
  }
  std::string name;
  while (Consume(text, '"')) {
    name.append(ConsumeWhile(text, [](char c) { return c != '"'; }));
    if (!Consume(text, '"')) return std::nullopt;
    if (text.starts_with('"')) name += '"';
  }
  return name;
}

}  // namespace

std::optional<bool> ParseSwitch(std::string_view text) {
  const Result<Value> value = ParseValue(text, TypeId::kBoolean);
  if (!value.ok()) return std::nullopt;
  return *value == Value::Boolean(true);
}

std::optional<Isolation> ParseIsolation(std::string_view lower_case) {
  const auto* found = std::ranges::find(kIsolationNames, lower_case);
  if (found == std::end(kIsolationNames)) return std::nullopt;
  return static_cast<Isolation>(found - kIsolationNames);
}

std::string_view NameOf(Isolation isolation) { return kIsolationNames[Raw(isolation)]; }

std::optional<int64_t> ParseMilliseconds(std::string_view text) {
  text = TrimSpace(text);
  double number = 0;
  if (!TryParseDouble(ConsumeWhile(text, [](char c) { return IsDigit(c) || c == '.'; }), number))
    return std::nullopt;
  const std::string_view unit = TrimSpace(text);
  const auto* found =
      std::ranges::find_if(kTimeUnits, [&](const auto& one) { return one.first == unit; });
  if (unit == "us") {
    number /= 1000;
  } else if (found != std::end(kTimeUnits)) {
    number *= static_cast<double>(found->second);
  } else if (!unit.empty()) {
    return std::nullopt;
  }
  if (number > INT32_MAX) return std::nullopt;
  return std::llrint(number);
}

std::string FormatMilliseconds(int64_t milliseconds) {
  for (const auto& [unit, size] : kTimeUnits) {
    if (milliseconds != 0 && milliseconds % size == 0)
      return fmt::format("{}{}", milliseconds / size, unit);
  }
  return "0";
}

std::optional<std::vector<std::string>> ParseNameList(std::string_view text) {
  std::vector<std::string> names;
  if (TrimSpace(text).empty()) return names;
  do {
    text = TrimSpace(text);
    std::optional<std::string> name = ConsumeName(text);
    if (!name) return std::nullopt;
    names.push_back(*std::move(name));
    text = TrimSpace(text);
  } while (Consume(text, ','));
  if (!text.empty()) return std::nullopt;
  return names;
}

Error InvalidSetting(std::string_view name, std::string_view value) {
  return Error(sqlstate::kInvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"", name,
               value);
}

}  // namespace colonnade::sql
