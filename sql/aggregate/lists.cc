#include <string>

#include "base/types/composite.h"
#include "base/types/json.h"
#include "sql/aggregate/accumulator.h"
#include "sql/aggregate/families.h"

// Aggregates that string their rows together, in order.
namespace colonnade::sql::aggregate {
namespace {

using Text = std::optional<std::string>;
using Builder = Result<Text> (*)(const Reduction& reduction, RowSpan span);

template <Builder kBuild>
Result<Vector> BuildEach(const Reduction& reduction) {
  Vector result = Vector::Allocate(reduction.result_type, reduction.spans.size());
  for (size_t i = 0; i < result.size(); ++i) {
    const RowSpan span = reduction.spans[i];
    const Text text = span.begin == span.end ? Text() : TRY(kBuild(reduction, span));
    if (text) {
      TRY(CheckValueSize(text->size()));
      TRY(reduction.memory.Reserve(text->size()));
    }
    SetDatum(result, i, text ? Datum(*text) : std::nullopt);
  }
  return result;
}

template <Builder kBuild>
constexpr Implementation kList = {.reduce = BuildEach<kBuild>, .depends_on_order = true};

Result<Text> Joined(const Reduction& reduction, RowSpan span) {
  Text text;
  for (size_t row = span.begin; row < span.end; ++row) {
    const Datum value = DatumAt(reduction.arguments.columns[0], row);
    if (!value) continue;
    if (text) {
      text->append(DatumAt(reduction.arguments.columns[1], row).value_or("")).append(*value);
    } else {
      text = *value;
    }
    TRY(CheckValueSize(text->size()));
  }
  return text;
}

Result<Text> Array(const Reduction& reduction, RowSpan span) {
  ArrayBuilder builder;
  for (size_t row = span.begin; row < span.end; ++row) {
    builder.Add(reduction.arguments.columns[0], row);
    TRY(CheckValueSize(builder.bytes()));
  }
  return builder.Finish();
}

Result<Text> AsResultType(const Reduction& reduction, std::string json) {
  if (reduction.result_type.is(TypeId::kJsonb)) return TRY(ToJsonb(json));
  return json;
}

Result<Text> JsonArray(const Reduction& reduction, RowSpan span) {
  const Vector& values = reduction.arguments.columns[0];
  const bool own_lines = values.type().array || values.type().is(TypeId::kRecord);
  std::string json = "[";
  for (size_t row = span.begin; row < span.end; ++row) {
    if (row > span.begin) json += own_lines && !values.IsNull(row) ? ", \n " : ", ";
    AppendAsJson(values.type(), DatumAt(values, row), json, reduction.context.zone());
    TRY(CheckValueSize(json.size()));
  }
  return AsResultType(reduction, json + "]");
}

Result<Text> JsonObject(const Reduction& reduction, RowSpan span) {
  const Vector& keys = reduction.arguments.columns[0];
  const Vector& values = reduction.arguments.columns[1];
  const Type key_type = keys.type();
  if (key_type.array || key_type.is(TypeId::kRecord) || key_type.is(TypeId::kJson) ||
      key_type.is(TypeId::kJsonb)) {
    return Error(sqlstate::kInvalidParameterValue, "a key must not be an array, record or JSON");
  }
  std::string json = "{ ";
  for (size_t row = span.begin; row < span.end; ++row) {
    if (keys.IsNull(row)) return Error(sqlstate::kInvalidParameterValue, "a key must not be NULL");
    if (row > span.begin) json += ", ";
    std::string key;
    AppendAsJson(key_type, DatumAt(keys, row), key, reduction.context.zone());
    json += key.starts_with('"') ? key : '"' + key + '"';
    json += " : ";
    AppendAsJson(values.type(), DatumAt(values, row), json, reduction.context.zone());
    TRY(CheckValueSize(json.size()));
  }
  return AsResultType(reduction, json + " }");
}

}  // namespace

void RegisterLists(FunctionRegistry& registry) {
  constexpr FunctionTraits kWithNulls = {.kind = FunctionKind::kAggregate, .strict = false};
  registry.Define("string_agg", "The values, with a delimiter between them.", kWithNulls)
      .AddOpaque("text, text -> text", &kList<Joined>)
      .AddOpaque("bytea, bytea -> bytea", &kList<Joined>);
  registry.Define("array_agg", "The values, NULLs included, as an array.", kWithNulls)
      .AddOpaque("anynonarray -> anyarray", &kList<Array>);
  registry.Define("json_agg", "The values as a JSON array.", kWithNulls)
      .AddOpaque("any -> json", &kList<JsonArray>);
  registry.Define("jsonb_agg", "The values as a jsonb array.", kWithNulls)
      .AddOpaque("any -> jsonb", &kList<JsonArray>);
  registry.Define("json_object_agg", "The keys and values as a JSON object.", kWithNulls)
      .AddOpaque("any, any -> json", &kList<JsonObject>);
  registry.Define("jsonb_object_agg", "The keys and values as a jsonb object.", kWithNulls)
      .AddOpaque("any, any -> jsonb", &kList<JsonObject>);
}

}  // namespace colonnade::sql::aggregate
