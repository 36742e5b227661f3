#pragma once

#include "base/result.h"
#include "base/types/physical.h"

// Roots, powers and logarithms of numerics, with as many decimals as PostgreSQL gives.
namespace colonnade::sql {

Result<Numeric> NumericSqrt(const Numeric& x);
Result<Numeric> NumericExp(const Numeric& x);
Result<Numeric> NumericLn(const Numeric& x);
Result<Numeric> NumericLog(const Numeric& base, const Numeric& x);
Result<Numeric> NumericPower(const Numeric& base, const Numeric& exponent);

// The same of doubles, which also decide on bad arguments and infinities.
Result<double> FloatSqrt(double x);
Result<double> FloatExp(double x);
Result<double> FloatLn(double x);
Result<double> FloatPower(double base, double exponent);

}  // namespace colonnade::sql
