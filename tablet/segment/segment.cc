#include "tablet/segment/segment.h"

#include <fmt/format.h>

#include <set>
#include <utility>
#include <vector>

#include "base/checksum.h"
#include "base/types/type_name.h"
#include "catalog/table.h"
#include "tablet/encoding/chunk.h"
#include "tablet/encoding/prediction.h"
#include "tablet/segment/footer.h"

namespace colonnade::tablet {
namespace {

std::string NameOf(ColumnId id) {
  if (id == catalog::kVersionColumn) return "version";
  if (id == catalog::kMarkedRowColumn) return "marked row";
  if (id == catalog::kChangeColumn) return "change";
  if (id == catalog::kEndVersionColumn) return "end version";
  if (id == catalog::kEndChangeColumn) return "end change";
  return id == catalog::kRowIdColumn ? "row id" : fmt::format("column {}", Raw(id));
}

}  // namespace

template <typename T>
Result<T> Segment::NoteDamage(Result<T> result) const {
  if (result.ok()) return result;
  const Error& cause = result.error();
  if (cause.code() == sqlstate::kFeatureNotSupported) return cause.While(path_);
  damaged_.store(true, std::memory_order_relaxed);
  return Error(sqlstate::kDataCorrupted, "{} is damaged: {}", path_, cause.message());
}

Segment::Segment(std::string path, uint64_t size) : path_(std::move(path)), size_(size) {}

Segment::~Segment() {
  if (cache_ != nullptr) cache_->Forget(number_in_cache_);
}

Result<std::shared_ptr<Segment>> Segment::Open(Disk& disk, std::string path, uint64_t size,
                                               ChunkCache& cache) {
  std::shared_ptr<Segment> segment(new Segment(std::move(path), size));
  segment->disk_ = &disk;
  segment->cache_ = &cache;
  segment->number_in_cache_ = cache.NewSegmentNumber();
  TRY(segment->NoteDamage(segment->ReadFooter()));
  return segment;
}

Result<std::shared_ptr<Segment>> Segment::FromBuffer(Buffer bytes, std::string name) {
  std::shared_ptr<Segment> segment(new Segment(std::move(name), bytes.size()));
  segment->bytes_ = std::move(bytes);
  TRY(segment->NoteDamage(segment->ReadFooter()));
  return segment;
}

uint64_t Segment::rows() const { return footer_->rows; }

Result<Buffer> Segment::ReadBytes(uint64_t offset, uint64_t size) const {
  if (disk_ == nullptr) return bytes_.Slice(offset, size);
  Buffer bytes = Buffer::Allocate(size);
  const std::unique_ptr<File> file = TRY(disk_->Open(path_));
  TRY(file->Read(offset, {bytes.mutable_data(), size}));
  return bytes;
}

Result<Buffer> Segment::ReadChecked(const Extent& extent) const {
  Buffer bytes = TRY(ReadBytes(extent.offset, extent.size));
  if (Crc32c(bytes.view()) == extent.checksum) return bytes;
  return Error(sqlstate::kDataCorrupted, "checksum mismatch in {} bytes at offset {}", extent.size,
               extent.offset);
}

Status Segment::ReadFooter() {
  const uint64_t tail = std::min<uint64_t>(size_, kTrailerBytes);
  const Buffer trailer = TRY(ReadBytes(size_ - tail, tail));
  const uint64_t footer_size = TRY(FooterSize(trailer.view()));
  if (footer_size > size_) return Error(sqlstate::kDataCorrupted, "it is shorter than its footer");
  const Buffer bytes = TRY(ReadBytes(size_ - footer_size, footer_size));
  footer_ = std::make_unique<const Footer>(TRY(ParseFooter(bytes.view(), size_ - footer_size)));
  return Ok();
}

Result<std::shared_ptr<const Chunk>> Segment::LoadChunk(size_t row_group, size_t column) const {
  const RowGroupInfo& group = footer_->row_groups[row_group];
  const ChunkInfo& info = group.chunks[column];
  Buffer bytes =
      TRY(Decompress({info.codec, TRY(ReadChecked(info.bytes))}, info.uncompressed_size));
  const Type type = footer_->columns[column].type;
  if (!info.predictors.empty()) {
    std::vector<Vector> predictors;
    for (const uint32_t other : info.predictors)
      predictors.push_back(TRY(LoadChunk(row_group, other))->ReadAll());
    bytes = Buffer::Copy(
        EncodeChunk(TRY(DecodePredicted(type, bytes, predictors)), Packing::kTight).bytes.view());
  }
  return Chunk::Parse(type, group.rows, std::move(bytes));
}

Result<std::shared_ptr<const Chunk>> Segment::ReadChunk(size_t row_group, size_t column) const {
  if (cache_ == nullptr) return NoteDamage(LoadChunk(row_group, column));
  // Beyond every offset, as a forged footer could give a chunk that of another thing.
  const ChunkCache::Key key = {number_in_cache_,
                               size_ + row_group * footer_->columns.size() + column};
  if (auto cached = cache_->Find(key)) return std::static_pointer_cast<const Chunk>(cached);
  std::shared_ptr<const Chunk> chunk = TRY(NoteDamage(LoadChunk(row_group, column)));
  cache_->Insert(key, chunk, chunk->memory_bytes());
  return chunk;
}

Result<Buffer> Segment::ReadExtent(const Extent& extent) const {
  if (extent.size == 0) return Buffer();
  if (cache_ == nullptr) return NoteDamage(ReadChecked(extent));
  const ChunkCache::Key key = {number_in_cache_, extent.offset};
  const auto cached = std::static_pointer_cast<const Buffer>(cache_->Find(key));
  if (cached != nullptr && cached->size() == extent.size) return *cached;
  Buffer bytes = TRY(NoteDamage(ReadChecked(extent)));
  cache_->Insert(key, std::make_shared<const Buffer>(bytes), bytes.size());
  return bytes;
}

Status Segment::Verify() const {
  Segment again(path_, size_);
  again.disk_ = disk_;
  again.bytes_ = bytes_;
  TRY(NoteDamage(again.ReadFooter()));
  for (size_t group = 0; group < footer_->row_groups.size(); ++group) {
    for (size_t column = 0; column < footer_->columns.size(); ++column) {
      TRY(NoteDamage(LoadChunk(group, column)))->ReadAll();
      const Extent& filter = footer_->row_groups[group].chunks[column].bloom_filter;
      if (filter.size > 0) TRY(NoteDamage(ReadChecked(filter)));
    }
  }
  for (const KeyIndexInfo& index : footer_->key_indexes) {
    for (const Extent& page : index.pages) {
      if (page.size > 0) TRY(NoteDamage(ReadChecked(page)));
    }
  }
  return Ok();
}

Result<std::string> Segment::Describe() const {
  std::string text = fmt::format("segment format {}: {} rows in {} row groups, {} bytes\n",
                                 kSegmentFormatVersion, rows(), footer_->row_groups.size(), size_);
  for (size_t i = 0; i < footer_->columns.size(); ++i) {
    const ColumnInfo& column = footer_->columns[i];
    std::set<std::string_view> traits;
    uint64_t bytes = 0;
    for (size_t group = 0; group < footer_->row_groups.size(); ++group) {
      const ChunkInfo& info = footer_->row_groups[group].chunks[i];
      bytes += info.bytes.size + info.bloom_filter.size;
      traits.insert(NameOf(TRY(NoteDamage(LoadChunk(group, i)))->encoding()));
      if (info.codec != Codec::kNone) traits.insert(info.codec == Codec::kLz4 ? "LZ4" : "zstd");
      if (!info.predictors.empty()) traits.insert("predicted");
      if (info.bloom_filter.size > 0) traits.insert("Bloom filter");
    }
    text += fmt::format("  {}, {}: {} bytes ({}), {} NULLs, about {} distinct\n", NameOf(column.id),
                        TypeNameWithModifiers(column.type), bytes, fmt::join(traits, ", "),
                        column.zone.nulls, column.distinct.Estimate());
  }
  for (const KeyIndexInfo& index : footer_->key_indexes) {
    std::vector<std::string> names;
    for (const ColumnId column : index.columns) names.push_back(NameOf(column));
    const Extent& last = index.pages.back();
    text += fmt::format("  index of {}: {} bytes\n", fmt::join(names, ", "),
                        last.offset + last.size - index.pages.front().offset);
  }
  return text;
}

}  // namespace colonnade::tablet
