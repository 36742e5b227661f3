// Cutting, searching and rewriting strings. Positions count characters from 1, or bytes in a bytea.
#include "sql/function/text/strings.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "base/types/ascii.h"
#include "base/work_meter.h"
#include "sql/function/builtins.h"
#include "sql/function/cast/convert.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

struct Characters {
  static int64_t Count(Text text) { return static_cast<int64_t>(CountCharacters(text)); }
  static size_t Prefix(Text text, int64_t count) {
    return PrefixBytes(text, std::max<int64_t>(count, 0));
  }
};
struct Bytes {
  static int64_t Count(Text bytes) { return std::ssize(bytes); }
  static size_t Prefix(Text bytes, int64_t count) {
    return std::clamp<int64_t>(count, 0, Count(bytes));
  }
};

template <typename Units>
int32_t Length(Text text) {
  return static_cast<int32_t>(Units::Count(text));
}

template <typename Units>
Text From(Text text, int32_t start) {
  return text.substr(Units::Prefix(text, int64_t{start} - 1));
}

template <typename Units>
Result<Text> Substring(Text text, int32_t start, int32_t count) {
  if (count < 0) return Error(sqlstate::kSubstringError, "negative substring length not allowed");
  text = From<Units>(text, start);
  return text.substr(0, Units::Prefix(text, int64_t{count} + std::min(start, 1) - 1));
}

template <typename Units>
int32_t Position(Text text, Text sought) {
  const size_t at = FindText(text, sought);
  return at == Text::npos ? 0 : Length<Units>(text.substr(0, at)) + 1;
}

template <typename Units>
Result<std::string> Overlay(Text text, Text inserted, int32_t start, int32_t count) {
  if (start <= 0) return Error(sqlstate::kSubstringError, "negative substring length not allowed");
  int32_t end = 0;
  if (__builtin_add_overflow(start, count, &end)) return OutOfRange(TypeId::kInteger);
  return std::string(text.substr(0, Units::Prefix(text, start - 1)))
      .append(inserted)
      .append(From<Units>(text, end));
}

Text Left(Text text, int32_t count) {
  return text.substr(0,
                     Characters::Prefix(text, count < 0 ? Characters::Count(text) + count : count));
}

Text Right(Text text, int32_t count) {
  return text.substr(Characters::Prefix(text, (count < 0 ? 0 : Characters::Count(text)) - count));
}

bool IsAmong(Text character, Text set) {
  constexpr size_t kFewBytes = 64;
  if (set.size() > kFewBytes && WorkMeter::MustStop(set.size())) return false;
  return set.find(character) != Text::npos;
}

template <bool kLeft, bool kRight>
Text Trim(Text text, Text set) {
  for (Text rest = text; kLeft && !rest.empty() && IsAmong(ConsumeCharacter(rest), set);)
    text = rest;
  while (kRight && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsContinuationByte(text[last])) --last;
    if (!IsAmong(text.substr(last), set)) break;
    text = text.substr(0, last);
  }
  return text;
}

template <bool kLeft, bool kRight>
void DefineTrim(FunctionRegistry::Definition definition) {
  definition.Add("text -> text", Scalar<[](Text text) { return Trim<kLeft, kRight>(text, " "); }>)
      .Add("text, text -> text", Scalar<Trim<kLeft, kRight>>);
}

Result<std::string> Repeat(Text text, int32_t times) {
  if (times <= 0 || text.empty()) return "";
  const size_t size = text.size() * times;
  TRY(CheckValueSize(size));
  std::string repeated;
  repeated.reserve(size);
  repeated += text;
  while (repeated.size() < size) repeated.append(repeated, 0, size - repeated.size());
  return repeated;
}

template <bool kLeft>
Result<std::string> Pad(Text text, int32_t length, Text fill) {
  text = Left(text, std::max(length, 0));
  const int32_t missing = std::max(length, 0) - Length<Characters>(text);
  if (fill.empty()) return std::string(text);
  std::string padding = TRY(Repeat(fill, missing / Length<Characters>(fill)));
  padding += Left(fill, missing % Length<Characters>(fill));
  return kLeft ? padding.append(text) : padding.insert(0, text);
}

