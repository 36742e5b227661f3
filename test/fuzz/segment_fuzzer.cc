// A segment, which is verified, scanned and searched. The pieces are its footer and then each run
// of bytes that the footer places. A lone piece is a batch instead.
#include "base/checksum.h"
#include "tablet/encoding/bytes.h"
#include "tablet/encoding/chunk.h"
#include "tablet/row_batch.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/footer.pb.h"
#include "tablet/segment/segment.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/support/files.h"
#include "test/support/random_columns.h"
#include "test/tablet/parts.h"

namespace colonnade::fuzz {
namespace {

using tablet::ColumnFilter;

// Mutations reach the encodings only in chunks that are not compressed.
std::string TakeApart(const Buffer& file, bool decompresses) {
  tablet::Footer footer = (*tablet::Segment::FromBuffer(file))->footer();
  const auto bytes_at = [&](tablet::Extent extent) {
    return file.Slice(extent.offset, extent.size);
  };
  Pieces pieces(1);
  for (tablet::RowGroupInfo& group : footer.row_groups) {
    for (tablet::ChunkInfo& chunk : group.chunks) {
      Buffer bytes = bytes_at(chunk.bytes);
      if (decompresses) {
        bytes = *tablet::Decompress({std::exchange(chunk.codec, tablet::Codec::kNone), bytes},
                                    chunk.uncompressed_size);
      }
      pieces.emplace_back(bytes.view());
      pieces.emplace_back(bytes_at(chunk.bloom_filter).view());
    }
  }
  for (const tablet::KeyIndexInfo& index : footer.key_indexes) {
    for (const tablet::Extent& page : index.pages) pieces.emplace_back(bytes_at(page).view());
  }
  pieces[0] = SerializeFooter(footer);
  pieces[0].resize(pieces[0].size() - tablet::kTrailerBytes);
  return JoinPieces(pieces);
}

Buffer PutTogether(const Pieces& pieces) {
  tablet::pb::Footer footer;
  if (!footer.ParseFromString(pieces[0])) return {};
  tablet::ByteWriter file;
  size_t next = 1;
  const auto place = [&] {
    const std::string_view piece = next < pieces.size() ? pieces[next++] : std::string_view();
    file.Bytes(piece);
    return tablet::Extent{.size = static_cast<uint32_t>(piece.size()), .checksum = Crc32c(piece)};
  };
  for (tablet::pb::RowGroup& group : *footer.mutable_row_groups()) {
    for (tablet::pb::Chunk& chunk : *group.mutable_chunks()) {
      const tablet::Extent bytes = place();
      const tablet::Extent filter = place();
      chunk.set_size(bytes.size);
      chunk.set_checksum(bytes.checksum);
      if (chunk.codec() == Raw(tablet::Codec::kNone)) chunk.set_uncompressed_size(bytes.size);
      chunk.set_bloom_size(filter.size);
      chunk.set_bloom_checksum(filter.checksum);
    }
  }
  for (tablet::pb::KeyIndex& index : *footer.mutable_key_indexes()) {
    index.clear_page_checksums();
    for (uint32_t& size : *index.mutable_page_sizes()) {
      const tablet::Extent page = place();
      size = page.size;
      index.add_page_checksums(page.checksum);
    }
  }
  const size_t start = file.size();
  file.Bytes(footer.SerializeAsString());
  file.Fixed<uint32_t>(file.size() - start);
  file.Fixed(tablet::kSegmentFormatVersion);
  file.Bytes("CSEG");
  file.Fixed(Crc32c(file.Finish().view().substr(start)));
  return file.Finish();
}

std::vector<ColumnFilter> FiltersOn(ColumnId id, const Vector& values) {
  std::vector<ColumnFilter> filters = {ColumnFilter::IsNull(id), ColumnFilter::IsNotNull(id)};
  const Value value = values.Get(values.size() / 2);
  // To compare these is to read their insides, for which only the checksum vouches.
  const Type type = value.type();
  const bool has_insides = type.array || type.is_vector() || type.id == TypeId::kRecord ||
                           type.id == TypeId::kJsonb || type.physical() == Physical::kNumeric;
  if (value.is_null() || has_insides) return filters;
  filters.push_back(ColumnFilter::In(id, {value}));
  filters.push_back(ColumnFilter::NotIn(id, {value}));
  filters.push_back(ColumnFilter::Range(id, tablet::Bound{value}, std::nullopt));
  return filters;
}

// As a table of just its columns.
void Scan(const std::shared_ptr<const tablet::Segment>& segment) {
  const tablet::Footer& footer = segment->footer();
  const auto table = test::MakeTable({});
  for (const tablet::ColumnInfo& column : footer.columns) {
    if (column.id < catalog::kFirstHiddenColumn && !table->FindColumn(column.id))
      table->columns.push_back({.id = column.id, .type = column.type});
  }
  if (table->columns.empty() || footer.rows == 0) return;
  const std::vector<ColumnId> ids = tablet::ColumnIdsOf(*table);
  if (!footer.key_indexes.empty()) table->keys.push_back({"key", {ids[0]}});
  const tablet::TableSnapshot snapshot = {table, {{.segment = segment}}};
  const Batch all = *tablet::ScanAll(snapshot, ids);
  const size_t column = segment->size() % ids.size();
  if (all.rows == 0) return;
  for (const ColumnFilter& filter : FiltersOn(ids[column], all.columns[column]))
    (void)tablet::ScanAll(snapshot, ids, {filter});
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const auto& path : FilesIn(kSample / "segments", ".seg")) {
    const Buffer file = Buffer::Copy(test::ReadFile(path));
    if ((*tablet::Segment::FromBuffer(file))->rows() < 1000) seeds.push_back(TakeApart(file, true));
  }
  Random random(1);
  for (const Type type : test::StorageTypes()) {
    for (const size_t rows : {1, 5, 20, 70, 150, 300, 600, 2100}) {
      const auto table = test::MakeTable({&type, 1});
      Batch batch = test::RandomRows(random, *table, rows);
      if (rows <= 20) {
        const Buffer bytes = tablet::EncodeRowBatch({tablet::ColumnIdsOf(*table), batch});
        seeds.push_back(JoinPieces({std::string(bytes.view())}));
      }
      if (random.Chance(0.3)) table->keys.push_back({"key", tablet::ColumnIdsOf(*table)});
      if (random.Chance(0.3)) table->indexes.push_back({"index", tablet::ColumnIdsOf(*table)});
      if (rows > 1000) {  // The first column predicts its copy.
        table->compression = catalog::Compression::kDeep;
        table->columns.push_back({ColumnId{2}, "copy", type});
        batch.columns.push_back(batch.columns[0]);
      }
      seeds.push_back(TakeApart(tablet::BuildSegment(*table, {batch}), random.Chance(0.9)));
    }
  }
  return seeds;
}

void Mutate(std::string& input, Random& random) { MutateMessage(input, random); }

void Try(std::string_view input) {
  const std::vector<SimdLevel> levels = test::SimdLevels();
  const test::ScopedSimdLevel level(levels[Crc32c(input) % levels.size()]);
  const Pieces pieces = SplitPieces(input);
  if (pieces.size() == 1) {
    const Result<tablet::RowBatch> rows = tablet::DecodeRowBatch(pieces[0]);
    if (!rows.ok()) return;
    const Batch again = tablet::DecodeRowBatch(EncodeRowBatch(*rows).view())->batch;
    return CheckSame(test::Difference(rows->batch, again), "");
  }
  const auto segment = tablet::Segment::FromBuffer(pieces.empty() ? Buffer() : PutTogether(pieces));
  if (!segment.ok() || !(*segment)->Verify().ok()) return;
  CHECK((*segment)->Describe().ok());
  Scan(*segment);
}

}  // namespace colonnade::fuzz
