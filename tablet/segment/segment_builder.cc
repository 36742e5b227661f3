#include "tablet/segment/segment_builder.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "base/checksum.h"
#include "tablet/encoding/chunk.h"
#include "tablet/encoding/prediction.h"
#include "tablet/segment/bloom_filter.h"

namespace colonnade::tablet {
namespace {

static_assert(2 * kRowGroupRows <= kMaxChunkRows);

Extent ExtentOf(const Buffer& bytes) {
  return {.size = static_cast<uint32_t>(bytes.size()), .checksum = Crc32c(bytes.view())};
}

Extent AddPiece(Buffer bytes, std::vector<Buffer>& pieces) {
  return ExtentOf(pieces.emplace_back(std::move(bytes)));
}

// An entropy coder does best with values that fill whole bytes, unless they are nearly random.
void CompressDeeply(const Vector& values, Compressed& best, ChunkInfo& info) {
  const Buffer bytes = EncodeChunk(values, Packing::kWholeBytes).bytes;
  Compressed compressed = Compress(Effort::kDeep, bytes);
  if (compressed.bytes.size() >= best.bytes.size()) return;
  best = std::move(compressed);
  info.uncompressed_size = bytes.size();
}

void AddChunk(const Vector& values, bool bloom_filter, bool deep, EncodedRowGroup& group) {
  EncodedChunk encoded = EncodeChunk(values, Packing::kTight);
  CHECK(Chunk::Parse(values.type(), values.size(), encoded.bytes).ok());
  Summary summary = Summarize(values, encoded.dictionary);
  ChunkInfo info = {.uncompressed_size = static_cast<uint32_t>(encoded.bytes.size()),
                    .zone = std::move(summary.zone)};
  const bool is_mostly_text = values.type().physical() == Physical::kString && !encoded.dictionary;
  const Effort effort = deep ? Effort::kDeep : is_mostly_text ? Effort::kText : Effort::kQuick;
  Compressed compressed = Compress(effort, encoded.bytes);
  if (deep && !is_mostly_text) CompressDeeply(values, compressed, info);
  info.codec = compressed.codec;
  info.bytes = AddPiece(std::move(compressed.bytes), group.pieces);

  const std::span<const uint64_t> hashes = summary.hash_span();
  DistinctSketch& sketch = group.sketches.emplace_back();
  for (const uint64_t hash : hashes) sketch.Add(hash);
  if (bloom_filter && !hashes.empty()) {
    info.bloom_filter = AddPiece(BuildBloomFilter(hashes, sketch.Estimate()), group.pieces);
  }
  group.info.chunks.push_back(std::move(info));
}

// Tries the largest chunks, each with the largest of the others as its predictors.
void PredictColumns(std::span<const Vector> columns, EncodedRowGroup& group) {
  constexpr size_t kMostTried = 12;
  constexpr size_t kMostCandidates = 24;
  constexpr size_t kSmallestTried = 1024;
  std::vector<ChunkInfo>& chunks = group.info.chunks;
  std::vector<uint32_t> by_size(columns.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(),
                           [&](uint32_t i) { return chunks[i].bytes.size; });
  by_size.resize(std::min(by_size.size(), kMostCandidates));
  if (by_size.size() < 2 || chunks[by_size[0]].bytes.size < kSmallestTried) return;

  const PredictorSearch search(columns);
  std::vector<bool> predicts(columns.size());
  for (const uint32_t target : std::span(by_size).first(std::min(by_size.size(), kMostTried))) {
    ChunkInfo& info = chunks[target];
    if (predicts[target] || info.bytes.size < kSmallestTried) continue;
    std::vector<uint32_t> candidates = by_size;
    std::erase_if(candidates,
                  [&](uint32_t i) { return i == target || !chunks[i].predictors.empty(); });
    const std::vector<uint32_t> found = search.Find(target, candidates);
    if (found.empty()) continue;
    std::vector<Vector> predictors;
    for (const uint32_t i : found) predictors.push_back(columns[i]);
    const std::optional<Buffer> bytes = EncodePredicted(columns[target], predictors);
    if (!bytes) continue;
    const Compressed compressed = Compress(Effort::kDeep, *bytes);
    if (compressed.bytes.size() * 5 > size_t{info.bytes.size} * 4) continue;

    const auto filters =
        std::ranges::count_if(std::span(chunks).first(target),
                              [](const ChunkInfo& chunk) { return chunk.bloom_filter.size > 0; });
    group.pieces[target + filters] = compressed.bytes;
    info.bytes = ExtentOf(compressed.bytes);
    info.codec = compressed.codec;
    info.uncompressed_size = bytes->size();
    info.predictors = found;
    for (const uint32_t i : found) predicts[i] = true;
  }
}

// Halves the rows until they are few and small enough, which takes at most 64 levels.
void Encode(const SegmentSchema& schema, const Batch& rows, std::vector<EncodedRowGroup>& groups) {
  const size_t bytes = rows.EstimateBytes() + rows.rows * schema.keys.size() * kIndexEntryBytes;
  if (rows.rows > kMaxChunkRows || (rows.rows > 1 && bytes > kMaxRowGroupBytes)) {
    const size_t half =
        rows.rows > kBlockRows ? CountBlocks(rows.rows) / 2 * kBlockRows : rows.rows / 2;
    Encode(schema, rows.Slice(0, half), groups);
    return Encode(schema, rows.Slice(half, rows.rows - half), groups);
  }
  EncodedRowGroup& group = groups.emplace_back();
  group.info.rows = rows.rows;
  const bool deep = schema.compression == catalog::Compression::kDeep;
  std::vector<Vector> columns;
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    const SegmentSchema::Column& column = schema.columns[i];
    CHECK(rows.columns[i].size() == rows.rows);
    const Vector values = rows.columns[i].Flatten().WithType(column.type);
    AddChunk(values, column.bloom_filter, deep, group);
    if (deep) columns.push_back(values);
  }
  if (deep) PredictColumns(columns, group);
  for (const std::vector<size_t>& key : schema.keys) {
    Batch keys = {.rows = rows.rows};
    for (const size_t i : key) {
      keys.columns.push_back(rows.columns[i].WithType(schema.columns[i].type));
    }
    group.keys.emplace_back(keys);
  }
}

}  // namespace

