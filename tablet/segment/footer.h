#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "base/types/type.h"
#include "tablet/encoding/compression.h"
#include "tablet/segment/distinct_sketch.h"
#include "tablet/segment/zone.h"

namespace colonnade::tablet {

inline constexpr uint32_t kSegmentFormatVersion = 1;

// Some bytes of a segment.
struct Extent {
  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;
};

struct ChunkInfo {
  Extent bytes;
  Extent bloom_filter;
  Codec codec = Codec::kNone;
  uint32_t uncompressed_size = 0;
  Zone zone;
  // The positions of the columns that it is stored relative to, which have none of their own.
  std::vector<uint32_t> predictors;
};

struct RowGroupInfo {
  uint64_t first_row = 0;
  uint32_t rows = 0;
  std::vector<ChunkInfo> chunks;  // One for each column.
};

struct ColumnInfo {
  ColumnId id{};
  Type type;
  Zone zone;  // Of the whole segment.
  DistinctSketch distinct;
};

struct KeyIndexInfo {
  std::vector<ColumnId> columns;
  std::vector<Extent> pages;  // At least one.
};

struct Footer {
  std::optional<size_t> FindColumn(ColumnId id) const;
  size_t FindRowGroup(uint64_t row) const;
  // Places the group and its chunks after those so far.
  void AddRowGroup(RowGroupInfo group);
  // Likewise, after the last group.
  void AddKeyIndex(KeyIndexInfo index);

  std::vector<ColumnInfo> columns;
  std::vector<RowGroupInfo> row_groups;
  std::vector<KeyIndexInfo> key_indexes;
  uint64_t rows = 0;
  uint64_t data_bytes = 0;  // Where the footer begins.
};

// The last bytes of a segment, which tell how many the footer has.
inline constexpr size_t kTrailerBytes = 16;

// The footer and its trailer.
std::string SerializeFooter(const Footer& footer);
// How many bytes SerializeFooter gave.
Result<uint64_t> FooterSize(std::string_view trailer);
// Checks the checksum, and that the chunks fill the `data_bytes` before the footer exactly.
Result<Footer> ParseFooter(std::string_view bytes, uint64_t data_bytes);

}  // namespace colonnade::tablet
