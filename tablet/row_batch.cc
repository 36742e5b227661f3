#include "tablet/row_batch.h"

#include <memory>
#include <utility>

#include "tablet/batch_codec.h"
#include "tablet/encoding/bytes.h"
#include "tablet/keys/key_probe.h"

namespace colonnade::tablet {
namespace {

constexpr uint8_t kFormatVersion = 1;

}  // namespace

Buffer EncodeRowBatch(const RowBatch& rows) {
  CHECK(rows.column_ids.size() == rows.batch.columns.size());
  ByteWriter out(rows.batch.EstimateBytes() + 8 * rows.column_ids.size() + 16);
  out.Byte(kFormatVersion);
  out.Varint(rows.column_ids.size());
  for (const ColumnId id : rows.column_ids) out.Varint(Raw(id));
  EncodeBatch(rows.batch, out);
  return out.Finish();
}

Result<RowBatch> DecodeRowBatch(std::string_view bytes) {
  ByteReader in(bytes);
  in.Require(in.Byte() == kFormatVersion);
  RowBatch rows = {.indexes = std::make_shared<BatchIndexes>()};
  rows.column_ids.resize(in.VarintUpTo(bytes.size()));
  for (ColumnId& id : rows.column_ids) id = static_cast<ColumnId>(in.VarintUpTo(UINT32_MAX));
  rows.batch = TRY(DecodeBatch(in.rest()));  // Nothing is left after a failure, so this fails too.
  if (rows.batch.columns.size() != rows.column_ids.size()) {
    return Error(sqlstate::kDataCorrupted, "malformed rows");
  }
  return rows;
}

}  // namespace colonnade::tablet
