#pragma once

#include <cstddef>

#include "base/buffer.h"
#include "base/result.h"
#include "sql/load/parquet/metadata.h"

namespace colonnade::sql::parquet {

// Fails unless the result has exactly `size` bytes.
Result<Buffer> Decompress(Codec codec, const Buffer& bytes, size_t size);

}  // namespace colonnade::sql::parquet
