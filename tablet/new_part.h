#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "base/ids.h"
#include "catalog/manifest.h"

namespace colonnade::tablet {

class SegmentBuilder;
struct RowBatch;

// A row's values together may not be larger, so that a part always fits in one message.
inline constexpr size_t kMaxRowBytes = size_t{32} << 20;
inline constexpr size_t kMaxPartBytes = size_t{48} << 20;
// Rows that take less than this go to the journal as a batch.
inline constexpr size_t kMaxBatchPartBytes = size_t{256} << 10;

struct NewPart {
  TabletId tablet{};
  catalog::PartKind kind = catalog::PartKind::kBatch;
  uint64_t rows = 0;
  Buffer bytes;
  uint32_t checksum = 0;  // CRC-32C of the bytes.
  catalog::PartContent content = catalog::PartContent::kRows;
};

NewPart MakePart(TabletId tablet, catalog::PartContent content, const RowBatch& rows);
NewPart MakePart(TabletId tablet, catalog::PartContent content, const SegmentBuilder& segment);

}  // namespace colonnade::tablet
