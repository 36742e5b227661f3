#include "node/api/sql_body.h"

#include <simdjson.h>

#include <optional>
#include <set>
#include <utility>

#include "base/types/json.h"
#include "base/types/utf8.h"
#include "sql/function/resolve.h"

namespace colonnade::node {
namespace {

// On Demand rather than a DOM, because it gives a number's digits, which no double could hold.
namespace json = simdjson::ondemand;

static_assert(Buffer::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr size_t kMaxParameters = 65'535;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

Error Malformed(std::string_view reason) {
  return Error(sqlstate::kInvalidTextRepresentation, "the body is not valid JSON: {}", reason);
}

Error Misshapen(std::string_view reason) {
  return Error(sqlstate::kInvalidParameterValue, "{}", reason)
      .WithHint(R"(Send SQL, or JSON such as {"sql": "SELECT $1", "params": [1]}.)");
}

template <typename T>
Result<T> Parsed(simdjson::simdjson_result<T> result) {
  T value;
  if (const simdjson::error_code error = std::move(result).get(value)) {
    return Malformed(simdjson::error_message(error));
  }
  return value;
}

bool IsScalar(json::json_type type) {
  return type != json::json_type::array && type != json::json_type::object;
}

// A string's content, or how a number or a boolean is spelled. Empty for null.
Result<std::optional<std::string>> ScalarText(json::value value) {
  const json::json_type type = TRY(Parsed(value.type()));
  if (!IsScalar(type))
    return Misshapen(
        "an option or an array's element must be a string, a number, a boolean or null");
  if (type == json::json_type::string) {
    const std::string_view text = TRY(Parsed(value.get_string()));
    TRY(ValidateUtf8(text));
    return std::string(text);
  }
  std::string_view token = value.raw_json_token();
  token = token.substr(0, token.find_last_not_of(kSpace) + 1);
  if (!ValidateJson(token).ok()) return Malformed(fmt::format("\"{:.40}\" is no value", token));
  if (type == json::json_type::null) return std::nullopt;
  return std::string(token);
}

// PostgreSQL's text form, so that the context decides the type of the elements.
Result<std::string> ArrayLiteral(json::value array) {
  std::string literal = "{";
  for (auto element : TRY(Parsed(array.get_array()))) {
    const std::optional<std::string> text = TRY(ScalarText(TRY(Parsed(element))));
    if (literal.size() > 1) literal += ',';
    if (!text) {
      literal += "NULL";
      continue;
    }
    literal += '"';
    for (const char c : *text) literal.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
    literal += '"';
  }
  return literal + "}";
}

Value Untyped(std::string text) { return Value::OfBytes(TypeId::kUnknown, std::move(text)); }

Result<Value> ToParameter(json::value value) {
  const json::json_type type = TRY(Parsed(value.type()));
  if (type == json::json_type::array) return Untyped(TRY(ArrayLiteral(value)));
  if (type == json::json_type::object) {
    std::string_view text = TRY(Parsed(TRY(Parsed(value.get_object())).raw_json()));
    text = text.substr(0, text.rfind('}') + 1);
    TRY(ValidateJson(text));
    return Untyped(std::string(text));
  }
  std::optional<std::string> text = TRY(ScalarText(value));
  if (!text) return Value();
  if (type == json::json_type::boolean) return Value::Boolean(*text == "true");
  if (type == json::json_type::number) {
    // One that no numeric holds may still be a float, which is for the context to say.
    if (Result<Value> exact = sql::NumberLiteral(*text); exact.ok()) return exact;
  }
  return Untyped(std::move(*text));
}

Status ReadMember(std::string_view key, json::value value, SqlBody& body) {
  const json::json_type type = TRY(Parsed(value.type()));
  if (key == "sql") {
    if (type != json::json_type::string) return Misshapen("\"sql\" must be a string");
    body.sql = *TRY(ScalarText(value));
  } else if (key == "params" && type != json::json_type::null) {
    if (type != json::json_type::array) return Misshapen("\"params\" must be an array");
    for (auto element : TRY(Parsed(value.get_array()))) {
      if (body.parameters.size() == kMaxParameters) {
        return Error(sqlstate::kLimitExceeded, "a request takes at most {} parameters",
                     kMaxParameters);
      }
      body.parameters.push_back(TRY(ToParameter(TRY(Parsed(element)))));
    }
  } else if (std::optional<std::string> text = TRY(ScalarText(value))) {
    body.options.emplace_back(key, std::move(*text));
  }
  return Ok();
}

Result<SqlBody> ParseJson(std::string_view padded_text) {
  json::parser parser;
  json::document document = TRY(Parsed(parser.iterate(padded_text.data(), padded_text.size(),
                                                      padded_text.size() + Buffer::kPadding)));
  SqlBody body;
  std::set<std::string_view> keys;
  for (auto member : TRY(Parsed(document.get_object()))) {
    json::field field = TRY(Parsed(std::move(member)));
    const std::string_view key = TRY(Parsed(field.unescaped_key()));
    if (!keys.insert(key).second)
      return Misshapen(fmt::format("the key \"{}\" appears twice", key));
    TRY(ReadMember(key, field.value(), body));
  }
  if (document.current_location().error() == simdjson::SUCCESS)
    return Malformed("more follows the object");
  if (!keys.contains("sql")) return Misshapen("the key \"sql\" is missing");
  return body;
}

}  // namespace

Result<SqlBody> ParseSqlBody(const Buffer& body) {
  std::string_view text = body.view();
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return Misshapen("the body is empty");
  if (text[first] == '{') return ParseJson(text);
  if (text[first] == '[') return Misshapen("a JSON body must be an object");
  TRY(ValidateUtf8(text));
  return SqlBody{.sql = std::string(text)};
}

}  // namespace colonnade::node
