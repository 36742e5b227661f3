#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/vector/batch.h"

namespace colonnade::sql::exec {

// Numbers of rows in a batch.
struct Selection {
  static Selection WithRoom(size_t rows) { return {Buffer::Allocate(rows * sizeof(uint32_t))}; }
  static Selection All(size_t rows);

  uint32_t* data() { return buffer.mutable_as<uint32_t>(); }
  std::span<const uint32_t> rows() const { return {buffer.as<uint32_t>(), count}; }
  uint32_t operator[](size_t index) const { return buffer.as<uint32_t>()[index]; }

  Buffer buffer;
  size_t count = 0;
};

// The rows whose byte, which is 0 or 1, equals `wanted`.
Selection SelectFlagged(const uint8_t* flags, size_t rows, bool wanted = true);
Selection SelectTrue(const Vector& truth);
// The rows of `outer` that `inner` picks by position.
Selection Compose(std::span<const uint32_t> outer, const Selection& inner);

// Copies no values, and composes each list of codes once however many columns share it.
Batch SelectRows(const Batch& batch, const Selection& selection);
// The same for ascending rows without repeats, which may be all.
Batch KeepRows(Batch batch, const Selection& selection);

Batch PickColumns(const Batch& batch, std::span<const size_t> positions);
Batch ColumnRange(const Batch& batch, size_t first, size_t count);

// Rows in order of a small number that each has, and otherwise in their old order.
struct Buckets {
  static Buckets Of(std::span<const uint32_t> numbers, size_t bucket_count);
  size_t size(size_t bucket) const { return starts[bucket + 1] - starts[bucket]; }

  std::vector<uint32_t> rows;
  std::vector<uint32_t> starts;  // One more than there are buckets.
};

// Spreads rows over a power of two of partitions, so that equal keys meet. Each level spreads
// them in a way of its own.
std::vector<uint32_t> HashPartitions(std::span<const Vector> keys, size_t rows, size_t partitions,
                                     int level = 0);

}  // namespace colonnade::sql::exec
