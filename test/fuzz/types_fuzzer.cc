// A value of any type, as text or in PostgreSQL's binary form. What is accepted must read back
// alike from both of its forms. The first byte picks the type, and the second the form and zone.
#include <set>

#include "base/types/binary_format.h"
#include "base/types/reg.h"
#include "base/types/text_input.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/scripts.h"

namespace colonnade::fuzz {
namespace {

constexpr char kText = 0;
constexpr char kBinary = 1;
constexpr char kInBerlin = 2;

const std::vector<Type>& Types() {
  static const auto kTypes = [] {
    std::vector<Type> types = AllTypes();
    for (const Type type : {Type::Decimal(4, 2), Type::Decimal(18, 0), Type::Decimal(38, 10),
                            Type::Decimal(38, 38), Type::Decimal(9, 3).WithArray()})
      types.push_back(type);
    for (const char* name : {"char", "varchar", "time", "timestamp", "timestamptz", "interval"})
      types.push_back(*FindType(name, {{3}}));
    return types;
  }();
  return kTypes;
}

std::string BinaryOf(const Value& value) {
  std::string bytes;
  AppendBinary(value.type(), value.bytes(), bytes);
  return bytes;
}

std::string Shown(const Result<Value>& value, const TimeZone& zone = {}) {
  return value.ok() ? ToText(*value, zone) : value.error().ToString();
}

// A loader's short way must agree with the long one.
template <typename T, typename Parse>
void CheckShortWay(std::string_view text, Type type, Parse parse) {
  T value{};
  if (parse(text, value)) CheckSame(ToText(Value::Of(type, value)), Shown(ParseValue(text, type)));
}

void CheckShortWays(std::string_view text, Type type) {
  if (type == TypeId::kBigint) CheckShortWay<int64_t>(text, type, TryParseInteger);
  if (type == TypeId::kDouble) CheckShortWay<double>(text, type, TryParseDouble);
  if (type == TypeId::kReal) CheckShortWay<float>(text, type, TryParseReal);
  if (type == TypeId::kBoolean) CheckShortWay<uint8_t>(text, type, TryParseBoolean);
  if (type == TypeId::kDate) CheckShortWay<int32_t>(text, type, TryParseDate);
  if (type == TypeId::kTimestamp) CheckShortWay<int64_t>(text, type, TryParseTimestamp);
  if (!type.is_decimal() || type.physical() != Physical::kInt64) return;
  CheckShortWay<int64_t>(text, type, [type](std::string_view digits, int64_t& value) {
    return TryParseDecimal(digits, type, value);
  });
}

}  // namespace

// The scripts' literals, for the types that take them.
std::vector<std::string> Seeds() {
  std::set<std::string_view> literals;
  for (const auto& script : Scripts()) {
    for (const std::string& sql : script) {
      for (const std::string_view token : RoughTokens(sql))
        if (token.size() > 1 && token[0] == '\'')
          literals.insert(token.substr(1, token.size() - 2));
    }
  }
  std::vector<std::string> seeds;
  for (size_t index = 0; index < Types().size(); ++index) {
    const Type type = Types()[index];
    const bool takes_anything = CategoryOf(type) == TypeCategory::kString;
    size_t count = 0;
    for (const std::string_view literal : literals) {
      Result<Value> value = ParseValue(literal, type);
      const std::string text = value.ok() ? std::string(literal) : fmt::format("{{{}}}", literal);
      if (!value.ok()) value = ParseValue(text, type);
      if (!value.ok() || ++count > (takes_anything || type.array ? 20 : 200)) continue;
      seeds.push_back(std::string{static_cast<char>(index), kText} + text);
      seeds.push_back(std::string{static_cast<char>(index), kBinary} + BinaryOf(*value));
    }
  }
  return seeds;
}

void Mutate(std::string& input, Random& random) {
  if (input.size() < 3 || (input[1] & kBinary) != 0 || random.Chance(0.8))
    return MutateBytes(input);
  // Numbers at the edge of what an integer holds.
  const uint64_t edge = uint64_t{1} << (random.Chance(0.5) ? 31 : random.Between(14, 63));
  input.replace(random.Between(2, input.size()), random.Below(4),
                std::to_string(edge - random.Below(2)));
}

void Try(std::string_view input) {
  static const TimeZone kBerlin = *TimeZone::FindSetting("Europe/Berlin");
  if (input.size() < 2) return;
  const Type type = Types()[static_cast<uint8_t>(input[0]) % Types().size()];
  const bool is_binary = (input[1] & kBinary) != 0;
  const TimeZone zone = (input[1] & kInBerlin) != 0 ? kBerlin : TimeZone();
  input.remove_prefix(2);
  if (!is_binary && !IsValidUtf8(input)) return;
  if (!is_binary) CheckShortWays(input, type);

  const Result<Value> value = is_binary ? ParseBinary(input, type) : ParseValue(input, type, zone);
  if (!value.ok()) return;
  const std::string text = ToText(*value, zone);
  CHECK(IsValidUtf8(text));
  if (!IsReg(type.element()))  // Their names need a catalog.
    CheckSame(text, Shown(ParseValue(text, type, zone), zone));
  CheckSame(text, Shown(ParseBinary(BinaryOf(*value), type), zone));
}

}  // namespace colonnade::fuzz
