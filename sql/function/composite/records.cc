#include <algorithm>

#include "base/types/type_name.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

// Each level doubles the quotes in a record's text, and costs its readers a level of recursion.
constexpr int kMaxRecordDepth = 8;

int DepthOf(Type type, Datum datum) {
  if (type.id != TypeId::kRecord || !datum) return 0;
  int depth = 0;
  if (type.array) {
    const ArrayView array(*datum);
    for (size_t i = 0; i < array.size(); ++i)
      depth = std::max(depth, DepthOf(type.element(), array[i]));
  } else {
    for (const Field& field : FieldsOf(*datum))
      depth = std::max(depth, DepthOf(field.type, field.datum));
  }
  return depth + 1;
}

template <bool kNamed>
Result<Vector> Row(const Call& call) {
  std::vector<Field> fields;
  return MapRows(
      call,
      [&](size_t row) -> Result<std::string> {
        fields.clear();
        size_t bytes = 0;
        for (size_t i = kNamed; i < call.arguments.size(); i += 1 + kNamed) {
          Field& field = fields.emplace_back(Field{call[i].type(), DatumAt(call[i], row)});
          if (kNamed) field.name = DatumAt(call[i - 1], row).value_or("");
          TRY(CheckValueSize(bytes += field.datum.value_or("").size()));
          if (DepthOf(field.type, field.datum) >= kMaxRecordDepth) {
            return Error(sqlstate::kStatementTooComplex, "rows may be nested at most {} deep",
                         kMaxRecordDepth);
          }
        }
        return MakeRecord(fields);
      },
      false);
}

Status NamesAsText(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments.size() % 2 != 0) {
    return Error(sqlstate::kInvalidParameterValue, "named_row takes pairs of a name and a value");
  }
  for (size_t i = 0; i < arguments.size(); i += 2) bound.argument_types[i] = TypeId::kText;
  return Ok();
}

Result<Vector> RecordField(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<Value> {
        const Datum record = DatumAt(call[0], row);
        const Datum name = DatumAt(call[1], row);
        if (!record || !name) return Value();
        size_t number = 0;
        for (const Field& field : FieldsOf(*record)) {
          const std::string by_place = fmt::format("f{}", ++number);
          if (*name == (field.name.empty() ? std::string_view(by_place) : field.name) &&
              field.type == call.result_type)
            return ValueOf(field.type, field.datum);
        }
        return Error(sqlstate::kDatatypeMismatch, "the record has no field \"{}\" of type {}",
                     *name, TypeNameWithModifiers(call.result_type));
      },
      false);
}

}  // namespace

void RegisterRecords(FunctionRegistry& registry) {
  registry.Define("row", "ROW(...): the record of the arguments.", kAcceptsNulls)
      .Add("-> record", Row<false>)
      .Add("any... -> record", Row<false>);
  registry
      .Define("named_row", "A record from pairs of a field's name and its value.", kAcceptsNulls)
      .Add("-> record", Row<true>)
      .Add("any... -> record", Row<true>, NamesAsText);
  registry
      .Define("record_field", "(record).name, which must have the type of the last argument.",
              kAcceptsNulls)
      .Add("record, text, anyelement -> anyelement", RecordField);
}

}  // namespace colonnade::sql
