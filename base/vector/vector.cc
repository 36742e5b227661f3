#include "base/vector/vector.h"

#include <algorithm>
#include <cstring>

namespace colonnade {
namespace {

template <typename T>
void GatherSlots(const T* from, std::span<const uint32_t> slots, T* __restrict into) {
  for (size_t i = 0; i < slots.size(); ++i) into[i] = from[slots[i]];
}

}  // namespace

Vector Vector::Allocate(Type type, size_t size) {
  const Physical physical = type.physical();
  const size_t bytes = size * WidthOf(physical);
  return Flat(type, size,
              physical == Physical::kString ? Buffer::Zeroed(bytes) : Buffer::Allocate(bytes));
}

Vector Vector::Flat(Type type, size_t size, Buffer values, Buffer nulls,
                    std::shared_ptr<StringHeap> heap) {
  CHECK(values.size() >= size * WidthOf(type.physical()));
  CHECK(nulls.empty() || nulls.size() >= size);
  Vector vector;
  vector.type_ = type;
  vector.size_ = size;
  vector.values_ = std::move(values);
  if (!nulls.empty()) vector.nulls_ = std::move(nulls);
  vector.heap_ = std::move(heap);
  return vector;
}

Vector Vector::Constant(const Value& value, size_t size) {
  Vector vector = FromValues(value.type(), {&value, 1});
  vector.shape_ = Shape::kConstant;
  vector.size_ = size;
  return vector;
}

Vector Vector::Dictionary(std::shared_ptr<const Vector> entries, Buffer codes, size_t size) {
  CHECK(entries->is_flat() && codes.size() >= size * sizeof(uint32_t));
  Vector vector;
  vector.type_ = entries->type();
  vector.shape_ = Shape::kDictionary;
  vector.size_ = size;
  vector.codes_ = std::move(codes);
  vector.dictionary_ = std::move(entries);
  return vector;
}

Vector Vector::FromValues(Type type, std::span<const Value> values) {
  Vector vector = Allocate(type, values.size());
  for (size_t row = 0; row < values.size(); ++row) vector.Set(row, values[row]);
  return vector;
}

Value Vector::Get(size_t row) const {
  CHECK(row < size_);
  if (IsNull(row)) return Value::Null(type_);
  return VisitPhysical(type_.physical(),
                       [&]<typename T>() { return Value::Of(type_, view<T>()[row]); });
}

uint8_t* Vector::mutable_nulls() {
  if (nulls_.empty()) nulls_ = Buffer::Zeroed(size_);
  return nulls_.mutable_as<uint8_t>();
}

StringHeap& Vector::mutable_heap() {
  if (heap_ == nullptr) heap_ = std::make_shared<StringHeap>();
  return *heap_;
}

void Vector::SetNull(size_t row) {
  const size_t width = WidthOf(type_.physical());
  std::memset(values_.mutable_data() + row * width, 0, width);
  mutable_nulls()[row] = 1;
}

void Vector::Set(size_t row, const Value& value) {
  CHECK(is_flat() && row < size_);
  if (value.is_null()) return SetNull(row);
  if (!nulls_.empty()) mutable_nulls()[row] = 0;
  const Physical physical = type_.physical();
  CHECK(value.type().physical() == physical);
  if (physical == Physical::kString) return SetString(row, value.bytes());
  const size_t width = WidthOf(physical);
  value.bytes().copy(values_.mutable_data() + row * width, width);
}

Vector Vector::Flatten() const {
  if (is_flat()) return *this;
  if (shape_ == Shape::kDictionary) return dictionary_->Gather({codes(), size_});
  Buffer values = Buffer::Allocate(size_ * WidthOf(type_.physical()));
  VisitPhysical(type_.physical(), [&]<typename T>() {
    std::fill_n(values.mutable_as<T>(), size_, *values_.as<T>());
  });
  Vector flat = Flat(type_, size_, std::move(values), {}, heap_);
  if (size_ > 0 && IsNull(0)) std::memset(flat.mutable_nulls(), 1, size_);
  return flat;
}

Vector Vector::Slice(size_t offset, size_t size) const {
  CHECK(offset + size <= size_);
  Vector slice = *this;
  slice.size_ = size;
  if (shape_ == Shape::kDictionary) {
    slice.codes_ = codes_.Slice(offset * sizeof(uint32_t), size * sizeof(uint32_t));
  } else if (is_flat()) {
    const size_t width = WidthOf(type_.physical());
    slice.values_ = values_.Slice(offset * width, size * width);
    if (!nulls_.empty()) slice.nulls_ = nulls_.Slice(offset, size);
  }
  return slice;
}

Vector Vector::Select(const Buffer& rows, size_t count) const {
  if (is_constant()) return Repeat(0, count);
  if (is_flat()) return Dictionary(std::make_shared<const Vector>(*this), rows, count);
  Buffer selected = Buffer::Allocate(count * sizeof(uint32_t));
  GatherSlots(codes(), {rows.as<uint32_t>(), count}, selected.mutable_as<uint32_t>());
  return Dictionary(dictionary_, std::move(selected), count);
}

Vector Vector::Gather(std::span<const uint32_t> rows) const {
  if (is_constant()) return Repeat(0, rows.size()).Flatten();
  if (shape_ == Shape::kDictionary) {
    Buffer slots = Buffer::Allocate(rows.size_bytes());
    GatherSlots(codes(), rows, slots.mutable_as<uint32_t>());
    return dictionary_->Gather({slots.as<uint32_t>(), rows.size()});
  }
  Buffer values = Buffer::Allocate(rows.size() * WidthOf(type_.physical()));
  VisitPhysical(type_.physical(),
                [&]<typename T>() { GatherSlots(values_.as<T>(), rows, values.mutable_as<T>()); });
  Buffer gathered_nulls;
  if (!nulls_.empty()) {
    gathered_nulls = Buffer::Allocate(rows.size());
    GatherSlots(nulls(), rows, gathered_nulls.mutable_as<uint8_t>());
  }
  return Flat(type_, rows.size(), std::move(values), std::move(gathered_nulls), heap_);
}

Vector Vector::Repeat(size_t row, size_t count) const {
  Vector repeated = is_constant() ? *this : slots().Slice(view<char>().slot(row), 1);
  repeated.shape_ = Shape::kConstant;
  repeated.size_ = count;
  return repeated;
}

Vector Vector::WithType(Type type) const {
  if (type == type_) return *this;
  CHECK(type.physical() == type_.physical());
  Vector retyped = *this;
  retyped.type_ = type;
  if (dictionary_ != nullptr) {
    retyped.dictionary_ = std::make_shared<const Vector>(dictionary_->WithType(type));
  }
  return retyped;
}

size_t Vector::EstimateBytes() const {
  size_t bytes = size_ * (WidthOf(type_.physical()) + (nulls() == nullptr ? 0 : 1));
  if (type_.physical() != Physical::kString || heap() == nullptr) return bytes;
  const VectorView<StringRef> strings = view<StringRef>();
  for (size_t row = 0; row < size_; ++row) {
    if (!strings[row].is_inline()) bytes += strings[row].size();
  }
  return bytes;
}

Vector Concatenate(Type type, std::span<const Vector> pieces) {
  if (pieces.size() == 1) return pieces[0].Flatten();
  size_t rows = 0;
  for (const Vector& piece : pieces) rows += piece.size();
  const size_t width = WidthOf(type.physical());
  Vector whole = Vector::Flat(type, rows, Buffer::Allocate(rows * width));
  size_t offset = 0;
  for (const Vector& piece : pieces) {
    if (piece.size() == 0) continue;
    CHECK(piece.type().physical() == type.physical());
    const Vector flat = piece.Flatten();
    std::memcpy(whole.mutable_values<char>() + offset * width, flat.values<char>(),
                flat.size() * width);
    if (flat.nulls() != nullptr) {
      std::memcpy(whole.mutable_nulls() + offset, flat.nulls(), flat.size());
    }
    if (flat.heap() != nullptr) whole.mutable_heap().Retain(flat.heap());
    offset += flat.size();
  }
  return whole;
}

}  // namespace colonnade
