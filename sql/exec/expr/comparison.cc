#include "sql/exec/expr/comparison.h"

#include <type_traits>

#include "base/vector/compare.h"

namespace colonnade::sql::exec {
namespace {

// Each side is flat or constant. All comparisons are made of `=` and `<`.
template <typename T, typename Test>
void Apply(const Vector& left, const Vector& right, uint8_t* __restrict out, Test test) {
  const T* a = left.values<T>();
  const T* b = right.values<T>();
  const size_t rows = left.size();
  if (right.is_constant()) {
    for (size_t row = 0; row < rows; ++row) out[row] = test(a[row], *b);
  } else if (left.is_constant()) {
    for (size_t row = 0; row < rows; ++row) out[row] = test(*a, b[row]);
  } else {
    for (size_t row = 0; row < rows; ++row) out[row] = test(a[row], b[row]);
  }
}

void EqualOrLess(bool equal, const Vector& left, const Vector& right, uint8_t* out) {
  VisitPhysical(left.type().physical(), [&]<typename T>() {
    if constexpr (std::is_floating_point_v<T>) {
      if (equal) return Apply<T>(left, right, out, [](T a, T b) { return FloatEqual(a, b); });
      return Apply<T>(left, right, out, [](T a, T b) { return FloatLess(a, b); });
    } else if constexpr (!std::is_class_v<T>) {
      if (equal) return Apply<T>(left, right, out, std::equal_to());
      return Apply<T>(left, right, out, std::less());
    } else {
      if constexpr (std::is_same_v<T, StringRef>) {
        if (ComparesPhysically(left.type()) && ComparesPhysically(right.type())) {
          if (equal) return Apply<T>(left, right, out, std::equal_to());
          return Apply<T>(left, right, out,
                          [](const T& a, const T& b) { return CompareStrings(a, b) < 0; });
        }
      }
      for (size_t row = 0; row < left.size(); ++row) {
        const int order = CompareRows(left, row, right, row);
        out[row] = equal ? order == 0 : order < 0;
      }
    }
  });
}

bool IsNullConstant(const Vector& vector) { return vector.is_constant() && vector.IsNull(0); }

}  // namespace

Vector CompareVectors(Comparison comparison, const Vector& left, const Vector& right) {
  using enum Comparison;
  const size_t rows = left.size();
  const auto plain = [](const Vector& side, bool may_stay_constant) {
    return may_stay_constant && side.is_constant() && !IsNullConstant(side) ? side : side.Flatten();
  };
  const Vector b = plain(right, true);
  const Vector a = plain(left, !b.is_constant());

  Vector result = Vector::Allocate(TypeId::kBoolean, rows);
  auto* out = result.mutable_values<uint8_t>();
  const bool null_safe = comparison == kNotDistinct || comparison == kDistinct;
  const bool swapped = comparison == kGreater || comparison == kLessOrEqual;
  EqualOrLess(null_safe || comparison == kEqual || comparison == kNotEqual, swapped ? b : a,
              swapped ? a : b, out);

  const uint8_t* a_nulls = a.is_flat() ? a.nulls() : nullptr;
  const uint8_t* b_nulls = b.is_flat() ? b.nulls() : nullptr;
  if (a_nulls != nullptr && b_nulls != nullptr) {
    if (null_safe) {
      for (size_t row = 0; row < rows; ++row) {
        out[row] = (a_nulls[row] | b_nulls[row]) != 0 ? a_nulls[row] & b_nulls[row] : out[row];
      }
    } else {
      uint8_t* nulls = result.mutable_nulls();
      for (size_t row = 0; row < rows; ++row) nulls[row] = a_nulls[row] | b_nulls[row];
    }
  } else if (a_nulls != nullptr || b_nulls != nullptr) {
    const Vector& nullable = a_nulls != nullptr ? a : b;
    const uint8_t* nulls = nullable.nulls();
    if (null_safe) {
      for (size_t row = 0; row < rows; ++row) out[row] &= nulls[row] ^ 1;
    } else {
      result.set_nulls(nullable.null_buffer());
    }
  }
  if (comparison == kNotEqual || comparison == kDistinct || comparison == kLessOrEqual ||
      comparison == kGreaterOrEqual) {
    for (size_t row = 0; row < rows; ++row) out[row] ^= 1;
  }
  return result;
}

}  // namespace colonnade::sql::exec
