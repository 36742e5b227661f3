#pragma once

#include "sql/function/function.h"

// The kernels of casts: from the argument's type to the call's result type.
namespace colonnade::sql {

// Any cast that CanCast allows. Only an explicit one may `truncate` a string.
Result<Vector> Convert(const Call& call, bool truncate);
// The same for a vector that is flat or constant, and not empty.
Result<Vector> Convert(const Vector& input, Type to, bool truncate, FunctionContext& context);

// Between integers, floats and numerics.
Result<Vector> ConvertNumber(const Call& call);

// "integer out of range".
Error OutOfRange(Type type);
Error FloatOverflow();
Error FloatUnderflow();

}  // namespace colonnade::sql
