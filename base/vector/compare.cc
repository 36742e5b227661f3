#include "base/vector/compare.h"

#include <string>

#include "base/types/ascii.h"
#include "base/types/composite.h"
#include "base/types/interval.h"
#include "base/types/numeric.h"
#include "base/vector/key_encoding.h"

namespace colonnade {
namespace {

template <typename T>
int CompareFixed(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return FloatLess(b, a) - FloatLess(a, b);
  } else if constexpr (std::is_same_v<T, Interval>) {
    return CompareFixed(SpanOf(a), SpanOf(b));
  } else if constexpr (std::is_same_v<T, Numeric>) {
    return Compare(a, b);
  } else {
    return (a > b) - (a < b);
  }
}

int CompareStringBytes(Type type, std::string_view a, std::string_view b) {
  if (ComparesPhysically(type)) return a.compare(b);
  if (type.is(TypeId::kChar)) return TrimPadding(a).compare(TrimPadding(b));
  std::string a_key;
  std::string b_key;
  AppendKeyBytes(type, a, a_key);
  AppendKeyBytes(type, b, b_key);
  return a_key.compare(b_key);
}

int CompareDatums(Type type, Datum a, Datum b) {
  return a && b ? CompareBytes(type, *a, *b) : b.has_value() - a.has_value();
}

}  // namespace

bool IsComparable(Type type) { return type.id != TypeId::kJson; }

bool ComparesPhysically(Type type) {
  if (type.array) return false;
  switch (type.id) {
    case TypeId::kNumeric:
    case TypeId::kChar:
      return type.precision >= 0;
    case TypeId::kReal:
    case TypeId::kDouble:
    case TypeId::kInterval:
    case TypeId::kJsonb:
    case TypeId::kRecord:
      return false;
    default:
      return true;
  }
}

int CompareBytes(Type type, std::string_view a, std::string_view b) {
  return VisitPhysical(type.physical(), [&]<typename T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      return CompareStringBytes(type, a, b);
    } else {
      CHECK(a.size() == sizeof(T) && b.size() == sizeof(T));
      return CompareFixed(FromBytes<T>(a), FromBytes<T>(b));
    }
  });
}

int CompareValues(const Value& a, const Value& b) {
  return CompareDatums(a.type(), DatumOf(a), DatumOf(b));
}

int CompareRows(const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  return CompareDatums(a.type(), DatumAt(a, a_row), DatumAt(b, b_row));
}

}  // namespace colonnade
