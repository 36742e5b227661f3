#include "sql/function/cast/convert.h"

#include "base/types/ascii.h"
#include "base/types/datetime.h"
#include "base/types/json.h"
#include "base/types/numeric.h"
#include "base/types/reg.h"
#include "base/types/text_input.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "sql/function/kernel.h"
#include "sql/function/resolve.h"
#include "sql/pg_catalog/identifiers.h"

namespace colonnade::sql {
namespace {

Result<Vector> ToString(const Call& call, bool truncate) {
  const Type from = call[0].type();
  const Type to = call.result_type;
  std::string text;
  return MapRows(call, [&](size_t row) {
    text.clear();
    if (from.is(TypeId::kBoolean)) {
      text = Operand<bool>(call[0])[row] ? "true" : "false";
    } else if (from.is(TypeId::kChar) && to != Type(TypeId::kChar)) {
      text = TrimPadding(*DatumAt(call[0], row));
    } else {
      AppendText(call[0], row, text, call.context.zone());
    }
    return FitString(text, to, truncate);
  });
}

Result<Vector> FromString(const Call& call) {
  const Type to = call.result_type;
  const TimeZone& zone = call.context.zone();
  const Operand<std::string_view> texts(call[0]);
  Vector result = Vector::Allocate(to, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    if (call[0].IsNull(row)) {
      result.SetNull(row);
      continue;
    }
    const Status parsed = ParseInto(texts[row], result, row, zone);
    if (parsed.ok()) continue;
    if (CategoryOf(to) != TypeCategory::kDateTime) return parsed.error();
    const int64_t now = call.context.session().transaction_start_micros - kTimestampEpochMicros;
    const int64_t moment =
        RoundMicros(TRY(ParseDateTime(texts[row], to.id, zone, now)), to.precision);
    result.Set(row,
               to.id == TypeId::kDate ? Value::Of<int32_t>(to, moment) : Value::Of(to, moment));
  }
  return result;
}

Result<Vector> ConvertArray(const Call& call, bool truncate) {
  return Map(call, [&](std::string_view bytes) -> Result<std::string> {
    if (bytes.empty()) return "";
    const Vector elements = TRY(Convert(ArrayView(bytes).ToVector(call[0].type().element()),
                                        call.result_type.element(), truncate, call.context));
    ArrayBuilder array;
    for (size_t i = 0; i < elements.size(); ++i) array.Add(elements, i);
    return array.Finish();
  });
}

Result<Vector> FromJsonb(const Call& call) {
  const Type to = call.result_type;
  if (to.id == TypeId::kJson) return call[0].WithType(to);
  return Map(call, [&](std::string_view text) -> Result<Value> {
    const bool boolean = to.id == TypeId::kBoolean;
    if (JsonView(text).kind() != (boolean ? JsonView::Kind::kBoolean : JsonView::Kind::kNumber)) {
      return Error(sqlstate::kInvalidParameterValue, "cannot cast jsonb {:.40} to type {}", text,
                   TypeName(to));
    }
    if (!IsInteger(to)) return ParseValue(text, to);
    return CastValue(TRY(ParseValue(text, TypeId::kNumeric)), to, CastContext::kExplicit,
                     call.context.session());
  });
}

// Between dates, times, timestamps and intervals.
Result<Vector> ConvertTemporal(const Call& call) {
  const TypeId from = call[0].type().id;
  const Type to = call.result_type;
  const TimeZone zone = (from == TypeId::kTimestampTz) != (to.id == TypeId::kTimestampTz)
                            ? call.context.zone()
                            : TimeZone();
  const auto round = [&](int64_t micros) {
    return to.precision < 0 ? micros : RoundMicros(micros, to.precision);
  };
  if (from == TypeId::kDate) {
    return Map(call, [&](int32_t date) -> Result<int64_t> {
      return ToUtc(TRY(DateToTimestamp(date)), zone);
    });
  }
  if (from == TypeId::kInterval && to.id == TypeId::kTime) {
    return Map(call, [&](Interval value) { return round(TimeOf(value.micros)); });
  }
  if (from == TypeId::kInterval) {
    return Map(call, [&](Interval value) {
      return Interval{value.months, value.days, round(value.micros)};
    });
  }
  if (to.id == TypeId::kInterval)
    return Map(call, [&](int64_t time) { return Interval{0, 0, round(time)}; });
  if (from == to.id) return Map(call, round);
  if (to.id == TypeId::kDate) {
    if (zone.is_utc()) return Scalar<TimestampToDate>(call);
    return Map(call, [&](int64_t utc) -> Result<int32_t> {
      return TimestampToDate(TRY(ToLocal(utc, zone)));
    });
  }
  return Map(call, [&](int64_t moment) -> Result<std::optional<int64_t>> {
    moment = TRY(to.id == TypeId::kTimestampTz ? ToUtc(moment, zone) : ToLocal(moment, zone));
    if (to.id != TypeId::kTime) return round(moment);
    return IsInfinite(moment) ? std::nullopt : std::optional(round(TimeOf(moment)));
  });
}

}  // namespace

Result<Vector> Convert(const Call& call, bool truncate) {
  const Type from = call[0].type();
  const Type to = call.result_type;
  if (IsRelabeling(from, to)) return call[0].WithType(to);
  const TypeCategory category = CategoryOf(from);
  if (CategoryOf(to) == TypeCategory::kString) return ToString(call, truncate);
  const bool from_text = category == TypeCategory::kString || category == TypeCategory::kUnknown;
  if (IsReg(to) || (!from_text && (IsOidOrReg(from) || IsOidOrReg(to))))
    return pg_catalog::ConvertIdentifier(call);
  if (from_text) {
    const bool has_names = IsReg(to.element());
    if (!to.array || (!truncate && !has_names)) return FromString(call);
    const Type plain = has_names ? Type(TypeId::kText).WithArray() : WithoutModifiers(to);
    const Vector whole = TRY(Convert(call[0], plain, false, call.context));
    return Convert(whole, to, true, call.context);
  }
  if (from.array) return ConvertArray(call, truncate);
  if (from.id == TypeId::kJson) return Scalar<ToJsonb>(call);
  if (from.id == TypeId::kJsonb) return FromJsonb(call);
  if (from.id == TypeId::kBoolean) return Map(call, [](bool value) -> int32_t { return value; });
  if (to.id == TypeId::kBoolean) return Map(call, [](int32_t value) { return value != 0; });
  return category == TypeCategory::kNumber ? ConvertNumber(call) : ConvertTemporal(call);
}

Result<Vector> Convert(const Vector& input, Type to, bool truncate, FunctionContext& context) {
  return Convert({{&input, 1}, input.size(), to, context}, truncate);
}

}  // namespace colonnade::sql
