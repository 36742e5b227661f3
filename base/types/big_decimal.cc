#include "base/types/big_decimal.h"

#include <algorithm>
#include <cmath>

namespace colonnade {
namespace {

using Limbs = std::vector<uint32_t>;
constexpr int32_t kLimbDigits = 9;
constexpr uint32_t kBase = 1'000'000'000;

Limbs Trimmed(Limbs limbs) {
  while (!limbs.empty() && limbs.back() == 0) limbs.pop_back();
  return limbs;
}

bool Less(const Limbs& a, const Limbs& b) {
  if (a.size() != b.size()) return a.size() < b.size();
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

// a + sign * b, which must not be negative.
Limbs Sum(Limbs a, const Limbs& b, int sign = 1) {
  a.resize(std::max(a.size(), b.size()) + 1);
  int64_t carry = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const int64_t total = a[i] + carry + (i < b.size() ? sign * int64_t{b[i]} : 0);
    carry = total < 0 ? -1 : total / kBase;
    a[i] = total - carry * kBase;
  }
  return Trimmed(std::move(a));
}

Limbs Product(const Limbs& a, const Limbs& b) {
  Limbs product(a.size() + b.size());
  for (size_t i = 0; i < a.size(); ++i) {
    uint64_t carry = 0;
    for (size_t j = 0; j < b.size(); ++j) {
      carry += product[i + j] + uint64_t{a[i]} * b[j];
      product[i + j] = carry % kBase;
      carry /= kBase;
    }
    product[i + b.size()] = carry;
  }
  return Trimmed(std::move(product));
}

Limbs TimesPowerOfTen(const Limbs& limbs, int32_t power) {
  Limbs shifted = Product(limbs, {static_cast<uint32_t>(kPowersOfTen[power % kLimbDigits])});
  if (!shifted.empty()) shifted.insert(shifted.begin(), power / kLimbDigits, 0);
  return shifted;
}

// The limbs from `first` upwards, which hold at most 38 digits.
UInt128 Top(const Limbs& limbs, size_t first) {
  UInt128 top = 0;
  for (size_t i = limbs.size(); i > first; --i) top = top * kBase + limbs[i - 1];
  return top;
}

Limbs Quotient(const Limbs& dividend, const Limbs& divisor, Limbs& remainder) {
  Limbs quotient(dividend.size());
  const size_t ignored = divisor.size() - std::min<size_t>(divisor.size(), 3);
  // Rounding the divisor up makes a guess too small by at most one.
  const UInt128 divisor_top = Top(divisor, ignored) + (ignored > 0);
  for (size_t i = dividend.size(); i-- > 0;) {
    if (!remainder.empty() || dividend[i] != 0) remainder.insert(remainder.begin(), dividend[i]);
    if (Less(remainder, divisor)) continue;
    quotient[i] = Top(remainder, ignored) / divisor_top;
    remainder = Sum(std::move(remainder), Product(divisor, {quotient[i]}), -1);
    for (; !Less(remainder, divisor); ++quotient[i]) remainder = Sum(remainder, divisor, -1);
  }
  return Trimmed(std::move(quotient));
}

}  // namespace

BigDecimal::BigDecimal(Int128 coefficient, int32_t scale)
    : scale_(scale), negative_(coefficient < 0) {
  const auto bits = static_cast<UInt128>(coefficient);
  for (UInt128 rest = negative_ ? -bits : bits; rest != 0; rest /= kBase) {
    limbs_.push_back(rest % kBase);
  }
}

int32_t BigDecimal::digits() const {
  if (limbs_.empty()) return 0;
  return static_cast<int32_t>(limbs_.size() - 1) * kLimbDigits + CountDigits(limbs_.back());
}

BigDecimal BigDecimal::operator-() const {
  BigDecimal negated = *this;
  negated.negative_ = !negative_;
  return negated;
}

BigDecimal operator+(const BigDecimal& a, const BigDecimal& b) {
  BigDecimal sum(0, std::max(a.scale_, b.scale_));
  Limbs larger = TimesPowerOfTen(a.limbs_, sum.scale_ - a.scale_);
  Limbs smaller = TimesPowerOfTen(b.limbs_, sum.scale_ - b.scale_);
  sum.negative_ = a.negative_;
  if (Less(larger, smaller)) {
    larger.swap(smaller);
    sum.negative_ = b.negative_;
  }
  sum.limbs_ = Sum(std::move(larger), smaller, a.negative_ == b.negative_ ? 1 : -1);
  return sum;
}

BigDecimal operator*(const BigDecimal& a, const BigDecimal& b) {
  BigDecimal product(0, a.scale_ + b.scale_);
  product.limbs_ = Product(a.limbs_, b.limbs_);
  product.negative_ = a.negative_ != b.negative_;
  return product;
}

BigDecimal BigDecimal::DividedBy(const BigDecimal& divisor, int32_t scale,
                                 Rounding rounding) const {
  CHECK(divisor.sign() != 0);
  const int32_t shift = scale + divisor.scale_ - scale_;
  const Limbs denominator = TimesPowerOfTen(divisor.limbs_, std::max(-shift, 0));
  Limbs remainder;
  BigDecimal quotient(0, scale);
  quotient.limbs_ = Quotient(TimesPowerOfTen(limbs_, std::max(shift, 0)), denominator, remainder);
  quotient.negative_ = negative_ != divisor.negative_;
  const bool away = rounding == Rounding::kHalfAwayFromZero
                        ? !Less(Sum(remainder, remainder), denominator)
                        : rounding == (quotient.negative_ ? Rounding::kFloor : Rounding::kCeiling);
  if (away && !remainder.empty()) quotient.limbs_ = Sum(quotient.limbs_, {1});
  return quotient;
}

int32_t BigDecimal::QuotientScale(const BigDecimal& divisor) const {
  const auto leading = [](const BigDecimal& value) {
    const size_t ignored = value.limbs_.size() - std::min<size_t>(value.limbs_.size(), 2);
    return Numeric{static_cast<Int128>(Top(value.limbs_, ignored)),
                   value.scale_ - static_cast<int32_t>(ignored) * kLimbDigits};
  };
  return colonnade::QuotientScale(leading(*this), leading(divisor),
                                  std::max(scale_, divisor.scale_));
}

BigDecimal BigDecimal::Rounded(int32_t scale, Rounding rounding) const {
  return DividedBy(1, scale, rounding);
}

BigDecimal BigDecimal::SquareRoot(int32_t scale) const {
  if (sign() == 0) return {0, scale};
  // Newton's steps fall from a first guess that is too large to the truncated root.
  const int32_t working_scale = scale + 1;
  const int32_t half_exponent = exponent() / 2;
  const double leading_root = std::sqrt((*this * BigDecimal(1, 2 * half_exponent)).ToDouble());
  BigDecimal root = BigDecimal(static_cast<int64_t>(leading_root * 1e14) + 2, 14 - half_exponent)
                        .Rounded(working_scale, Rounding::kCeiling);
  while (root.sign() != 0) {
    const BigDecimal next = (root + DividedBy(root, working_scale, Rounding::kTowardZero))
                                .DividedBy(2, working_scale, Rounding::kTowardZero);
    if ((next - root).sign() >= 0) break;
    root = next;
  }
  return root.Rounded(scale);
}

Result<Numeric> BigDecimal::ToNumeric() const {
  const int32_t excess = digits() - Type::kMaxNumericDigits;
  if (sign() != 0 && exponent() >= Type::kMaxNumericDigits) return NumericOverflow();
  if (scale_ < 0) return Rounded(0).ToNumeric();
  if (excess > 0) return Rounded(scale_ - excess).ToNumeric();
  if (scale_ > kMaxNumericScale) return Rounded(kMaxNumericScale).ToNumeric();
  const auto magnitude = static_cast<Int128>(Top(limbs_, 0));
  return Numeric{negative_ ? -magnitude : magnitude, scale_};
}

double BigDecimal::ToDouble() const {
  const size_t ignored = limbs_.size() - std::min<size_t>(limbs_.size(), 4);
  return colonnade::ToDouble({sign() * static_cast<Int128>(Top(limbs_, ignored)),
                              scale_ - static_cast<int32_t>(ignored) * kLimbDigits});
}

}  // namespace colonnade
