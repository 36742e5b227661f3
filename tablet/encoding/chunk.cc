#include "tablet/encoding/chunk.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/ids.h"
#include "tablet/encoding/encodings.h"

namespace colonnade::tablet {
namespace {

constexpr uint8_t kHasNullFlags = 0x80;  // In the first byte, beside the encoding.

// Values of fixed width are looked up in a dictionary only if they pack badly and are few.
constexpr size_t kWideBitsPerValue = 20;
constexpr size_t kMaxFixedWidthEntries = 4096;

// Gives each NULL the value before it, which widens no range and breaks no run.
Vector FillNullSlots(const Vector& values) {
  const uint8_t* nulls = values.nulls();
  const size_t rows = values.size();
  Vector filled = Vector::Allocate(values.type(), rows);
  VisitPhysical(values.type().physical(), [&]<typename T>() {
    const T* from = values.values<T>();
    T* into = filled.mutable_values<T>();
    const size_t first = std::find(nulls, nulls + rows, 0) - nulls;
    T last = first < rows ? from[first] : T{};
    for (size_t row = 0; row < rows; ++row) into[row] = last = nulls[row] != 0 ? last : from[row];
  });
  return filled;
}

Buffer EncodeWithoutDictionary(const Vector& values, Packing packing) {
  const Physical physical = values.type().physical();
  ByteWriter out(values.size() * 2 + 64);
  out.Byte(0);
  if (values.nulls() != nullptr) PackInts(values.nulls(), values.size(), packing, out);

  Encoding encoding = Encoding::kStrings;
  if (physical == Physical::kString) {
    WriteStrings(values, packing, out);
  } else {
    const Vector filled = values.nulls() == nullptr ? values : FillNullSlots(values);
    const bool is_float = physical == Physical::kFloat || physical == Physical::kDouble;
    const bool scaled = is_float && WriteScaledFloats(filled, packing, out);
    if (!scaled) WriteWords(filled, packing, out);
    encoding = scaled ? Encoding::kScaledFloats : Encoding::kWords;
  }
  Buffer bytes = out.Finish();
  *bytes.mutable_data() = Raw(encoding) | (values.nulls() == nullptr ? 0 : kHasNullFlags);
  return bytes;
}

std::optional<EncodedChunk> EncodeWithDictionary(const Vector& values, size_t max_entries,
                                                 Packing packing) {
  std::optional<Dictionary> dictionary = BuildDictionary(values, max_entries);
  if (!dictionary) return std::nullopt;
  const Buffer entry_chunk = EncodeWithoutDictionary(dictionary->entries, packing);
  ByteWriter out(entry_chunk.size() + values.size() * 9 / 8 + 64);
  out.Byte(Raw(Encoding::kDictionary));
  WriteDictionary(*dictionary, entry_chunk.view(), packing, out);
  return EncodedChunk{out.Finish(), std::move(dictionary->entries)};
}

std::unique_ptr<Chunk> NewChunk(Encoding encoding, Physical physical) {
  const bool is_string = physical == Physical::kString;
  const bool is_float = physical == Physical::kFloat || physical == Physical::kDouble;
  switch (encoding) {
    case Encoding::kWords:
      return is_string ? nullptr : NewWordsChunk();
    case Encoding::kScaledFloats:
      return is_float ? NewScaledFloatsChunk() : nullptr;
    case Encoding::kStrings:
      return is_string ? NewStringsChunk() : nullptr;
    case Encoding::kDictionary:
      return NewDictionaryChunk();
  }
  return nullptr;
}

}  // namespace

std::string_view NameOf(Encoding encoding) {
  constexpr std::string_view kNames[] = {"packed", "scaled floats", "strings", "dictionary"};
  return kNames[Raw(encoding)];
}

EncodedChunk EncodeChunk(const Vector& column, Packing packing) {
  const size_t rows = column.size();
  CHECK(column.is_flat() && rows > 0 && rows <= kMaxChunkRows);
  Vector values = column;
  if (values.nulls() != nullptr && std::memchr(values.nulls(), 1, rows) == nullptr) {
    values.set_nulls({});
  }
  if (values.type().physical() == Physical::kString) {
    if (auto chunk = EncodeWithDictionary(values, rows / 2, packing)) return *std::move(chunk);
    return {EncodeWithoutDictionary(values, packing)};
  }
  Buffer direct = EncodeWithoutDictionary(values, packing);
  if (direct.size() * 8 > rows * kWideBitsPerValue) {
    auto chunk = EncodeWithDictionary(values, std::min(rows / 4, kMaxFixedWidthEntries), packing);
    if (chunk && chunk->bytes.size() * 3 < direct.size() * 2) return *std::move(chunk);
  }
  return {std::move(direct)};
}

Result<std::shared_ptr<const Chunk>> Chunk::Parse(Type type, size_t rows, Buffer bytes) {
  ByteReader in(bytes.view());
  const uint8_t first = in.Byte();
  const auto encoding = static_cast<Encoding>(first & ~kHasNullFlags);
  const bool has_null_flags = (first & kHasNullFlags) != 0;
  std::shared_ptr<Chunk> chunk = NewChunk(encoding, type.physical());
  if (in.Require(chunk != nullptr && rows > 0 && rows <= kMaxChunkRows &&
                 !(has_null_flags && encoding == Encoding::kDictionary))) {
    chunk->type_ = type;
    chunk->rows_ = rows;
    chunk->encoding_ = encoding;
    chunk->bytes_ = std::move(bytes);
    if (has_null_flags) chunk->null_flags_ = PackedInts::Read(in, rows, 0, 1);
    chunk->ParseValues(in);
  }
  if (!in.ok() || !in.rest().empty()) return Error(sqlstate::kDataCorrupted, "malformed column");
  return chunk;
}

Vector Chunk::Read(size_t block, Selection selection) const {
  Vector values = ReadValues(block, selection);
  if (null_flags_ && null_flags_->block(block).max() != 0) {
    Buffer nulls = Buffer::Allocate(selection.count);
    null_flags_->Decode(block, selection, nulls.mutable_as<uint8_t>());
    values.set_nulls(std::move(nulls));
  }
  return values;
}

Vector Chunk::ReadAll() const {
  std::vector<Vector> blocks;
  for (size_t block = 0; block < CountBlocks(rows_); ++block) {
    blocks.push_back(Read(block, {RowsInBlock(rows_, block)}));
  }
  return Concatenate(type_, blocks);
}

}  // namespace colonnade::tablet
