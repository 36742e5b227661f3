#include "sql/load/json/object_reader.h"

#include <simdjson.h>

#include <vector>

#include "base/types/ascii.h"
#include "base/types/utf8.h"
#include "sql/load/rows/column_names.h"

namespace colonnade::sql::load {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = JsonView::Kind;

static_assert(simdjson::SIMDJSON_PADDING <= Buffer::kPadding);

bool IsNumber(std::string_view text) {
  const auto has_digits = [&] { return !ConsumeWhile(text, IsDigit).empty(); };
  Consume(text, '-');
  if (!Consume(text, '0') && !has_digits()) return false;
  if (Consume(text, '.') && !has_digits()) return false;
  if (!Consume(text, 'e') && !Consume(text, 'E')) return text.empty();
  ConsumeSign(text);
  return has_digits() && text.empty();
}

bool ReadString(ondemand::value value, StringHeap& heap, JsonMember& member) {
  member.kind = Kind::kString;
  member.text = member.json.substr(1, member.json.size() - 2);
  if (member.text.find('\\') == std::string_view::npos) return true;
  std::string_view unescaped;
  if (value.get_string().get(unescaped) != simdjson::SUCCESS || !IsValidUtf8(unescaped))
    return false;
  char* copy = heap.Allocate(unescaped.size());
  member.text = {copy, unescaped.copy(copy, unescaped.size())};
  return true;
}

// The parser checks only what it is asked to convert, so the rest is checked here.
bool ReadValue(ondemand::value value, StringHeap& heap, JsonMember& member) {
  member.text = member.json = TrimSpace(value.raw_json_token());
  if (member.json.starts_with('"')) return ReadString(value, heap, member);
  if (member.json.starts_with('{') || member.json.starts_with('[')) {
    member.kind = member.json.starts_with('{') ? Kind::kObject : Kind::kArray;
    if (simdjson::to_json_string(value).get(member.json) != simdjson::SUCCESS) return false;
    member.text = member.json = TrimSpace(member.json);
    return ValidateJson(member.json).ok();
  }
  const bool is_boolean = member.json == "true" || member.json == "false";
  member.kind = is_boolean ? Kind::kBoolean : member.json == "null" ? Kind::kNull : Kind::kNumber;
  return member.kind != Kind::kNumber || IsNumber(member.json);
}

}  // namespace

struct JsonObjectReader::State {
  bool Read(std::string_view text, StringHeap& heap) {
    members.clear();
    ondemand::document document;
    ondemand::object object;
    if (!text.ends_with('}') ||
        parser.iterate(text.data(), text.size(), text.size() + Buffer::kPadding).get(document) !=
            simdjson::SUCCESS ||
        document.get_object().get(object) != simdjson::SUCCESS) {
      return false;
    }
    for (auto field : object) {
      JsonMember& member = members.emplace_back();
      ondemand::value value;
      if (field.unescaped_key().get(member.key) != simdjson::SUCCESS ||
          field.value().get(value) != simdjson::SUCCESS || !ReadValue(value, heap, member)) {
        return false;
      }
    }
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

  ondemand::parser parser;
  std::vector<JsonMember> members;
};

JsonObjectReader::JsonObjectReader() : state_(std::make_unique<State>()) {}
JsonObjectReader::~JsonObjectReader() = default;

Result<std::span<const JsonMember>> JsonObjectReader::Read(std::string_view object,
                                                           StringHeap& heap) {
  if (state_->Read(object, heap)) return state_->members;
  TRY(ValidateUtf8(object));
  return Error(sqlstate::kBadFileFormat, "expected a JSON object, found {}", Quoted(object));
}

}  // namespace colonnade::sql::load
