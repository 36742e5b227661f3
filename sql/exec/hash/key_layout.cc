#include "sql/exec/hash/key_layout.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/types/type_name.h"
#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "base/vector/key_encoding.h"

namespace colonnade::sql::exec {
namespace {

uint64_t Mix(uint64_t so_far, uint64_t word) {
  const UInt128 product = static_cast<UInt128>(so_far ^ word) * 0x9E3779B97F4A7C15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

const StringRef& StringAt(const uint64_t* key, size_t index) {
  return reinterpret_cast<const StringRef*>(key)[index];
}

// One spelling for zero and one for NaN.
template <typename T>
T Canonical(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + T{0};
  } else {
    return value;
  }
}

template <typename T>
void PackColumn(const Vector& column, size_t rows, char* out, size_t stride) {
  const auto store = [=](size_t row, T value) {
    value = Canonical(value);
    std::memcpy(out + row * stride, &value, sizeof value);
  };
  const VectorView<T> view = column.view<T>();
  if (view.nulls == nullptr && column.is_flat()) {
    for (size_t row = 0; row < rows; ++row) store(row, view.values[row]);
  } else {
    for (size_t row = 0; row < rows; ++row) store(row, view.is_null(row) ? T{} : view[row]);
  }
}

}  // namespace

KeyLayout::KeyLayout(std::span<const Type> types, bool nullable) : nullable_(nullable) {
  for (const Type type : types) {
    const Form form = ComparesPhysically(type) ? Form::kPlain
                      : IsFloat(type)          ? Form::kFloat
                                               : Form::kEncoded;
    const size_t width = form == Form::kEncoded ? sizeof(StringRef) : WidthOf(type.physical());
    fields_.push_back({type, form, width});
  }
  const auto is_string = [](const Field* field) {
    return field->form == Form::kEncoded || field->type.physical() == Physical::kString;
  };
  std::vector<Field*> placed;
  for (Field& field : fields_) placed.push_back(&field);
  std::ranges::stable_sort(placed, std::greater(), [&](const Field* field) {
    return std::pair(is_string(field), field->width);
  });
  for (Field* field : placed) {
    field->offset = std::exchange(null_offset_, null_offset_ + field->width);
    strings_ += is_string(field);
  }
  const size_t bytes = null_offset_ + (nullable ? (fields_.size() + 7) / 8 : 0);
  words_ = std::max<size_t>(1, (bytes + 7) / 8);
}

PackedKeys KeyLayout::Pack(std::span<const Vector> columns, size_t rows) const {
  const size_t stride = words_ * sizeof(uint64_t);
  PackedKeys packed{Buffer::Zeroed(rows * stride)};
  char* out = packed.words.mutable_data();
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const Vector column =
        field.form == Form::kEncoded ? EncodeKeys(columns.subspan(i, 1), {}, rows) : columns[i];
    VisitPhysical(column.type().physical(),
                  [&]<typename T>() { PackColumn<T>(column, rows, out + field.offset, stride); });
    if (column.heap() != nullptr) packed.strings.push_back(column);
    if (!nullable_ || column.nulls() == nullptr) continue;
    const VectorView<char> view = column.view<char>();
    char* flags = out + null_offset_ + i / 8;
    for (size_t row = 0; row < rows; ++row) flags[row * stride] |= view.is_null(row) << i % 8;
  }
  return packed;
}

void KeyLayout::Hash(const uint64_t* keys, size_t rows, uint64_t* hashes) const {
  constexpr uint64_t kSeed = 0x2545F4914F6CDD1D;
  constexpr uint64_t kSpread = 0xD6E8FEB86659FD93;
  if (words_ == 1) {
    for (size_t row = 0; row < rows; ++row) hashes[row] = Mix(kSeed, keys[row]) * kSpread;
    return;
  }
  for (size_t row = 0; row < rows; ++row, keys += words_) {
    uint64_t hash = kSeed;
    for (size_t i = 0; i < strings_; ++i) {
      const StringRef& text = StringAt(keys, i);
      hash = Mix(Mix(hash, text.head()), text.is_inline() ? text.tail() : HashString(text.view()));
    }
    for (size_t i = 2 * strings_; i < words_; ++i) hash = Mix(hash, keys[i]);
    hashes[row] = hash * kSpread;
  }
}

bool KeyLayout::EqualWithLongStrings(const uint64_t* a, const uint64_t* b) const {
  for (size_t i = 0; i < strings_; ++i) {
    if (StringAt(a, i) != StringAt(b, i)) return false;
  }
  return std::equal(a + 2 * strings_, a + words_, b + 2 * strings_);
}

Vector KeyLayout::Unpack(size_t column, const uint64_t* keys, size_t rows,
                         std::shared_ptr<StringHeap> heap) const {
  const Field& field = fields_[column];
  const size_t stride = words_ * sizeof(uint64_t);
  const char* bytes = reinterpret_cast<const char*>(keys);
  if (field.type.physical() != Physical::kString) heap = nullptr;
  Vector vector =
      Vector::Flat(field.type, rows, Buffer::Allocate(rows * field.width), {}, std::move(heap));
  VisitPhysical(field.type.physical(), [&]<typename T>() {
    char* out = vector.mutable_values<char>();
    for (size_t row = 0; row < rows; ++row) {
      std::memcpy(out + row * sizeof(T), bytes + row * stride + field.offset, sizeof(T));
    }
  });
  for (size_t row = 0; nullable_ && row < rows; ++row) {
    if ((bytes[row * stride + null_offset_ + column / 8] >> column % 8 & 1) != 0) {
      vector.mutable_nulls()[row] = 1;
    }
  }
  return vector;
}

}  // namespace colonnade::sql::exec
