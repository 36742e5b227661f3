#include "tablet/integers.h"

#include "tablet/encoding/bytes.h"

namespace colonnade::tablet {

bool IsStoredAsInteger(Type type) { return type.physical() <= Physical::kInt64; }

int64_t IntegerOf(Type type, std::string_view bytes) {
  return VisitPhysical(type.physical(), [&]<typename T>() -> int64_t {
    CHECK(bytes.size() == sizeof(T));
    if constexpr (kIsStoredAsInteger<T>) return LoadUnaligned<T>(bytes.data());
    UNREACHABLE();
  });
}

std::vector<int64_t> IntegersOf(const Vector& values) {
  const Vector flat = values.Flatten();
  return VisitPhysical(flat.type().physical(), [&]<typename T>() -> std::vector<int64_t> {
    if constexpr (kIsStoredAsInteger<T>) {
      return std::vector<int64_t>(flat.values<T>(), flat.values<T>() + flat.size());
    }
    UNREACHABLE();
  });
}

}  // namespace colonnade::tablet
