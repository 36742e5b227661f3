#include "sql/load/parquet/encodings.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/ids.h"
#include "tablet/encoding/bit_packing.h"
#include "tablet/encoding/simd.h"

namespace colonnade::sql::parquet {
namespace {

using tablet::ByteReader;

Type StoredType(Storage storage) {
  using enum TypeId;
  constexpr TypeId kTypes[] = {kBoolean, kInteger, kBigint, kBytea, kReal, kDouble, kBytea, kBytea};
  return kTypes[Raw(storage)];
}

// Zero where values differ in size, or take less than a byte.
size_t StoredWidth(const Field& leaf) {
  const size_t widths[] = {0, 4, 8, 12, 4, 8, 0, leaf.fixed_bytes};
  return widths[Raw(*leaf.storage)];
}

// `next(i)` gives each value's bytes, which lie in `bytes`.
template <typename Next>
Vector Strings(const Buffer& bytes, size_t count, Next next) {
  Vector strings = Vector::Flat(TypeId::kBytea, count, Buffer::Allocate(count * sizeof(StringRef)));
  strings.mutable_heap().Retain(bytes);
  StringRef* out = strings.mutable_values<StringRef>();
  for (size_t i = 0; i < count; ++i) {
    const std::string_view text = next(i);
    out[i] = tablet::RefIntoBuffer(text.data(), text.size());
  }
  return strings;
}

// Of values that lie one after another at the start of `bytes`.
Vector FixedWidth(const Field& leaf, const Buffer& bytes, size_t count) {
  const Type type = StoredType(*leaf.storage);
  const size_t width = StoredWidth(leaf);
  if (type.is(TypeId::kBytea)) {
    return Strings(bytes, count, [&](size_t i) { return bytes.view().substr(i * width, width); });
  }
  return Vector::Flat(type, count, Buffer::Copy(bytes.view().substr(0, count * width)));
}

Vector ReadBooleans(ByteReader& in, Encoding encoding, size_t count) {
  Vector values = Vector::Allocate(TypeId::kBoolean, count);
  uint8_t* out = values.mutable_values<uint8_t>();
  if (encoding == Encoding::kRle) {
    in.Fixed<uint32_t>();  // Their length.
    const Buffer truths = ReadHybrid(in, count, 1, 1);
    if (in.ok()) std::copy_n(truths.as<uint32_t>(), count, out);
    return values;
  }
  const std::string_view bits = in.Bytes((count + 7) / 8);
  for (size_t i = 0; i < count && in.ok(); ++i) out[i] = bits[i / 8] >> i % 8 & 1;
  return values;
}

// Sums wrap around, so the same bits serve 32 and 64 bits.
std::vector<uint64_t> ReadDeltas(ByteReader& in, size_t count) {
  const size_t block_size = in.VarintUpTo(1 << 24);
  const size_t miniblocks = in.VarintUpTo(block_size);
  const size_t miniblock_size = miniblocks == 0 ? 0 : block_size / miniblocks;
  in.Require(in.Varint() == count && miniblock_size > 0 && miniblock_size % 8 == 0);
  uint64_t value = in.SignedVarint();
  std::vector<uint64_t> values(count, value);
  for (size_t done = 1; done < count && in.ok();) {
    const uint64_t least = in.SignedVarint();
    for (const uint8_t width : in.Bytes(miniblocks)) {
      if (done == count) break;
      const size_t taken = std::min(miniblock_size, count - done);
      const char* packed = in.Bytes(tablet::PackedBytes(taken, width)).data();
      if (!in.Require(width <= 64)) break;
      const uint64_t mask = (UInt128{1} << width) - 1;
      for (size_t bit = 0, end = done + taken; done < end; bit += width) {
        const uint64_t delta = tablet::LoadUnaligned<UInt128>(packed + bit / 8) >> bit % 8;
        values[done++] = value += least + (delta & mask);
      }
      // The last miniblock is padded, though not by every writer.
      const size_t padding = miniblock_size / 8 * width - tablet::PackedBytes(taken, width);
      in.Bytes(std::min(padding, in.rest().size()));
    }
  }
  return values;
}

Vector ReadDeltaIntegers(ByteReader& in, Type type, size_t count) {
  const std::vector<uint64_t> sums = ReadDeltas(in, count);
  Vector values = Vector::Allocate(type, count);
  if (type.is(TypeId::kInteger)) {
    std::ranges::copy(sums, values.mutable_values<int32_t>());
  } else {
    std::ranges::copy(sums, values.mutable_values<int64_t>());
  }
  return values;
}

Vector ReadDeltaLengths(ByteReader& in, const Buffer& bytes, size_t count) {
  const std::vector<uint64_t> lengths = ReadDeltas(in, count);
  return Strings(bytes, count,
                 [&](size_t i) { return in.Bytes(static_cast<uint32_t>(lengths[i])); });
}

// Each value is some of the one before, and a suffix.
Vector ReadDeltaPrefixes(ByteReader& in, const Buffer& bytes, size_t count, size_t fixed_bytes) {
  const std::vector<uint64_t> prefixes = ReadDeltas(in, count);
  const Vector suffix_vector = ReadDeltaLengths(in, bytes, count);
  const StringRef* suffixes = suffix_vector.values<StringRef>();
  size_t total = 0;
  for (size_t i = 0, size = 0; i < count; ++i) {
    in.Require(static_cast<uint32_t>(prefixes[i]) <= size);
    size = static_cast<uint32_t>(prefixes[i]) + suffixes[i].size();
    total += size;
    if (!in.Require(total <= kMaxPageBytes && (fixed_bytes == 0 || size == fixed_bytes))) return {};
  }
  Buffer joined = Buffer::Allocate(total);
  char* end = joined.mutable_data();
  const char* previous = end;
  return Strings(joined, count, [&](size_t i) {
    char* start = end;
    end = std::copy_n(previous, static_cast<uint32_t>(prefixes[i]), end);
    end = std::copy_n(suffixes[i].data(), suffixes[i].size(), end);
    previous = start;
    return std::string_view(start, end);
  });
}

// The first bytes of all values, then the second bytes, and so on.
Buffer JoinStreams(std::string_view streams, size_t count, size_t width) {
  Buffer joined = Buffer::Allocate(count * width);
  char* out = joined.mutable_data();
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < width; ++byte) *out++ = streams[byte * count + i];
  }
  return joined;
}

