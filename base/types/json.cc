#include "base/types/json.h"

#include <algorithm>
#include <span>

#include "base/types/ascii.h"
#include "base/types/datetime.h"
#include "base/types/numeric.h"
#include "base/types/reg.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "base/work_meter.h"

namespace colonnade {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/";

constexpr size_t kMembersWorthCharging = 4096;

void SkipSpace(std::string_view& text) {
  ConsumeWhile(text, [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
}

// The four digits after \u.
std::optional<char32_t> ConsumeCodeUnit(std::string_view& text) {
  char32_t unit = 0;
  for (int i = 0; i < 4; ++i, text.remove_prefix(1)) {
    if (text.empty() || HexValue(text[0]) < 0) return std::nullopt;
    unit = unit << 4 | HexValue(text[0]);
  }
  return unit;
}

// What follows a backslash.
std::optional<char32_t> ConsumeEscape(std::string_view& text) {
  if (!Consume(text, 'u')) {
    const size_t place = text.empty() ? std::string_view::npos : kEscapeLetters.find(text[0]);
    if (place == std::string_view::npos) return std::nullopt;
    text.remove_prefix(1);
    return kEscapedCharacters[place];
  }
  const std::optional<char32_t> high = ConsumeCodeUnit(text);
  if (!high || *high >> 11 != 0xD800 >> 11) return high;
  if (*high >= 0xDC00 || !Consume(text, '\\') || !Consume(text, 'u')) return std::nullopt;
  const std::optional<char32_t> low = ConsumeCodeUnit(text);
  if (!low || *low >> 10 != 0xDC00 >> 10) return std::nullopt;
  return 0x10000 + ((*high & 0x3FF) << 10 | (*low & 0x3FF));
}

class JsonValidator {
 public:
  explicit JsonValidator(std::string_view text) : size_(text.size()), rest_(text) {}

  Status ReadDocument() {
    TRY(ReadValue(0));
    return rest_.empty() ? Ok() : Malformed();
  }

 private:
  Error Malformed() const {
    return Error(sqlstate::kInvalidTextRepresentation, "invalid input syntax for type json")
        .WithHint(fmt::format("The fault is at byte {} of the value.", size_ - rest_.size() + 1));
  }

  // With the space on both sides.
  Status ReadValue(size_t depth) {
    SkipSpace(rest_);
    if (Consume(rest_, '{')) {
      TRY(ReadMembers('}', depth + 1));
    } else if (Consume(rest_, '[')) {
      TRY(ReadMembers(']', depth + 1));
    } else if (rest_.starts_with('"')) {
      TRY(ReadString());
    } else if (const std::string_view word = ConsumeWhile(rest_, IsLetter);
               word.empty() ? !ReadNumber() : word != "true" && word != "false" && word != "null") {
      return Malformed();
    }
    SkipSpace(rest_);
    return Ok();
  }

  Status ReadMembers(char close, size_t depth) {
    if (depth > kMaxJsonDepth) {
      return Error(sqlstate::kStatementTooComplex, "JSON may be nested at most {} deep",
                   kMaxJsonDepth);
    }
    SkipSpace(rest_);
    if (Consume(rest_, close)) return Ok();
    do {
      if (close == '}') {
        SkipSpace(rest_);
        TRY(ReadString());
        SkipSpace(rest_);
        if (!Consume(rest_, ':')) return Malformed();
      }
      TRY(ReadValue(depth));
    } while (Consume(rest_, ','));
    return Consume(rest_, close) ? Ok() : Malformed();
  }

  Status ReadString() {
    if (!Consume(rest_, '"')) return Malformed();
    while (true) {
      ConsumeWhile(rest_, [](char c) { return c != '"' && c != '\\' && (c & 0xE0) != 0; });
      if (Consume(rest_, '"')) return Ok();
      const std::optional<char32_t> escaped =
          Consume(rest_, '\\') ? ConsumeEscape(rest_) : std::nullopt;
      if (!escaped) return Malformed();
      if (*escaped == 0) {
        return Error(sqlstate::kUntranslatableCharacter, "\\u0000 cannot be converted to text");
      }
    }
  }

  bool ReadNumber() {
    const auto digits = [&] { return !ConsumeWhile(rest_, IsDigit).empty(); };
    Consume(rest_, '-');
    if (!Consume(rest_, '0') && !digits()) return false;
    if (Consume(rest_, '.') && !digits()) return false;
    if (!Consume(rest_, 'e') && !Consume(rest_, 'E')) return true;
    ConsumeSign(rest_);
    return digits();
  }

  const size_t size_;
  std::string_view rest_;
};

// Takes one value from valid JSON, and the comma or colon after it.
JsonView ConsumeValue(std::string_view& text) {
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '"') {
      for (++end; text[end] != '"'; ++end) end += text[end] == '\\';
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      break;
    }
  }
  const JsonView value(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return value;
}

// Shorter keys come first, and the last of several equal keys wins.
void SortKeys(std::vector<JsonView::Member>& members) {
  std::ranges::sort(members, [](const JsonView::Member& a, const JsonView::Member& b) {
    if (a.key.size() != b.key.size()) return a.key.size() < b.key.size();
    return a.key != b.key ? a.key < b.key : a.value.text().data() > b.value.text().data();
  });
  members.erase(std::ranges::unique(members, {}, &JsonView::Member::key).begin(), members.end());
}

Status AppendJsonb(const JsonView& value, std::string& out) {
  using Kind = JsonView::Kind;
  if (value.kind() == Kind::kNumber) {
    const DecimalText number = *ScanDecimal(value.text());
    TRY(CheckRange(number));
    AppendDecimal(number, out);
  } else if (value.kind() == Kind::kString) {
    AppendJsonString(value.Unquoted(), out);
  } else if (value.kind() < Kind::kArray) {
    out += value.text();
  } else {
    std::vector<JsonView::Member> members = value.Members();
    if (value.kind() == Kind::kObject) SortKeys(members);
    out += value.text().front();
    for (const JsonView::Member& member : members) {
      if (&member != members.data()) out += ", ";
      if (value.kind() == Kind::kObject) {
        AppendJsonString(member.key, out);
        out += ": ";
      }
      TRY(AppendJsonb(member.value, out));
    }
    out += value.text().back();
  }
  return CheckValueSize(out.size());
}

void AppendScalarAsJson(Type type, std::string_view bytes, std::string& out, const TimeZone& zone) {
  std::string text;
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    AppendTimestamp(FromBytes<int64_t>(bytes), type.id == TypeId::kTimestamp ? nullptr : &zone,
                    text, TimestampStyle::kJson);
  } else {
    AppendText(type, bytes, text, zone);
  }
  if (type.id == TypeId::kBoolean) {
    out += text == "t" ? "true" : "false";
  } else if (type.id == TypeId::kJson || type.id == TypeId::kJsonb ||
             (CategoryOf(type) == TypeCategory::kNumber && !IsOidOrReg(type) &&
              IsDigit(text.back()))) {
    out += text;
  } else {
    AppendJsonString(text, out);
  }
}

}  // namespace

