#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sql/function/function.h"

// PostgreSQL's rules for picking overloads, casts and common types. Errors have no position.
//
// Special syntax maps to PostgreSQL's own names: LIKE and ILIKE to the operators ~~ !~~ ~~* !~~*
// with like_escape(pattern, escape); SIMILAR TO to ~ with similar_to_escape; extract('year', x);
// timezone(zone, x); position(text, sought); substring, overlay, btrim, ltrim, rtrim; overlaps;
// current_date(), current_timestamp(), localtimestamp(), localtime(), current_user(). In addition
// there are array_value(a, ...) for ARRAY[...], row(a, ...), subscript(x, index) and
// array_slice(array, from, to).
namespace colonnade::sql {

// Fails with 42883 or 42725. The function may be of any kind.
Result<BoundFunction> ResolveFunction(std::string_view name, std::span<const Argument> arguments);
// With one argument for a prefix operator, or two.
Result<BoundFunction> ResolveOperator(std::string_view symbol, std::span<const Argument> arguments);

// Each allows the casts of those before it.
enum class CastContext : uint8_t { kImplicit, kAssignment, kExplicit };

bool CanCast(Type from, Type to, CastContext context);
// A function named "cast", which also enforces the modifiers of `to`. Fails with 42846.
Result<BoundFunction> ResolveCast(Type from, Type to, CastContext context);
// An explicit cast, named "try_cast", that gives NULL for each value that it cannot convert.
Result<BoundFunction> ResolveTryCast(Type from, Type to);
// Whether the cast leaves every value's bytes as they are, so that Vector::WithType does it.
bool IsRelabeling(Type from, Type to);
// This is also how an unknown literal gets its type.
Result<Value> CastValue(const Value& value, Type to, CastContext context, const Session& session);

// The type for the branches of a `construct` such as "CASE" or "UNION". Fails with 42804.
Result<Type> CommonType(std::span<const Argument> branches, std::string_view construct);

// The value of a number in SQL text, with or without a minus sign: an integer, a bigint, or a
// numeric(p,s) of just its digits.
Result<Value> NumberLiteral(std::string_view text);

}  // namespace colonnade::sql
