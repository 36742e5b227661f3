#pragma once

#include <span>

#include "sql/function/function.h"

// Refiners that move an operation from plain numerics to integers, where the scales are known.
namespace colonnade::sql {

Status AddAsDecimals(BoundFunction& bound, std::span<const Argument> arguments);
Status SubtractAsDecimals(BoundFunction& bound, std::span<const Argument> arguments);
Status MultiplyAsDecimals(BoundFunction& bound, std::span<const Argument> arguments);

}  // namespace colonnade::sql