template <bool kLeft>
void DefinePad(FunctionRegistry::Definition definition) {
  definition
      .Add("text, int4 -> text",
           Scalar<[](Text text, int32_t length) { return Pad<kLeft>(text, length, " "); }>)
      .Add("text, int4, text -> text", Scalar<Pad<kLeft>>);
}

Result<std::string> Replace(Text text, Text from, Text to) {
  std::string replaced;
  for (size_t at = 0; !from.empty() && (at = FindText(text, from)) != Text::npos;) {
    TRY(CheckValueSize(replaced.append(text.substr(0, at)).append(to).size()));
    text.remove_prefix(at + from.size());
  }
  return std::move(replaced.append(text));
}

std::string Translate(Text text, Text from, Text to) {
  std::string translated;
  while (!text.empty() && !WorkMeter::MustStop(from.size())) {
    const Text character = ConsumeCharacter(text);
    const int32_t place = Position<Characters>(from, character);
    translated += place == 0 ? character : Left(From<Characters>(to, place), 1);
  }
  return translated;
}

Result<Text> SplitPart(Text text, Text delimiter, int32_t number) {
  if (number == 0)
    return Error(sqlstate::kInvalidParameterValue, "field position must not be zero");
  int64_t index = number > 0 ? number - 1 : number;
  for (std::optional<Text> rest = text; number < 0 && rest; ++index) ConsumeField(rest, delimiter);
  for (std::optional<Text> rest = text; rest && index >= 0; --index) {
    const Text field = ConsumeField(rest, delimiter);
    if (index == 0) return field;
  }
  return Text("");
}

std::string Reverse(Text text) {
  std::string reversed(text.size(), ' ');
  while (!text.empty()) {
    const Text character = ConsumeCharacter(text);
    character.copy(&reversed[text.size()], character.size());
  }
  return reversed;
}

// `convert` sees each byte and the one before it.
template <char (*kConvert)(char c, char before)>
Result<Vector> ChangeCase(const Call& call) {
  std::string changed;
  return Map(call, [&](Text text) -> Text {
    changed.resize(text.size());
    char* out = changed.data();
    for (size_t i = 0; i < text.size(); ++i) out[i] = kConvert(text[i], i == 0 ? ' ' : text[i - 1]);
    return changed;
  });
}

Result<std::string> Chr(int32_t code_point) {
  if (code_point < 0)
    return Error(sqlstate::kInvalidParameterValue, "character number must be positive");
  if (code_point == 0 || code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF)) {
    return Error(sqlstate::kLimitExceeded, "requested character not valid for encoding: {}",
                 code_point);
  }
  std::string character;
  AppendCodePoint(code_point, character);
  return character;
}

template <typename Units>
void DefineSlicing(FunctionRegistry& registry, Text type) {
  const auto with = [&](Text signature) { return fmt::format(fmt::runtime(signature), type); };
  registry.Define("substring", "The part from a position on, or so many characters of it.")
      .Add(with("{0}, int4 -> {0}"), Scalar<From<Units>>)
      .Add(with("{0}, int4, int4 -> {0}"), Scalar<Substring<Units>>)
      .Alias("substr");
  registry.Define("position", "Where the second string first occurs in the first, or 0.")
      .Add(with("{0}, {0} -> int4"), Scalar<Position<Units>>)
      .Alias("strpos");
  registry
      .Define("overlay",
              "The string with a part replaced: overlay(a PLACING b FROM start FOR count).")
      .Add(with("{0}, {0}, int4 -> {0}"), Scalar<[](Text text, Text inserted, int32_t start) {
             return Overlay<Units>(text, inserted, start, Length<Units>(inserted));
           }>)
      .Add(with("{0}, {0}, int4, int4 -> {0}"), Scalar<Overlay<Units>>);
}

}  // namespace

size_t FindText(Text text, Text sought) {
  constexpr size_t kMostToTryEverywhere = 64;
  if (sought.size() <= kMostToTryEverywhere || text.empty()) return text.find(sought);
  const void* found = memmem(text.data(), text.size(), sought.data(), sought.size());
  return found == nullptr ? Text::npos : static_cast<const char*>(found) - text.data();
}

