#include "tablet/integers.h"

#include <type_traits>

#include "tablet/encoding/bytes.h"

namespace colonnade::tablet {
namespace {

template <typename T>
constexpr bool kIsWord = std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t);

}  // namespace

bool IsStoredAsInteger(Type type) { return type.physical() <= Physical::kInt64; }

int64_t IntegerOf(Type type, std::string_view bytes) {
  return VisitPhysical(type.physical(), [&]<typename T>() -> int64_t {
    CHECK(bytes.size() == sizeof(T));
    if constexpr (kIsWord<T>) return LoadUnaligned<T>(bytes.data());
    UNREACHABLE();
  });
}

std::vector<int64_t> IntegersOf(const Vector& values) {
  const Vector flat = values.Flatten();
  return VisitPhysical(flat.type().physical(), [&]<typename T>() -> std::vector<int64_t> {
    if constexpr (kIsWord<T>) {
      return std::vector<int64_t>(flat.values<T>(), flat.values<T>() + flat.size());
    }
    UNREACHABLE();
  });
}

}  // namespace colonnade::tablet
