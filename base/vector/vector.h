#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/types/physical.h"
#include "base/types/type.h"
#include "base/types/value.h"
#include "base/vector/string_heap.h"

namespace colonnade {

// Reads a vector of any shape with one loop. It lives no longer than the vector.
template <typename T>
struct VectorView {
  size_t slot(size_t row) const { return codes == nullptr ? row & row_mask : codes[row]; }
  bool is_null(size_t row) const { return nulls != nullptr && nulls[slot(row)] != 0; }
  const T& operator[](size_t row) const { return values[slot(row)]; }

  const T* values;
  const uint8_t* nulls;
  const uint32_t* codes;
  size_t row_mask;  // Zero for a constant.
};

// A column of values. Copies are cheap and share the values, so only the code that allocated a
// vector writes to it, and only before handing it on. The slot of a NULL holds some value that is
// safe to read (for a string, a valid reference) and means nothing.
class Vector {
 public:
  enum class Shape : uint8_t {
    kFlat,        // Row i is in slot i.
    kConstant,    // Every row is in slot 0.
    kDictionary,  // Row i is in slot codes()[i] of dictionary(). Also the result of a selection.
  };

  Vector() = default;
  // Flat and without NULLs. The caller must fill every slot, unless they are strings, which start
  // empty.
  static Vector Allocate(Type type, size_t size);
  // `nulls` is empty, or a byte for each row: 1 for NULL, else 0.
  static Vector Flat(Type type, size_t size, Buffer values, Buffer nulls = {},
                     std::shared_ptr<StringHeap> heap = nullptr);
  static Vector Constant(const Value& value, size_t size);
  // `entries` is flat, and holds a NULL entry if any row is NULL. Entries may repeat or be unused.
  // A scan passes the same pointer with batch after batch, so work on the entries can be reused.
  static Vector Dictionary(std::shared_ptr<const Vector> entries, Buffer codes, size_t size);
  static Vector FromValues(Type type, std::span<const Value> values);

  Type type() const { return type_; }
  size_t size() const { return size_; }
  Shape shape() const { return shape_; }
  bool is_flat() const { return shape_ == Shape::kFlat; }
  bool is_constant() const { return shape_ == Shape::kConstant; }

  // These three are by slot. nulls() is null if no slot is NULL.
  template <typename T>
  const T* values() const {
    return slots().values_.as<T>();
  }
  const uint8_t* nulls() const { return slots().nulls_.as<uint8_t>(); }
  const std::shared_ptr<StringHeap>& heap() const { return slots().heap_; }
  const Buffer& value_buffer() const { return slots().values_; }
  const Buffer& null_buffer() const { return slots().nulls_; }

  // Null unless the shape is kDictionary.
  const uint32_t* codes() const { return codes_.as<uint32_t>(); }
  const Buffer& code_buffer() const { return codes_; }
  const std::shared_ptr<const Vector>& dictionary() const { return dictionary_; }

  template <typename T>
  VectorView<T> view() const {
    return {values<T>(), nulls(), codes(), is_constant() ? 0 : ~size_t{0}};
  }
  bool IsNull(size_t row) const { return view<char>().is_null(row); }
  Value Get(size_t row) const;

  // For filling a flat vector.
  template <typename T>
  T* mutable_values() {
    return values_.mutable_as<T>();
  }
  uint8_t* mutable_nulls();  // All zero at first.
  StringHeap& mutable_heap();
  void SetString(size_t row, std::string_view text) {
    mutable_values<StringRef>()[row] = mutable_heap().Add(text);
  }
  void SetNull(size_t row);  // Also zeroes the slot.
  void Set(size_t row, const Value& value);
  void set_nulls(Buffer nulls) { nulls_ = std::move(nulls); }

  // These share what they can with this vector.
  Vector Flatten() const;
  Vector Slice(size_t offset, size_t size) const;
  Vector Select(const Buffer& rows, size_t count) const;  // `rows` are uint32_t. Copies no values.
  Vector Gather(std::span<const uint32_t> rows) const;    // Flat.
  Vector Repeat(size_t row, size_t count) const;          // Constant.
  Vector WithType(Type type) const;                       // Of the same physical type.

  // About what a flat copy with its own strings would take.
  size_t EstimateBytes() const;

 private:
  const Vector& slots() const { return dictionary_ == nullptr ? *this : *dictionary_; }

  Type type_;
  Shape shape_ = Shape::kFlat;
  size_t size_ = 0;
  Buffer values_;
  Buffer nulls_;
  std::shared_ptr<StringHeap> heap_;
  Buffer codes_;
  std::shared_ptr<const Vector> dictionary_;
};

// A flat vector of all the pieces' rows. It shares their string heaps.
Vector Concatenate(Type type, std::span<const Vector> pieces);

}  // namespace colonnade