Status ValidateJson(std::string_view text) { return JsonValidator(text).ReadDocument(); }

Result<std::string> ToJsonb(std::string_view text) {
  TRY(ValidateJson(text));
  std::string jsonb;
  TRY(AppendJsonb(JsonView(text), jsonb));
  return jsonb;
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  while (true) {
    out += ConsumeWhile(text, [](char c) { return c != '"' && c != '\\' && (c & 0xE0) != 0; });
    if (text.empty()) break;
    if (const size_t place = kEscapedCharacters.find(text[0]); place != std::string_view::npos) {
      out += {'\\', kEscapeLetters[place]};
    } else {
      out += fmt::format("\\u{:04x}", int{text[0]});
    }
    text.remove_prefix(1);
  }
  out += '"';
}

void AppendAsJson(Type type, Datum datum, std::string& out, const TimeZone& zone) {
  if (!datum) {
    out += "null";
  } else if (type.array) {
    const ArrayView array(*datum);
    out += '[';
    for (size_t i = 0; i < array.size(); ++i) {
      AppendAsJson(type.element(), array[i], i > 0 ? out += ',' : out, zone);
    }
    out += ']';
  } else if (type.id == TypeId::kRecord) {
    const std::vector<Field> fields = FieldsOf(*datum);
    out += '{';
    for (size_t i = 0; i < fields.size(); ++i) {
      const Field& field = fields[i];
      AppendJsonString(field.name.empty() ? fmt::format("f{}", i + 1) : std::string(field.name),
                       i > 0 ? out += ',' : out);
      AppendAsJson(field.type, field.datum, out += ':', zone);
    }
    out += '}';
  } else {
    AppendScalarAsJson(type, *datum, out, zone);
  }
}

JsonView::JsonView(std::string_view valid_json) : text_(TrimSpace(valid_json)) {}

JsonView::Kind JsonView::kind() const {
  switch (text_.empty() ? 'n' : text_[0]) {
    case 'n':
      return Kind::kNull;
    case '"':
      return Kind::kString;
    case 't':
    case 'f':
      return Kind::kBoolean;
    case '[':
      return Kind::kArray;
    case '{':
      return Kind::kObject;
    default:
      return Kind::kNumber;
  }
}

std::string JsonView::Unquoted() const {
  if (kind() != Kind::kString) return std::string(text_);
  std::string content;
  std::string_view rest = text_.substr(1, text_.size() - 2);
  while (true) {
    content += ConsumeWhile(rest, [](char c) { return c != '\\'; });
    if (!Consume(rest, '\\')) return content;
    AppendCodePoint(ConsumeEscape(rest).value_or(U'\uFFFD'), content);
  }
}

JsonView::Reader::Reader(const JsonView& value) : has_keys_(value.kind() == Kind::kObject) {
  if (value.kind() >= Kind::kArray)
    rest_ = TrimSpace(value.text_.substr(1, value.text_.size() - 2));
}

JsonView::Member JsonView::Reader::Next() {
  std::string key = has_keys_ ? ConsumeValue(rest_).Unquoted() : "";
  return {std::move(key), ConsumeValue(rest_)};
}

std::vector<JsonView::Member> JsonView::Members() const {
  std::vector<Member> members;
  for (Reader reader(*this); !reader.at_end(); members.push_back(reader.Next())) {
    // Growing holds the old list and one of twice its size.
    if (members.size() == members.capacity() && members.size() >= kMembersWorthCharging &&
        !WorkMeter::CheckRoom(3 * members.size() * sizeof(Member)).ok()) {
      break;
    }
  }
  return members;
}

}  // namespace colonnade