SegmentSchema SegmentSchema::Of(const catalog::Table& table, std::span<const ColumnId> hidden) {
  SegmentSchema schema = {.compression = table.compression};
  for (const catalog::Column& column : table.columns) {
    const bool indexed = std::ranges::any_of(table.indexes, [&](const catalog::Index& index) {
      return std::ranges::count(index.columns, column.id) > 0;
    });
    schema.columns.push_back({column.id, column.type, indexed});
  }
  for (const ColumnId id : hidden) schema.columns.push_back({id, TypeId::kBigint});
  for (const catalog::Key& key : table.keys) {
    std::vector<size_t> positions;
    for (const ColumnId id : key.columns) positions.push_back(table.FindColumn(id).value());
    if (std::ranges::count(schema.keys, positions) == 0) schema.keys.push_back(positions);
  }
  return schema;
}

std::vector<ColumnId> SegmentSchema::column_ids() const {
  std::vector<ColumnId> ids;
  for (const Column& column : columns) ids.push_back(column.id);
  return ids;
}

std::vector<EncodedRowGroup> EncodeRowGroups(const SegmentSchema& schema, const Batch& rows) {
  CHECK(rows.columns.size() == schema.columns.size());
  std::vector<EncodedRowGroup> groups;
  if (rows.rows > 0) Encode(schema, rows, groups);
  return groups;
}

SegmentBuilder::SegmentBuilder(const SegmentSchema& schema) {
  for (const SegmentSchema::Column& column : schema.columns) {
    footer_.columns.push_back({.id = column.id, .type = column.type});
  }
  for (const std::vector<size_t>& key : schema.keys) {
    std::vector<ColumnId>& ids = keys_.emplace_back().first;
    for (const size_t i : key) ids.push_back(schema.columns[i].id);
  }
}

void SegmentBuilder::Add(EncodedRowGroup group) {
  for (size_t i = 0; i < footer_.columns.size(); ++i) {
    footer_.columns[i].distinct.Merge(group.sketches[i]);
  }
  for (Buffer& piece : group.pieces) pieces_.push_back(std::move(piece));
  for (size_t i = 0; i < keys_.size(); ++i) keys_[i].second.Append(group.keys[i]);
  footer_.AddRowGroup(std::move(group.info));
}

size_t SegmentBuilder::bytes() const {
  constexpr size_t kChunkOverhead = 400;
  return footer_.data_bytes + footer_.columns.size() * sizeof(ColumnInfo) +
         pieces_.size() * kChunkOverhead + keys_.size() * rows() * kIndexEntryBytes;
}

Buffer SegmentBuilder::Finish() const {
  Footer footer = footer_;
  std::vector<Buffer> pieces = pieces_;
  for (const auto& [columns, builder] : keys_) {
    KeyIndexInfo index = {.columns = columns};
    for (Buffer& page : builder.BuildPages())
      index.pages.push_back(AddPiece(std::move(page), pieces));
    if (!index.pages.empty()) footer.AddKeyIndex(std::move(index));
  }
  const std::string ending = SerializeFooter(footer);
  Buffer bytes = Buffer::Allocate(footer.data_bytes + ending.size());
  char* end = bytes.mutable_data();
  for (const Buffer& piece : pieces) end = std::copy_n(piece.data(), piece.size(), end);
  ending.copy(end, ending.size());
  return bytes;
}

}  // namespace colonnade::tablet
