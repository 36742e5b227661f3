#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "base/vector/vector.h"
#include "tablet/encoding/packed_ints.h"

namespace colonnade::tablet {

inline constexpr size_t kMaxChunkRows = 128 * 1024;

// Stored on disk.
enum class Encoding : uint8_t { kWords, kScaledFloats, kStrings, kDictionary };
std::string_view NameOf(Encoding encoding);

struct EncodedChunk {
  Buffer bytes;
  std::optional<Vector> dictionary;  // Its entries, if the chunk has one.
};

// Picks the encoding that suits the values, which are flat and from 1 to kMaxChunkRows.
EncodedChunk EncodeChunk(const Vector& values, Packing packing);

// One column of one row group, still encoded. Immutable.
class Chunk {
 public:
  // Whatever the bytes are, either this fails or every read stays within bounds.
  static Result<std::shared_ptr<const Chunk>> Parse(Type type, size_t rows, Buffer bytes);
  virtual ~Chunk() = default;

  Type type() const { return type_; }
  size_t rows() const { return rows_; }
  Encoding encoding() const { return encoding_; }
  size_t memory_bytes() const { return sizeof(Chunk) + bytes_.size() + ParsedBytes(); }

  Vector Read(size_t block, Selection selection) const;
  Vector ReadAll() const;  // Flat.

  // For filtering without decoding. Each is null if the encoding has no such thing.
  const PackedInts* null_flags() const { return null_flags_ ? &*null_flags_ : nullptr; }
  virtual const PackedInts* integers() const { return nullptr; }  // The values themselves.
  virtual const PackedInts* codes() const { return nullptr; }     // Positions in entries(),
  virtual const Vector* entries() const { return nullptr; }       // which also hold the NULL.

 protected:
  const Buffer& bytes() const { return bytes_; }

 private:
  // Reads what follows the NULL flags, and fails the reader if that is malformed.
  virtual void ParseValues(ByteReader& in) = 0;
  virtual Vector ReadValues(size_t block, Selection selection) const = 0;
  virtual size_t ParsedBytes() const = 0;

  Type type_;
  size_t rows_ = 0;
  Encoding encoding_ = Encoding::kWords;
  Buffer bytes_;
  std::optional<PackedInts> null_flags_;
};

}  // namespace colonnade::tablet
