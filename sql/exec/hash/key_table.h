#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector/batch.h"
#include "sql/exec/hash/direct_index.h"
#include "sql/exec/hash/key_layout.h"

namespace colonnade::sql::exec {

// Numbers distinct keys from 0, in the order of their first appearance. NULL is a value like any
// other. It copies what it keeps.
class KeyTable {
 public:
  static constexpr uint32_t kAbsent = ~uint32_t{0};

  explicit KeyTable(std::vector<Type> types);

  // Each of these writes the number of each row's key.
  void Insert(std::span<const Vector> columns, size_t rows, uint32_t* numbers);
  // A key with a NULL may be mistaken for another, unless a NULL has been inserted.
  void Find(std::span<const Vector> columns, size_t rows, uint32_t* numbers) const;

  void MakeRoom(size_t more);

  size_t size() const { return size_; }
  size_t bytes() const;
  // By number. Nothing may be inserted while another thread uses them.
  Batch keys() const;

 private:
  void AllowNulls();
  void InsertHashed(std::span<const Vector> columns, size_t rows, uint32_t* numbers);
  void KeepNewKeys(std::span<const Vector> columns, std::span<const uint32_t> new_rows);
  // The slot that holds the key, or the free one where it belongs.
  template <size_t kWords>
  size_t Probe(const uint64_t* key, uint64_t hash) const;

  std::vector<Type> types_;
  bool nullable_ = false;
  KeyLayout layout_;
  DirectIndex direct_;
  // Open addressing. A slot holds the top half of a hash, whose first bits are also its home, above
  // the key's number plus one. Zero is free.
  std::vector<uint64_t> slots_;
  int home_shift_ = 0;
  size_t size_ = 0;
  Buffer keys_;
  std::shared_ptr<StringHeap> heap_ = std::make_shared<StringHeap>();
  std::vector<std::vector<Vector>> originals_;  // Of the columns that cannot be unpacked.
  size_t original_bytes_ = 0;
};

}  // namespace colonnade::sql::exec