Vector Read(ByteReader& in, const Field& leaf, Encoding encoding, const Buffer& bytes,
            size_t count) {
  using enum Encoding;
  const Storage storage = *leaf.storage;
  const size_t width = StoredWidth(leaf);
  if (storage == Storage::kBoolean && (encoding == kPlain || encoding == kRle)) {
    return ReadBooleans(in, encoding, count);
  }
  if (storage == Storage::kBytes && encoding == kPlain) {
    return Strings(bytes, count, [&](size_t) { return in.Bytes(in.Fixed<uint32_t>()); });
  }
  if (storage == Storage::kBytes && encoding == kDeltaLengths)
    return ReadDeltaLengths(in, bytes, count);
  if (storage >= Storage::kBytes && encoding == kDeltaPrefixes) {
    return ReadDeltaPrefixes(in, bytes, count, width);
  }
  if ((storage == Storage::kInt32 || storage == Storage::kInt64) && encoding == kDelta) {
    return ReadDeltaIntegers(in, StoredType(storage), count);
  }
  const bool is_split = encoding == kSplitBytes && bytes.size() == count * width;
  if (!in.Require(width > 0 && (is_split || (encoding == kPlain && bytes.size() >= count * width))))
    return {};
  return FixedWidth(leaf, is_split ? JoinStreams(bytes.view(), count, width) : bytes, count);
}

}  // namespace

Buffer ReadHybrid(ByteReader& in, size_t count, unsigned width, uint32_t limit) {
  Buffer values = Buffer::Allocate(count * sizeof(uint32_t));
  uint32_t* out = values.mutable_as<uint32_t>();
  in.Require(width <= 32);
  for (size_t done = 0; done < count;) {
    const uint64_t head = in.VarintUpTo(UINT32_MAX);
    const bool is_packed = (head & 1) != 0;
    const size_t taken = std::min(head / 2 * (is_packed ? 8 : 1), count - done);
    const std::string_view bytes = in.Bytes(tablet::PackedBytes(is_packed ? taken : 1, width));
    if (!in.ok()) return values;
    if (is_packed) {
      tablet::UnpackBits(bytes.data(), taken, width, out + done);
    } else {
      uint32_t value = 0;
      std::memcpy(&value, bytes.data(), bytes.size());
      std::fill_n(out + done, taken, value);
    }
    done += taken;
  }
  in.Require(limit >= tablet::Vectorized([=] {
               uint32_t largest = 0;
               for (size_t i = 0; i < count; ++i) largest = std::max(largest, out[i]);
               return largest;
             }));
  return values;
}

Result<Vector> ReadValues(const Field& leaf, Encoding encoding, const Buffer& bytes, size_t count) {
  if (count == 0) return Vector::Allocate(StoredType(*leaf.storage), 0);
  ByteReader in(bytes.view());
  Vector values = Read(in, leaf, encoding, bytes, count);
  if (!in.ok()) return Damaged("the values of a page");
  return values;
}

}  // namespace colonnade::sql::parquet
