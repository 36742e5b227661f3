#include "tablet/scan/predicate.h"

#include <algorithm>
#include <concepts>
#include <functional>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "base/types/composite.h"
#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "tablet/encoding/simd.h"
#include "tablet/integers.h"
#include "tablet/segment/bloom_filter.h"

namespace colonnade::tablet {
namespace {

using Kind = ColumnFilter::Kind;

// Up to this many listed values are tried one by one, and more are searched.
constexpr size_t kShortList = 12;
// With more values than this, some would pass any Bloom filter by chance.
constexpr size_t kMaxBloomProbes = 256;

int64_t NumberOf(const Value& value) { return IntegerOf(value.type(), value.bytes()); }

// Whether a value lies on the admitted side of a bound, which is above it if `sign` is positive.
bool Within(const std::optional<Bound>& bound, int sign, Type type, std::string_view bytes) {
  if (!bound) return true;
  const int order = CompareBytes(type, bytes, bound->value.bytes());
  return order == 0 ? bound->inclusive : (order > 0) == (sign > 0);
}

// Sets passes[i] to whether values[i] is one of those listed, which are sorted.
template <typename T, typename Less>
void FindListed(const T* values, size_t count, std::span<const T> listed, Less less,
                uint8_t* passes) {
  if (listed.size() > kShortList) {
    for (size_t i = 0; i < count; ++i) {
      passes[i] = std::binary_search(listed.begin(), listed.end(), values[i], less);
    }
    return;
  }
  std::fill_n(passes, count, 0);
  for (const T& wanted : listed) {
    if constexpr (kIsStoredAsInteger<T>) {
      Vectorized([=] {
        for (size_t i = 0; i < count; ++i) passes[i] |= values[i] == wanted;
      });
    } else if constexpr (std::floating_point<T>) {
      for (size_t i = 0; i < count; ++i) passes[i] |= FloatEqual(values[i], wanted);
    } else {
      for (size_t i = 0; i < count; ++i) passes[i] |= values[i] == wanted;
    }
  }
}

}  // namespace

Predicate::Predicate(ColumnFilter filter, ScanColumn source)
    : filter_(std::move(filter)), source_(source) {
  DropNullConstants();
  std::vector<Value>& values = filter_.values;
  const auto compare = [&](const Value& a, const Value& b) {
    return CompareBytes(type(), a.bytes(), b.bytes());
  };
  for (const Value& value : values) CHECK(value.type().physical() == type().physical());
  for (const std::optional<Bound>& bound : {filter_.lower, filter_.upper}) {
    CHECK(!bound || bound->value.type().physical() == type().physical());
  }
  std::ranges::sort(values, [&](auto& a, auto& b) { return compare(a, b) < 0; });
  const auto repeats =
      std::ranges::unique(values, [&](auto& a, auto& b) { return !compare(a, b); });
  values.erase(repeats.begin(), repeats.end());
  listed_ = Vector::FromValues(type(), values);
  if (kind() == Kind::kIn && values.size() <= kMaxBloomProbes) {
    hashes_.resize(values.size());
    HashVector(listed_, hashes_.data());
  }
  if (IsStoredAsInteger(type())) PrepareIntegers();
}

void Predicate::DropNullConstants() {
  const auto is_null = [](const std::optional<Bound>& bound) {
    return bound && bound->value.is_null();
  };
  const bool listed_null = std::erase_if(filter_.values, std::mem_fn(&Value::is_null)) > 0;
  if (is_null(filter_.lower) || is_null(filter_.upper) || (listed_null && kind() == Kind::kNotIn)) {
    filter_ = ColumnFilter::In(column(), {});
  }
}

void Predicate::PrepareIntegers() {
  const auto& [column, kind, lower, upper, values, test] = filter_;
  if (kind == Kind::kIn && !values.empty()) {
    integer_range_ = {NumberOf(values.front()), NumberOf(values.back())};
    is_integer_range_ =
        static_cast<uint64_t>(integer_range_->high) - integer_range_->low == values.size() - 1;
  } else if (kind == Kind::kRange) {
    const Int128 low = lower ? Int128{NumberOf(lower->value)} + !lower->inclusive : INT64_MIN;
    const Int128 high = upper ? Int128{NumberOf(upper->value)} - !upper->inclusive : INT64_MAX;
    integer_range_ = low > high
                         ? IntegerBounds{1, 0}
                         : IntegerBounds{static_cast<int64_t>(low), static_cast<int64_t>(high)};
    is_integer_range_ = true;
  }
}

Verdict Predicate::Judge(const Zone& zone) const {
  if (kind() == Kind::kTest) return Verdict::kSome;
  const Verdict on_nulls = kind() == Kind::kIsNull ? Verdict::kAll : Verdict::kNone;
  if (!zone.has_values()) return on_nulls;
  const Verdict on_values = JudgeValues(zone);
  return zone.nulls == 0 || on_values == on_nulls ? on_values : Verdict::kSome;
}

Verdict Predicate::JudgeValues(const Zone& zone) const {
  const std::optional<std::string>& min = zone.min;
  const std::optional<std::string>& max = zone.max;
  if (kind() == Kind::kIsNull) return Verdict::kNone;
  if (kind() == Kind::kIsNotNull) return Verdict::kAll;
  if (kind() == Kind::kRange) {
    if (max && !Within(filter_.lower, 1, type(), *max)) return Verdict::kNone;
    if (min && !Within(filter_.upper, -1, type(), *min)) return Verdict::kNone;
    return min && max && Admits(*min) && Admits(*max) ? Verdict::kAll : Verdict::kSome;
  }
  if (min && min == max) return Admits(*min) ? Verdict::kAll : Verdict::kNone;
  const auto first = std::ranges::partition_point(filter_.values, [&](const Value& value) {
    return min && CompareBytes(type(), value.bytes(), *min) < 0;
  });
  const bool any_inside =
      first != filter_.values.end() && !(max && CompareBytes(type(), first->bytes(), *max) > 0);
  if (any_inside) return Verdict::kSome;
  return kind() == Kind::kIn ? Verdict::kNone : Verdict::kAll;
}

bool Predicate::MayMatch(std::string_view bloom_filter) const {
  return std::ranges::any_of(hashes_,
                             [&](uint64_t hash) { return MayContain(bloom_filter, hash); });
}

bool Predicate::Admits(std::string_view bytes) const {
  if (kind() == Kind::kRange) {
    return Within(filter_.lower, 1, type(), bytes) && Within(filter_.upper, -1, type(), bytes);
  }
  const auto less = [&](std::string_view a, std::string_view b) {
    return CompareBytes(type(), a, b) < 0;
  };
  return std::ranges::binary_search(filter_.values, bytes, less, &Value::bytes) ==
         (kind() == Kind::kIn);
}

void Predicate::Run(const Vector& values, uint8_t* passes) const {
  if (kind() == Kind::kTest) return filter_.test->Run(values, passes);
  const size_t count = values.size();
  const Vector flat = values.Flatten();
  if (kind() == Kind::kIsNull || kind() == Kind::kIsNotNull) {
    std::fill_n(passes, count, kind() == Kind::kIsNotNull);
  } else {
    RunOnValues(flat, passes);
  }
  if (const uint8_t* nulls = flat.nulls()) {
    const uint8_t on_null = kind() == Kind::kIsNull;
    for (size_t i = 0; i < count; ++i) passes[i] = nulls[i] != 0 ? on_null : passes[i];
  }
}

void Predicate::RunOnValues(const Vector& flat, uint8_t* passes) const {
  const size_t count = flat.size();
  VisitPhysical(type().physical(), [&]<typename T>() {
    const T* values = flat.values<T>();
    if constexpr (kIsStoredAsInteger<T>) {
      return RunOnIntegers(values, count, passes);
    } else if constexpr (std::floating_point<T>) {
      return RunInOrder(values, count, [](T a, T b) { return FloatLess(a, b); }, passes);
    } else if constexpr (std::is_same_v<T, Int128>) {
      if (ComparesPhysically(type())) return RunInOrder(values, count, std::less(), passes);
    } else if constexpr (std::is_same_v<T, StringRef>) {
      const auto less = [](const T& a, const T& b) { return CompareStrings(a, b) < 0; };
      if (ComparesPhysically(type())) return RunInOrder(values, count, less, passes);
    }
    for (size_t i = 0; i < count; ++i) passes[i] = !flat.IsNull(i) && Admits(*DatumAt(flat, i));
  });
}

template <typename T>
void Predicate::RunOnIntegers(const T* values, size_t count, uint8_t* passes) const {
  if (!is_integer_range_) return RunInOrder(values, count, std::less(), passes);
  Vectorized([=, range = *integer_range_] {
    for (size_t i = 0; i < count; ++i) {
      passes[i] = (values[i] >= range.low) & (values[i] <= range.high);
    }
  });
}

template <typename T, typename Less>
void Predicate::RunInOrder(const T* values, size_t count, Less less, uint8_t* passes) const {
  if (kind() != Kind::kRange) {
    FindListed(values, count, {listed_.values<T>(), listed_.size()}, less, passes);
    if (kind() == Kind::kNotIn) {
      for (size_t i = 0; i < count; ++i) passes[i] ^= 1;
    }
    return;
  }
  std::fill_n(passes, count, 1);
  for (const std::optional<Bound>* bound : {&filter_.lower, &filter_.upper}) {
    if (!*bound) continue;
    // x >= b is !(x < b), and x <= b is !(b < x).
    const auto loop = [=, limit = (*bound)->value.get<T>(), negate = (*bound)->inclusive,
                       value_first = (bound == &filter_.lower) == (*bound)->inclusive] {
      if (value_first) {
        for (size_t i = 0; i < count; ++i) passes[i] &= less(values[i], limit) != negate;
      } else {
        for (size_t i = 0; i < count; ++i) passes[i] &= less(limit, values[i]) != negate;
      }
    };
    if constexpr (std::floating_point<T>) {
      Vectorized(loop);
    } else {
      loop();
    }
  }
}

}  // namespace colonnade::tablet
