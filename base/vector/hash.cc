#include "base/vector/hash.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "base/types/composite.h"
#include "base/types/interval.h"
#include "base/types/numeric.h"
#include "base/vector/compare.h"
#include "base/vector/key_encoding.h"

namespace colonnade {
namespace {

// Unlike a product of the two words, this loses neither when the other has some particular value.
uint64_t HashWords(uint64_t first, uint64_t second) {
  const UInt128 product = UInt128{first ^ 0xBB67AE8584CAA73B} * 0x9E3779B97F4A7C15;
  return HashInteger(static_cast<int64_t>(product ^ (product >> 64) ^ second));
}

uint64_t HashLongString(std::string_view bytes) {
  const auto word = [&](size_t at) { return FromBytes<uint64_t>({bytes.data() + at, 8}); };
  uint64_t state = bytes.size() * 0xD6E8FEB86659FD93;
  size_t at = 0;
  for (; at + 16 < bytes.size(); at += 16) state = HashWords(state ^ word(at), word(at + 8));
  return HashWords(state ^ word(std::min(at, bytes.size() - 8)), word(bytes.size() - 8));
}

uint64_t HashOne(std::integral auto value) { return HashInteger(value); }

uint64_t HashOne(Int128 value) {
  const auto low = static_cast<int64_t>(value);
  return value == low ? HashInteger(low) : HashWords(low, value >> 64);
}

uint64_t HashOne(std::floating_point auto value) {
  // Adding zero turns -0 into 0.
  return HashInteger(std::isnan(value) ? -1 : std::bit_cast<int64_t>(double{value} + 0.0));
}

uint64_t HashOne(const Interval& value) { return HashOne(SpanOf(value)); }

uint64_t HashOne(const Numeric& value) {
  const Numeric trimmed = TrimScale(value);
  return HashWords(HashOne(trimmed.coefficient),
                   uint64_t{4} * trimmed.scale + static_cast<uint64_t>(value.kind));
}

uint64_t HashOne(const StringRef& value) {
  return value.is_inline() ? HashWords(value.head(), value.tail()) : HashLongString(value.view());
}

uint64_t HashThroughKey(Type type, std::string_view bytes) {
  std::string key;
  AppendKeyBytes(type, bytes, key);
  return HashString(key);
}

template <typename T, typename Hash>
void HashRows(const Vector& vector, uint64_t* __restrict hashes, Hash hash) {
  const VectorView<T> view = vector.view<T>();
  const size_t rows = vector.size();
  if (vector.is_flat() && view.nulls == nullptr) {
    for (size_t row = 0; row < rows; ++row) hashes[row] = hash(view.values[row]);
  } else {
    for (size_t row = 0; row < rows; ++row) {
      hashes[row] = view.is_null(row) ? kNullHash : hash(view[row]);
    }
  }
}

}  // namespace

uint64_t HashString(std::string_view bytes) { return HashOne(StringRef(bytes)); }

uint64_t HashValue(const Value& value) {
  uint64_t hash = 0;
  HashVector(Vector::Constant(value, 1), &hash);
  return hash;
}

void HashVector(const Vector& vector, uint64_t* hashes) {
  const Type type = vector.type();
  const size_t rows = vector.size();
  if (vector.is_constant() && rows > 1) {
    HashVector(vector.Slice(0, 1), hashes);
    std::fill_n(hashes + 1, rows - 1, hashes[0]);
  } else if (vector.dictionary() != nullptr && vector.dictionary()->size() < rows / 2) {
    Buffer entries = Buffer::Allocate(vector.dictionary()->size() * sizeof(uint64_t));
    HashVector(*vector.dictionary(), entries.mutable_as<uint64_t>());
    const uint32_t* codes = vector.codes();
    for (size_t row = 0; row < rows; ++row) hashes[row] = entries.as<uint64_t>()[codes[row]];
  } else if (type.physical() == Physical::kString && !ComparesPhysically(type)) {
    HashRows<StringRef>(vector, hashes,
                        [&](const StringRef& value) { return HashThroughKey(type, value.view()); });
  } else {
    VisitPhysical(type.physical(), [&]<typename T>() {
      HashRows<T>(vector, hashes, [](const T& value) { return HashOne(value); });
    });
  }
}

void HashColumns(std::span<const Vector> columns, size_t rows, uint64_t* hashes) {
  if (columns.empty()) return void(std::fill_n(hashes, rows, 0));
  HashVector(columns[0], hashes);
  if (columns.size() == 1) return;
  Buffer scratch = Buffer::Allocate(rows * sizeof(uint64_t));
  auto* next = scratch.mutable_as<uint64_t>();
  for (const Vector& column : columns.subspan(1)) {
    HashVector(column, next);
    for (size_t row = 0; row < rows; ++row) hashes[row] = CombineHashes(hashes[row], next[row]);
  }
}

}  // namespace colonnade
