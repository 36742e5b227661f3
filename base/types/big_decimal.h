#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/types/numeric.h"

namespace colonnade {

// A finite decimal number of any length, for intermediate results beyond 38 digits: wide products,
// sums of squares, series. It is slow, and callers bound its size.
class BigDecimal {
 public:
  BigDecimal() = default;
  BigDecimal(Int128 coefficient, int32_t scale = 0);
  explicit BigDecimal(const Numeric& finite) : BigDecimal(finite.coefficient, finite.scale) {}

  int sign() const { return limbs_.empty() ? 0 : negative_ ? -1 : 1; }
  int32_t scale() const { return scale_; }
  // The power of ten of the first digit. The value is not zero.
  int32_t exponent() const { return digits() - 1 - scale_; }

  BigDecimal operator-() const;
  friend BigDecimal operator+(const BigDecimal& a, const BigDecimal& b);
  friend BigDecimal operator-(const BigDecimal& a, const BigDecimal& b) { return a + -b; }
  friend BigDecimal operator*(const BigDecimal& a, const BigDecimal& b);

  // To `scale` decimals. The divisor is not zero.
  BigDecimal DividedBy(const BigDecimal& divisor, int32_t scale,
                       Rounding rounding = Rounding::kHalfAwayFromZero) const;
  // The scale that PostgreSQL gives this quotient.
  int32_t QuotientScale(const BigDecimal& divisor) const;
  BigDecimal Rounded(int32_t scale, Rounding rounding = Rounding::kHalfAwayFromZero) const;
  BigDecimal SquareRoot(int32_t scale) const;  // Of a value that is not negative.

  Result<Numeric> ToNumeric() const;
  double ToDouble() const;

 private:
  int32_t digits() const;

  std::vector<uint32_t> limbs_;  // In base 10^9, lowest first, with no zero at the top.
  int32_t scale_ = 0;
  bool negative_ = false;
};

}  // namespace colonnade