Text ConsumeField(std::optional<Text>& text, Text delimiter) {
  const size_t at = delimiter.empty() ? Text::npos : FindText(*text, delimiter);
  const Text field = text->substr(0, at);
  text = at == Text::npos ? std::nullopt : std::optional(text->substr(at + delimiter.size()));
  return field;
}

void RegisterStrings(FunctionRegistry& registry) {
  registry.Define("length", "The number of characters, or of bytes in a bytea.")
      .Add("text -> int4", Scalar<Length<Characters>>)
      .Alias("char_length")
      .Alias("character_length")
      .Add("bytea -> int4", Scalar<Length<Bytes>>);
  registry.Define("octet_length", "The number of bytes.")
      .Add("text -> int4", Scalar<Length<Bytes>>)
      .Add("bpchar -> int4", Scalar<Length<Bytes>>)
      .Add("bytea -> int4", Scalar<Length<Bytes>>);
  constexpr Kernel kBitLength =
      Scalar<[](Text text) { return static_cast<int32_t>(8 * text.size()); }>;
  registry.Define("bit_length", "The number of bits.")
      .Add("text -> int4", kBitLength)
      .Add("bytea -> int4", kBitLength);
  registry.Define("lower", "With A to Z in lower case.")
      .Add("text -> text", ChangeCase<+[](char c, char) { return ToLower(c); }>);
  registry.Define("upper", "With a to z in upper case.")
      .Add("text -> text", ChangeCase<+[](char c, char) { return ToUpper(c); }>);
  registry.Define("initcap", "With only the first letter of each word in upper case.")
      .Add("text -> text", ChangeCase<+[](char c, char before) {
             return IsAlphanumeric(before) ? ToLower(c) : ToUpper(c);
           }>);
  DefineSlicing<Characters>(registry, "text");
  DefineSlicing<Bytes>(registry, "bytea");
  registry.Define("left", "The first n characters, or all but the last -n.")
      .Add("text, int4 -> text", Scalar<Left>);
  registry.Define("right", "The last n characters, or all but the first -n.")
      .Add("text, int4 -> text", Scalar<Right>);
  DefineTrim<true, true>(
      registry.Define("btrim", "Without blanks, or the given characters, at both ends."));
  DefineTrim<true, false>(
      registry.Define("ltrim", "Without blanks, or the given characters, at the start."));
  DefineTrim<false, true>(
      registry.Define("rtrim", "Without blanks, or the given characters, at the end."));
  DefinePad<true>(registry.Define("lpad", "Filled on the left, or cut, to a length."));
  DefinePad<false>(registry.Define("rpad", "Filled on the right, or cut, to a length."));
  registry.Define("repeat", "The text n times over.").Add("text, int4 -> text", Scalar<Repeat>);
  registry.Define("replace", "With each occurrence of the second text replaced by the third.")
      .Add("text, text, text -> text", Scalar<Replace>);
  registry
      .Define(
          "translate",
          "With each character of the second text replaced by its match in the third, or removed.")
      .Add("text, text, text -> text", Scalar<Translate>);
  registry
      .Define("split_part", "The nth field between delimiters; a negative n counts from the end.")
      .Add("text, text, int4 -> text", Scalar<SplitPart>);
  registry.Define("reverse", "The characters in reverse order.")
      .Add("text -> text", Scalar<Reverse>);
  registry.Define("starts_with", "Whether the first text begins with the second.")
      .Add("text, text -> bool",
           Scalar<[](Text text, Text prefix) { return text.starts_with(prefix); }>)
      .Alias("^@");
  registry.Define("ascii", "The code point of the first character.")
      .Add("text -> int4",
           Scalar<[](Text text) -> int32_t { return text.empty() ? 0 : FirstCodePoint(text); }>);
  registry.Define("chr", "The character with the code point.").Add("int4 -> text", Scalar<Chr>);
}

}  // namespace colonnade::sql
