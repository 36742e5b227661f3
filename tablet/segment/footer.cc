#include "tablet/segment/footer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/checksum.h"
#include "base/types/well_formed.h"
#include "catalog/column_place.h"
#include "tablet/encoding/bytes.h"
#include "tablet/encoding/chunk.h"
#include "tablet/encoding/prediction.h"
#include "tablet/encoding/type_codec.h"
#include "tablet/segment/footer.pb.h"

namespace colonnade::tablet {
namespace {

struct Trailer {
  uint32_t message_size = 0;
  uint32_t version = kSegmentFormatVersion;
  uint32_t magic = 0x47455343;  // "CSEG".
  uint32_t checksum = 0;        // Of the message and the fields above.
};
static_assert(sizeof(Trailer) == kTrailerBytes);

// Far above what any row group holds, and low enough to allocate.
constexpr uint32_t kMaxChunkBytes = 256 << 20;

uint32_t ChecksumOf(std::string_view footer) {
  return Crc32c(footer.substr(0, footer.size() - sizeof(Trailer::checksum)));
}

Error Malformed() { return Error(sqlstate::kDataCorrupted, "malformed footer"); }

void ToProto(const ChunkInfo& chunk, pb::Chunk& proto) {
  proto.set_size(chunk.bytes.size);
  proto.set_checksum(chunk.bytes.checksum);
  proto.set_codec(Raw(chunk.codec));
  proto.set_uncompressed_size(chunk.uncompressed_size);
  proto.set_nulls(chunk.zone.nulls);
  if (chunk.zone.min) proto.set_min(*chunk.zone.min);
  if (chunk.zone.max) proto.set_max(*chunk.zone.max);
  proto.set_bloom_size(chunk.bloom_filter.size);
  proto.set_bloom_checksum(chunk.bloom_filter.checksum);
  proto.mutable_predictors()->Add(chunk.predictors.begin(), chunk.predictors.end());
}

Result<ColumnInfo> FromProto(const pb::Column& proto) {
  ByteReader type(proto.type());
  ColumnInfo column = {.id = ColumnId{proto.id()}, .type = ReadType(type)};
  auto& ranks = column.distinct.ranks;
  if (!type.ok() || proto.distinct_sketch().size() != ranks.size()) return Malformed();
  std::memcpy(ranks.data(), proto.distinct_sketch().data(), ranks.size());
  return column;
}

Result<ChunkInfo> FromProto(const pb::Chunk& proto, Type type, uint32_t rows) {
  ChunkInfo chunk = {
      .bytes = {.size = proto.size(), .checksum = proto.checksum()},
      .bloom_filter = {.size = proto.bloom_size(), .checksum = proto.bloom_checksum()},
      .codec = static_cast<Codec>(proto.codec()),
      .uncompressed_size = proto.uncompressed_size(),
      .zone = {.rows = rows, .nulls = proto.nulls()},
      .predictors = {proto.predictors().begin(), proto.predictors().end()}};
  // A scan can do without either bound.
  if (proto.has_min() && IsSafeToCompare(type, proto.min())) chunk.zone.min = proto.min();
  if (proto.has_max() && IsSafeToCompare(type, proto.max())) chunk.zone.max = proto.max();
  if (proto.codec() > Raw(Codec::kZstd) || proto.nulls() > rows ||
      std::max(proto.size(), proto.uncompressed_size()) > kMaxChunkBytes) {
    return Malformed();
  }
  return chunk;
}

bool HasSoundPredictors(const RowGroupInfo& group) {
  const auto stands_alone = [&](uint32_t column) {
    return column < group.chunks.size() && group.chunks[column].predictors.empty();
  };
  return std::ranges::all_of(group.chunks, [&](const ChunkInfo& chunk) {
    return chunk.predictors.size() <= kMostPredictors &&
           std::ranges::all_of(chunk.predictors, stands_alone);
  });
}

Result<KeyIndexInfo> FromProto(const pb::KeyIndex& proto) {
  if (proto.page_sizes().empty() || proto.page_sizes_size() != proto.page_checksums_size()) {
    return Malformed();
  }
  KeyIndexInfo index;
  for (const uint32_t column : proto.columns()) index.columns.push_back(ColumnId{column});
  for (int i = 0; i < proto.page_sizes_size(); ++i) {
    index.pages.push_back({.size = proto.page_sizes(i), .checksum = proto.page_checksums(i)});
  }
  return index;
}

}  // namespace

std::optional<size_t> Footer::FindColumn(ColumnId id) const {
  return catalog::PlaceOfColumn(columns, id);
}

size_t Footer::FindRowGroup(uint64_t row) const {
  CHECK(row < rows);
  const auto after = std::ranges::upper_bound(row_groups, row, {}, &RowGroupInfo::first_row);
  return after - row_groups.begin() - 1;
}

void Footer::AddKeyIndex(KeyIndexInfo index) {
  for (Extent& page : index.pages) page.offset = std::exchange(data_bytes, data_bytes + page.size);
  key_indexes.push_back(std::move(index));
}

void Footer::AddRowGroup(RowGroupInfo group) {
  CHECK(group.chunks.size() == columns.size());
  group.first_row = std::exchange(rows, rows + group.rows);
  for (size_t i = 0; i < columns.size(); ++i) {
    ChunkInfo& chunk = group.chunks[i];
    for (Extent* extent : {&chunk.bytes, &chunk.bloom_filter}) {
      extent->offset = std::exchange(data_bytes, data_bytes + extent->size);
    }
    columns[i].zone.Merge(chunk.zone, columns[i].type);
  }
  row_groups.push_back(std::move(group));
}

std::string SerializeFooter(const Footer& footer) {
  pb::Footer proto;
  for (const ColumnInfo& column : footer.columns) {
    pb::Column& added = *proto.add_columns();
    ByteWriter type;
    WriteType(column.type, type);
    added.set_id(Raw(column.id));
    added.set_type(std::string(type.Finish().view()));
    added.set_distinct_sketch(column.distinct.ranks.data(), column.distinct.ranks.size());
  }
  for (const RowGroupInfo& group : footer.row_groups) {
    pb::RowGroup& added = *proto.add_row_groups();
    added.set_rows(group.rows);
    for (const ChunkInfo& chunk : group.chunks) ToProto(chunk, *added.add_chunks());
  }
  for (const KeyIndexInfo& index : footer.key_indexes) {
    pb::KeyIndex& added = *proto.add_key_indexes();
    for (const ColumnId column : index.columns) added.add_columns(Raw(column));
    for (const Extent& page : index.pages) {
      added.add_page_sizes(page.size);
      added.add_page_checksums(page.checksum);
    }
  }
  std::string bytes = proto.SerializeAsString();
  Trailer trailer = {.message_size = static_cast<uint32_t>(bytes.size())};
  bytes.append(reinterpret_cast<const char*>(&trailer), sizeof trailer);
  trailer.checksum = ChecksumOf(bytes);
  std::memcpy(bytes.data() + trailer.message_size, &trailer, sizeof trailer);
  return bytes;
}

Result<uint64_t> FooterSize(std::string_view bytes) {
  const auto trailer = ByteReader(bytes).Fixed<Trailer>();
  if (bytes.size() != kTrailerBytes || trailer.magic != Trailer().magic) {
    return Error(sqlstate::kDataCorrupted, "it does not end as a segment does");
  }
  return uint64_t{trailer.message_size} + kTrailerBytes;
}

Result<Footer> ParseFooter(std::string_view bytes, uint64_t data_bytes) {
  const size_t message_size = bytes.size() - kTrailerBytes;
  const auto trailer = LoadUnaligned<Trailer>(bytes.data() + message_size);
  if (trailer.checksum != ChecksumOf(bytes)) {
    return Error(sqlstate::kDataCorrupted, "checksum mismatch in the footer");
  }
  if (trailer.version != kSegmentFormatVersion) {
    return Error(sqlstate::kFeatureNotSupported, "its format, version {}, needs a later release",
                 trailer.version);
  }
  pb::Footer proto;
  if (!proto.ParseFromArray(bytes.data(), message_size)) return Malformed();
  Footer footer;
  std::vector<ColumnId> ids;
  for (const pb::Column& column : proto.columns()) {
    ids.push_back(footer.columns.emplace_back(TRY(FromProto(column))).id);
  }
  std::ranges::sort(ids);
  if (std::ranges::adjacent_find(ids) != ids.end()) return Malformed();
  for (const pb::RowGroup& stored : proto.row_groups()) {
    RowGroupInfo group = {.rows = stored.rows()};
    if (group.rows == 0 || group.rows > kMaxChunkRows ||
        stored.chunks_size() != proto.columns_size()) {
      return Malformed();
    }
    for (int i = 0; i < stored.chunks_size(); ++i) {
      group.chunks.push_back(TRY(FromProto(stored.chunks(i), footer.columns[i].type, group.rows)));
    }
    if (!HasSoundPredictors(group)) return Malformed();
    footer.AddRowGroup(std::move(group));
  }
  for (const pb::KeyIndex& index : proto.key_indexes()) footer.AddKeyIndex(TRY(FromProto(index)));
  if (footer.data_bytes != data_bytes) return Malformed();
  return footer;
}

}  // namespace colonnade::tablet
