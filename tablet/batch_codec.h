#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "base/vector/batch.h"

namespace colonnade::tablet {

class ByteWriter;

// Plain, compact bytes that carry their own column types, for the journal, exchanges and spills.
// Whoever stores or sends them adds the checksum.
Buffer EncodeBatch(const Batch& batch);
void EncodeBatch(const Batch& batch, ByteWriter& out);

// Safe on any bytes: what is malformed gives kDataCorrupted. The result is flat, and shares no
// memory with `bytes`.
Result<Batch> DecodeBatch(std::string_view bytes);

}  // namespace colonnade::tablet
