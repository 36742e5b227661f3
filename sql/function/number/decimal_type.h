#pragma once

#include <optional>

#include "sql/function/function.h"

// Tracks precision and scale while binding, so that exact numbers stay on integer kernels.
namespace colonnade::sql {

// The value of a constant that is an exact, finite number, or an unknown literal that reads as one.
std::optional<Numeric> ExactConstant(const Argument& argument);

// The narrowest numeric(p,s) that holds and prints every value of the argument, if there is one.
std::optional<Type> DecimalTypeOf(const Argument& argument);

// The numeric(p,s) that holds the values of both, unless it would exceed 38 digits.
std::optional<Type> CoveringDecimal(Type a, Type b);

// `wanted`, or the argument's own type if that is held in the same way and so needs no cast.
Type UnlessRelabeling(const Argument& argument, Type wanted);

}  // namespace colonnade::sql
