#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/vector/batch.h"
#include "catalog/table.h"
#include "tablet/keys/key_index.h"
#include "tablet/segment/footer.h"

namespace colonnade::tablet {

// A row group has from this many rows to twice as many, unless it is the last or its rows are wide.
inline constexpr size_t kRowGroupRows = 64 * 1024;
// Before encoding. Only a group of one row may be larger.
inline constexpr size_t kMaxRowGroupBytes = size_t{24} << 20;

struct SegmentSchema {
  struct Column {
    ColumnId id{};
    Type type;
    bool bloom_filter = false;
  };
  // The table's columns and keys, and then these hidden columns.
  static SegmentSchema Of(const catalog::Table& table, std::span<const ColumnId> hidden = {});
  std::vector<ColumnId> column_ids() const;

  std::vector<Column> columns;
  catalog::Compression compression = catalog::Compression::kFast;
  std::vector<std::vector<size_t>> keys;  // The positions of the columns of each one to index.
};

struct EncodedRowGroup {
  RowGroupInfo info;
  std::vector<DistinctSketch> sketches;  // By column.
  std::vector<Buffer> pieces;            // In the order of the file.
  std::vector<KeyIndexBuilder> keys;
};

// The costly half of writing a segment, which needs no builder and so no lock.
std::vector<EncodedRowGroup> EncodeRowGroups(const SegmentSchema& schema, const Batch& rows);

class SegmentBuilder {
 public:
  explicit SegmentBuilder(const SegmentSchema& schema);

  void Add(EncodedRowGroup group);
  uint64_t rows() const { return footer_.rows; }
  // About what the segment takes, in a file and in this builder.
  size_t bytes() const;
  Buffer Finish() const;

 private:
  Footer footer_;
  std::vector<Buffer> pieces_;
  std::vector<std::pair<std::vector<ColumnId>, KeyIndexBuilder>> keys_;
};

}  // namespace colonnade::tablet
