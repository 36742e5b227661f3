#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// The bytes of a PartKind::kBatch: the column ids, and then the rows as EncodeBatch writes them.
Buffer EncodeRowBatch(const RowBatch& rows);

// Safe on any bytes: what is malformed gives kDataCorrupted. The result shares no memory with them.
Result<RowBatch> DecodeRowBatch(std::string_view bytes);

}  // namespace colonnade::tablet
