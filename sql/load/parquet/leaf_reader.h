#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/memory_account.h"
#include "base/vector/vector.h"
#include "sql/load/input/spool.h"
#include "sql/load/parquet/metadata.h"

namespace colonnade::sql::parquet {

// What one leaf holds of some rows. Each entry has a level of either kind, unless the leaf has no
// such levels, and a value if it is defined in full.
struct LeafEntries {
  size_t count = 0;
  std::vector<uint8_t> definitions;
  std::vector<uint8_t> repetitions;
  Vector values;
};

// Reads one column chunk, holding a page at a time. An unusually large one is charged to `memory`.
class LeafReader {
 public:
  LeafReader(const load::Spool& file, const Field& leaf, const ColumnChunk& chunk,
             MemoryAccount& memory)
      : file_(&file),
        leaf_(&leaf),
        codec_(chunk.codec),
        offset_(chunk.offset),
        entries_left_(chunk.values),
        memory_(&memory) {}

  Result<LeafEntries> Read(size_t rows);
  bool is_at_end() const { return entries_left_ == 0 && next_entry_ == page_.count; }

 private:
  Result<PageHeader> ReadHeader();
  Status Charge(const PageHeader& header);
  Status ReadNextPage();
  Status ReadDataPage(const PageHeader& header, const Buffer& stored);
  Result<Vector> ReadPageValues(Encoding encoding, const Buffer& bytes, size_t count) const;
  size_t EndOfRows(size_t& rows) const;

  const load::Spool* file_;
  const Field* leaf_;
  Codec codec_;
  uint64_t offset_;
  uint64_t entries_left_;  // In the pages to come.
  MemoryAccount* memory_;
  size_t charged_for_page_ = 0;
  std::shared_ptr<const Vector> dictionary_;
  LeafEntries page_;
  size_t next_entry_ = 0;
  size_t next_value_ = 0;
};

}  // namespace colonnade::sql::parquet
