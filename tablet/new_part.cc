#include "tablet/new_part.h"

#include <utility>

#include "base/checksum.h"
#include "tablet/row_batch.h"
#include "tablet/segment/segment_builder.h"

namespace colonnade::tablet {

NewPart MakePart(TabletId tablet, catalog::PartContent content, const RowBatch& rows) {
  Buffer bytes = EncodeRowBatch(rows);
  const uint32_t checksum = Crc32c(bytes.view());
  return {tablet, catalog::PartKind::kBatch, rows.batch.rows, std::move(bytes), checksum, content};
}

NewPart MakePart(TabletId tablet, catalog::PartContent content, const SegmentBuilder& segment) {
  Buffer bytes = segment.Finish();
  const uint32_t checksum = Crc32c(bytes.view());
  return {tablet, catalog::PartKind::kSegment, segment.rows(), std::move(bytes), checksum, content};
}

}  // namespace colonnade::tablet
