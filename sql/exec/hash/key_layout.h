#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/vector/batch.h"

namespace colonnade::sql::exec {

// The keys of some rows, each in KeyLayout::words() words.
struct PackedKeys {
  Buffer words;
  std::vector<Vector> strings;  // Keeps alive what the words point to.
};

// Packs the columns of a key into a few words, so that one short loop hashes and compares keys of
// any types. Keys that are not distinct in SQL get equal words, except that a long string is a
// pointer. Strings come first, then the other values by falling width, then NULL flags.
class KeyLayout {
 public:
  // If not `nullable`, a NULL packs like a zero.
  KeyLayout(std::span<const Type> types, bool nullable);

  size_t words() const { return words_; }
  size_t strings() const { return strings_; }

  PackedKeys Pack(std::span<const Vector> columns, size_t rows) const;
  void Hash(const uint64_t* keys, size_t rows, uint64_t* hashes) const;

  // kWords is words(), or 0 to look that up.
  template <size_t kWords>
  bool Equal(const uint64_t* a, const uint64_t* b) const {
    uint64_t difference = 0;
    for (size_t i = 0; i < (kWords == 0 ? words_ : kWords); ++i) difference |= a[i] ^ b[i];
    return difference == 0 || (kWords != 1 && strings_ > 0 && EqualWithLongStrings(a, b));
  }
  template <typename Visitor>
  decltype(auto) VisitWords(Visitor&& visit) const {
    if (words_ == 1) return visit.template operator()<1>();
    if (words_ == 2) return visit.template operator()<2>();
    return visit.template operator()<0>();
  }

  // Packing loses what equal values differ in, such as the scale of a numeric.
  bool CanUnpack(size_t column) const { return fields_[column].form == Form::kPlain; }
  // Long strings still point to where the keys do.
  Vector Unpack(size_t column, const uint64_t* keys, size_t rows,
                std::shared_ptr<StringHeap> heap) const;

 private:
  enum class Form : uint8_t { kPlain, kFloat, kEncoded };
  struct Field {
    Type type;
    Form form;
    size_t width;
    size_t offset = 0;
  };

  bool EqualWithLongStrings(const uint64_t* a, const uint64_t* b) const;

  std::vector<Field> fields_;
  bool nullable_;
  size_t null_offset_ = 0;
  size_t strings_ = 0;
  size_t words_ = 0;
};

}  // namespace colonnade::sql::exec
