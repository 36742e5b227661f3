#pragma once

#include <cstddef>
#include <cstdint>

#include "base/result.h"
#include "base/vector/vector.h"
#include "sql/load/parquet/metadata.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::sql::parquet {

// No page may be larger than these, compressed or not.
inline constexpr size_t kMaxPageBytes = size_t{512} << 20;
inline constexpr size_t kMaxPageValues = size_t{1} << 25;

// Parquet's mix of runs and packed bits, as a uint32_t for each value. It fails the reader, whose
// bytes lie in a Buffer, if any is above `limit`.
Buffer ReadHybrid(tablet::ByteReader& in, size_t count, unsigned width, uint32_t limit);

// Values in any encoding but a dictionary, as they are stored: boolean, integer, bigint, real,
// double precision, or bytea for the rest.
Result<Vector> ReadValues(const Field& leaf, Encoding encoding, const Buffer& bytes, size_t count);

}  // namespace colonnade::sql::parquet
