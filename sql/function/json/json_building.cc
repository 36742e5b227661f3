// Making JSON from SQL values.
#include "base/types/text_output.h"
#include "sql/function/builtins.h"
#include "sql/function/json/documents.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

Result<Vector> ToJson(const Call& call) {
  return MapRows(call, [&](size_t row) {
    std::string json;
    AppendAsJson(call[0].type(), DatumAt(call[0], row), json, call.context.zone());
    return AsDocument(call.result_type, std::move(json));
  });
}

Status AppendKey(const Vector& keys, size_t row, std::string& out, const TimeZone& zone) {
  const Type type = keys.type();
  if (keys.IsNull(row) || type.array || type.id == TypeId::kRecord || type.id == TypeId::kJson ||
      type.id == TypeId::kJsonb) {
    return Error(sqlstate::kInvalidParameterValue,
                 "the key of a JSON object must be a scalar, and not NULL");
  }
  std::string json;
  AppendAsJson(type, DatumAt(keys, row), json, zone);
  AppendJsonString(JsonView(json).Unquoted(), out);
  return Ok();
}

template <bool kObject>
Result<Vector> Build(const Call& call) {
  if (kObject && call.arguments.size() % 2 != 0) {
    return Error(sqlstate::kInvalidParameterValue,
                 "argument list must have even number of elements");
  }
  return MapRows(
      call,
      [&](size_t row) -> Result<std::string> {
        std::string json = kObject ? "{" : "[";
        for (size_t i = 0; i < call.arguments.size(); ++i) {
          if (i > 0) json += ", ";
          if (kObject) {
            TRY(AppendKey(call[i++], row, json, call.context.zone()));
            json += " : ";
          }
          AppendAsJson(call[i].type(), DatumAt(call[i], row), json, call.context.zone());
          TRY(CheckValueSize(json.size()));
        }
        return AsDocument(call.result_type, json + (kObject ? '}' : ']'));
      },
      false);
}

// From an array of keys and one of values, or from one in which they alternate.
Result<Vector> ObjectOfArrays(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<std::string> {
    const ArrayView keys(*DatumAt(call[0], row));
    const ArrayView values(*DatumAt(call.arguments.back(), row));
    const size_t stride = call.arguments.size() == 1 ? 2 : 1;
    if (keys.size() != values.size() || keys.size() % stride != 0) {
      return Error(sqlstate::kArraySubscriptError, "there must be as many keys as values");
    }
    std::string json = "{";
    for (size_t i = 0; i < keys.size(); i += stride) {
      if (!keys[i])
        return Error(sqlstate::kNullValueNotAllowed, "null value not allowed for object key");
      AppendJsonString(*keys[i], i > 0 ? json += ", " : json);
      AppendAsJson(TypeId::kText, values[i + stride - 1], json += " : ");
    }
    return AsDocument(call.result_type, json + '}');
  });
}

std::string WithoutNulls(const JsonView& value) {
  if (value.kind() < JsonKind::kArray) return std::string(value.text());
  JsonMembers members = value.Members();
  if (value.kind() == JsonKind::kObject) {
    std::erase_if(members, [](const JsonView::Member& member) {
      return member.value.kind() == JsonKind::kNull;
    });
  }
  std::vector<std::string> stripped(members.size());
  for (size_t i = 0; i < members.size(); ++i)
    members[i].value = JsonView(stripped[i] = WithoutNulls(members[i].value));
  return JoinMembers(value.kind(), members);
}

Result<Vector> StripNulls(const Call& call) {
  return Map(call,
             [&](Text json) { return AsDocument(call.result_type, WithoutNulls(JsonView(json))); });
}

Status AppendPretty(const JsonView& value, size_t indent, std::string& out) {
  if (value.kind() < JsonKind::kArray) return CheckValueSize((out += value.text()).size());
  out += value.text().front();
  const JsonMembers members = value.Members();
  for (const JsonView::Member& member : members) {
    out.append(&member == members.data() ? "\n" : ",\n").append(indent + 4, ' ');
    if (value.kind() == JsonKind::kObject) {
      AppendJsonString(member.key, out);
      out += ": ";
    }
    TRY(AppendPretty(member.value, indent + 4, out));
  }
  out.append("\n").append(indent, ' ') += value.text().back();
  return CheckValueSize(out.size());
}

Result<std::string> Pretty(Text json) {
  std::string pretty;
  TRY(AppendPretty(JsonView(json), 0, pretty));
  return pretty;
}

}  // namespace

void RegisterJsonBuilding(FunctionRegistry& registry) {
  for (const Text type : {"json", "jsonb"}) {
    const auto with = [&](Text pattern) { return fmt::format(fmt::runtime(pattern), type); };
    registry.Define(with("to_{0}"), "The value as JSON.", kStable)
        .Add(with("anyelement -> {0}"), ToJson);
    registry.Define(with("{0}_build_array"), "An array of the arguments.", kPrintsAnything)
        .Add(with("-> {0}"), Build<false>)
        .Add(with("any... -> {0}"), Build<false>);
    registry
        .Define(with("{0}_build_object"), "An object from pairs of a key and a value.",
                kPrintsAnything)
        .Add(with("-> {0}"), Build<true>)
        .Add(with("any... -> {0}"), Build<true>);
    registry
        .Define(with("{0}_object"),
                "An object from arrays of keys and of values, or from one of both in turn.")
        .Add(with("text[] -> {0}"), ObjectOfArrays)
        .Add(with("text[], text[] -> {0}"), ObjectOfArrays);
    registry.Define(with("{0}_strip_nulls"), "The document without the fields that are null.")
        .Add(with("{0} -> {0}"), StripNulls);
  }
  registry.Define("row_to_json", "The row as an object.", kStable).Add("record -> json", ToJson);
  registry.Define("array_to_json", "The array as JSON.", kStable).Add("anyarray -> json", ToJson);
  registry.Define("jsonb_pretty", "The document on indented lines.")
      .Add("jsonb -> text", Scalar<Pretty>);
}

}  // namespace colonnade::sql
