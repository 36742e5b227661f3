// Which casts exist, and where they apply unasked.
#include <algorithm>
#include <array>
#include <optional>

#include "base/types/reg.h"
#include "base/types/type_name.h"
#include "sql/function/cast/convert.h"
#include "sql/function/resolve.h"

namespace colonnade::sql {
namespace {

// Within each chain a cast to a later type is implicit, and one to an earlier type an assignment.
constexpr TypeId kNumbers[] = {TypeId::kSmallint, TypeId::kInteger, TypeId::kBigint,
                               TypeId::kNumeric,  TypeId::kReal,    TypeId::kDouble};
constexpr TypeId kMoments[] = {TypeId::kDate, TypeId::kTimestamp, TypeId::kTimestampTz};
constexpr TypeId kDurations[] = {TypeId::kTime, TypeId::kInterval};
constexpr std::span<const TypeId> kChains[] = {kNumbers, kMoments, kDurations};

struct OtherCast {
  TypeId from;
  TypeId to;
  CastContext context;
};
constexpr OtherCast kOtherCasts[] = {
    {TypeId::kTimestamp, TypeId::kTime, CastContext::kAssignment},
    {TypeId::kTimestampTz, TypeId::kTime, CastContext::kAssignment},
    {TypeId::kJson, TypeId::kJsonb, CastContext::kAssignment},
    {TypeId::kJsonb, TypeId::kJson, CastContext::kAssignment},
    {TypeId::kBoolean, TypeId::kInteger, CastContext::kExplicit},
    {TypeId::kInteger, TypeId::kBoolean, CastContext::kExplicit},
    {TypeId::kJsonb, TypeId::kBoolean, CastContext::kExplicit},
};

bool IsString(Type type) { return CategoryOf(type) == TypeCategory::kString; }

// For a cast from or to an oid or a reg type.
std::optional<CastContext> IdentifierContext(Type from, Type to) {
  const bool by_name = from.is(TypeId::kRegclass) ? to.is(TypeId::kText)
                                                  : to.is(TypeId::kRegclass) && IsString(from);
  if (by_name || from == to || IsInteger(from)) return CastContext::kImplicit;
  if (IsOidOrReg(from) && IsOidOrReg(to))
    return IsReg(from) && IsReg(to) ? std::nullopt : std::optional(CastContext::kImplicit);
  if (IsString(to) || to.is(TypeId::kInteger) || to.is(TypeId::kBigint))
    return CastContext::kAssignment;
  return IsString(from) ? std::optional(CastContext::kExplicit) : std::nullopt;
}

std::optional<CastContext> NeededContext(Type from, Type to) {
  if (from.is(TypeId::kUnknown)) return CastContext::kImplicit;
  if (to.is_vector() && from != to && !IsString(from)) return std::nullopt;
  if (IsOidOrReg(from) || IsOidOrReg(to)) return IdentifierContext(from, to);
  if (from.is(TypeId::kSingleChar) && to.is(TypeId::kText)) return CastContext::kImplicit;
  if (to.is(TypeId::kSingleChar) && IsString(from)) return CastContext::kAssignment;
  if (from.array && to.array) return NeededContext(from.element(), to.element());
  if (IsString(to)) return IsString(from) ? CastContext::kImplicit : CastContext::kAssignment;
  if (IsString(from)) return CastContext::kExplicit;
  if (from.array || to.array) return std::nullopt;
  if (from.id == to.id) return CastContext::kImplicit;
  for (const std::span<const TypeId> chain : kChains) {
    const auto source = std::ranges::find(chain, from.id);
    const auto target = std::ranges::find(chain, to.id);
    if (source == chain.end() || target == chain.end()) continue;
    return source < target ? CastContext::kImplicit : CastContext::kAssignment;
  }
  for (const OtherCast& cast : kOtherCasts) {
    if (cast.from == from.id && cast.to == to.id) return cast.context;
  }
  if (from.id == TypeId::kJsonb && CategoryOf(to) == TypeCategory::kNumber)
    return CastContext::kExplicit;
  return std::nullopt;
}

Result<Vector> TryConvert(const Call& call) {
  if (Result<Vector> all = Convert(call, true); all.ok()) return all;
  Vector result = Vector::Allocate(call.result_type, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    const Result<Vector> one = Convert(call[0].Slice(row, 1), call.result_type, true, call.context);
    result.Set(row, one.ok() ? one->Get(0) : Value());
  }
  return result;
}

const Function& CastFunction(bool tries) {
  static const auto& functions = *new std::array<Function, 2>{{{{}, "cast"}, {{}, "try_cast"}}};
  return functions[tries ? 1 : 0];
}

}  // namespace

bool CanCast(Type from, Type to, CastContext context) {
  const std::optional<CastContext> needed = NeededContext(from, to);
  return needed && *needed <= context;
}

bool IsRelabeling(Type from, Type to) {
  if (from == to) return true;
  if (from.array != to.array || to.is_vector() || to.id == TypeId::kName) return false;
  from = from.element();
  to = to.element();
  const bool no_narrower =
      to.precision < 0 || (from.precision >= 0 && from.precision <= to.precision);
  if (from.id == TypeId::kChar) {
    // A char(n) is held trimmed, which is what text gets; a bpchar keeps its blanks.
    return from.precision >= 0 && IsString(to) && no_narrower && to != Type(TypeId::kChar);
  }
  if (IsString(from) || from.id == TypeId::kUnknown) {
    return IsString(to) && (to.id == TypeId::kChar ? to.precision < 0 : no_narrower);
  }
  return from.id == to.id && no_narrower && from.scale == to.scale &&
         from.physical() == to.physical();
}

Result<BoundFunction> ResolveCast(Type from, Type to, CastContext context) {
  if (!CanCast(from, to, context)) {
    return Error(sqlstate::kCannotCoerce, "cannot cast type {} to {}", TypeName(from),
                 TypeName(to));
  }
  // The zone and the words 'now' and 'today' come from the session.
  const bool reads_moment =
      from.physical() == Physical::kString && CategoryOf(to.element()) == TypeCategory::kDateTime;
  const bool stable =
      from.id != to.id && (reads_moment || IsReg(to.element()) || from.id == TypeId::kTimestampTz ||
                           to.id == TypeId::kTimestampTz || from.id == TypeId::kRecord);
  const bool cuts =
      context == CastContext::kExplicit && IsString(to.element()) && to.precision >= 0;
  const Kernel kernel = cuts ? +[](const Call& call) { return Convert(call, true); }
                             : +[](const Call& call) { return Convert(call, false); };
  return BoundFunction{&CastFunction(false),
                       {from},
                       to,
                       kernel,
                       stable ? Volatility::kStable : Volatility::kImmutable};
}

Result<BoundFunction> ResolveTryCast(Type from, Type to) {
  BoundFunction cast = TRY(ResolveCast(from, to, CastContext::kExplicit));
  cast.function = &CastFunction(true);
  cast.kernel = TryConvert;
  return cast;
}

Result<Value> CastValue(const Value& value, Type to, CastContext context, const Session& session) {
  return TRY(ResolveCast(value.type(), to, context)).Evaluate({&value, 1}, session);
}

}  // namespace colonnade::sql
