#include <cstring>
#include <numeric>
#include <vector>

#include "tablet/encoding/encodings.h"

namespace colonnade::tablet {
namespace {

// Its vectors point into the chunk's bytes, and copy none.
class StringsChunk final : public Chunk {
  void ParseValues(ByteReader& in) override {
    lengths_ = PackedInts::Read(in, rows(), 0, INT32_MAX);
    BlockArray<int32_t> lengths;
    for (size_t block = 0; block < CountBlocks(rows()) && in.ok(); ++block) {
      const size_t count = RowsInBlock(rows(), block);
      lengths_.Decode(block, {count}, lengths.values);
      block_starts_.push_back(
          in.Bytes(std::accumulate(lengths.values, lengths.values + count, uint64_t{0})).data());
    }
    heap_->Retain(bytes());
  }

  Vector ReadValues(size_t block, Selection selection) const override {
    const size_t count = RowsInBlock(rows(), block);
    BlockArray<int32_t> lengths;
    lengths_.Decode(block, {count}, lengths.values);
    Buffer values = Buffer::Allocate(selection.count * sizeof(StringRef));
    StringRef* out = values.mutable_as<StringRef>();
    const char* text = block_starts_[block];
    if (selection.is_all()) {
      for (size_t row = 0; row < count; text += lengths[row++]) {
        out[row] = RefIntoBuffer(text, lengths[row]);
      }
    } else {
      BlockArray<size_t> starts;
      std::exclusive_scan(lengths.values, lengths.values + count, starts.values, size_t{0});
      for (size_t i = 0; i < selection.count; ++i) {
        out[i] = RefIntoBuffer(text + starts[selection.rows[i]], lengths[selection.rows[i]]);
      }
    }
    const bool all_inline = lengths_.block(block).max() <= int64_t{StringRef::kInlineBytes};
    return Vector::Flat(type(), selection.count, std::move(values), {},
                        all_inline ? nullptr : heap_);
  }

  size_t ParsedBytes() const override { return lengths_.memory_bytes(); }

  PackedInts lengths_;
  std::vector<const char*> block_starts_;
  std::shared_ptr<StringHeap> heap_ = std::make_shared<StringHeap>();
};

}  // namespace

void WriteStrings(const Vector& values, Packing packing, ByteWriter& out) {
  const size_t rows = values.size();
  const StringRef* strings = values.values<StringRef>();
  const uint8_t* nulls = values.nulls();
  Buffer length_bytes = Buffer::Allocate(rows * sizeof(int32_t));
  int32_t* lengths = length_bytes.mutable_as<int32_t>();
  size_t total = 0;
  for (size_t row = 0; row < rows; ++row) {
    lengths[row] = nulls != nullptr && nulls[row] != 0 ? 0 : strings[row].size();
    total += lengths[row];
  }
  PackInts(lengths, rows, packing, out);
  char* text = out.Extend(total);
  for (size_t row = 0; row < rows; text += lengths[row++]) {
    if (strings[row].is_inline()) {
      std::memcpy(text, strings[row].data(), StringRef::kInlineBytes);
    } else {
      std::memcpy(text, strings[row].data(), lengths[row]);
    }
  }
}

std::unique_ptr<Chunk> NewStringsChunk() { return std::make_unique<StringsChunk>(); }

}  // namespace colonnade::tablet
