#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/check.h"
#include "base/types/type.h"

namespace colonnade {

using Int128 = __int128;
using UInt128 = unsigned __int128;

struct Interval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;
};

// A `numeric` without a declared precision: coefficient * 10^-scale, shown with `scale` decimals.
struct Numeric {
  enum class Kind : int32_t { kFinite, kNaN, kInfinity, kMinusInfinity };

  Int128 coefficient = 0;
  int32_t scale = 0;
  Kind kind = Kind::kFinite;
  int64_t unused = 0;  // Leaves no padding, so that equal bytes mean equal values.
};

// A string in 16 bytes. A short one lies inside, padded with zeros; a longer one keeps its first
// four bytes here and points to memory that its vector's StringHeap keeps alive.
class StringRef {
 public:
  static constexpr size_t kInlineBytes = 12;

  StringRef() = default;
  explicit StringRef(std::string_view text) : size_(text.size()) {
    const char* data = text.data();
    if (is_inline()) {
      text.copy(bytes_, text.size());
    } else {
      std::memcpy(bytes_, data, kPrefixBytes);
      std::memcpy(bytes_ + kPrefixBytes, &data, sizeof data);
    }
  }

  uint32_t size() const { return size_; }
  bool is_inline() const { return size_ <= kInlineBytes; }
  // For a short string this points into the StringRef itself, so take it from one that stays put.
  const char* data() const [[clang::lifetimebound]] {
    return is_inline() ? bytes_ : reinterpret_cast<const char*>(tail());
  }
  std::string_view view() const [[clang::lifetimebound]] { return {data(), size_}; }

  // The size and the first four bytes.
  uint64_t head() const {
    uint64_t word = 0;
    std::memcpy(&word, this, sizeof word);
    return word;
  }
  // The rest of a short string, or the address of a long one.
  uint64_t tail() const {
    uint64_t word = 0;
    std::memcpy(&word, bytes_ + kPrefixBytes, sizeof word);
    return word;
  }

  friend bool operator==(const StringRef& a, const StringRef& b) {
    if (a.head() != b.head()) return false;
    return a.tail() == b.tail() || (!a.is_inline() && a.view() == b.view());
  }

 private:
  static constexpr size_t kPrefixBytes = 4;

  alignas(8) uint32_t size_ = 0;
  char bytes_[kInlineBytes] = {};
};

static_assert(sizeof(StringRef) == 16 && sizeof(Interval) == 16 && sizeof(Numeric) == 32);

// Calls `visit.template operator()<T>()` with the C++ type of a physical type:
//   VisitPhysical(type.physical(), [&]<typename T>() { ... });
// A boolean is a uint8_t that is 0 or 1.
template <typename Visitor>
decltype(auto) VisitPhysical(Physical physical, Visitor&& visit) {
  // clang-format off
  switch (physical) {
    case Physical::kBool: return visit.template operator()<uint8_t>();
    case Physical::kInt16: return visit.template operator()<int16_t>();
    case Physical::kInt32: return visit.template operator()<int32_t>();
    case Physical::kInt64: return visit.template operator()<int64_t>();
    case Physical::kInt128: return visit.template operator()<Int128>();
    case Physical::kFloat: return visit.template operator()<float>();
    case Physical::kDouble: return visit.template operator()<double>();
    case Physical::kInterval: return visit.template operator()<Interval>();
    case Physical::kNumeric: return visit.template operator()<Numeric>();
    case Physical::kString: return visit.template operator()<StringRef>();
  }
  // clang-format on
  UNREACHABLE();
}

}  // namespace colonnade
