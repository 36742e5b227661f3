#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "base/result.h"

namespace colonnade::tablet {

// Stored on disk.
enum class Codec : uint8_t { kNone, kLz4, kZstd };

enum class Effort : uint8_t {
  kQuick,  // LZ4.
  kText,   // zstd at its fastest, which leaves a third less of prose than LZ4 does.
  kDeep,
};

struct Compressed {
  Codec codec = Codec::kNone;
  Buffer bytes;
};

// Leaves the bytes as they are, unless the codec saves enough to be worth the time of every read.
Compressed Compress(Effort effort, const Buffer& bytes);

// Fails unless the result has exactly `size` bytes.
Result<Buffer> Decompress(const Compressed& compressed, size_t size);

}  // namespace colonnade::tablet
