#include "sql/load/parquet/parquet.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/async/promise.h"
#include "sql/load/parquet/assembly.h"
#include "sql/load/parquet/conversion.h"
#include "sql/load/rows/column_names.h"
#include "tablet/encoding/bytes.h"
#include "tablet/segment/segment_builder.h"

namespace colonnade::sql::parquet {
namespace {

constexpr size_t kMaxFooterBytes = size_t{64} << 20;
constexpr size_t kBatchBytes = size_t{8} << 20;

struct Source {
  const Field* field = nullptr;
  Conversion conversion;
};

struct OpenFile {
  const Session& session;
  MemoryAccount& memory;
  load::Spool bytes;
  Metadata metadata;
  std::vector<Source> sources;
};

class RowGroupPiece final : public load::Piece {
 public:
  RowGroupPiece(const OpenFile& file, const RowGroup& group, uint64_t first_row)
      : file_(file), group_(group), first_row_(first_row) {}

  // Pages of the usual size, and a batch.
  size_t memory_bytes() const override { return 2 * kBatchBytes; }
  std::string Locate(uint32_t position) const override {
    return fmt::format("row {}", first_row_ + position + 1);
  }

  Status Read(const Take& take) const override {
    MemoryAccount large_pages(MemoryAccount::kUnlimited, &file_.memory);
    std::vector<std::vector<LeafReader>> readers;
    for (const Source& source : file_.sources) {
      std::vector<LeafReader>& leaves = readers.emplace_back();
      for (const Field* leaf : LeavesOf(*source.field)) {
        leaves.emplace_back(file_.bytes, *leaf, group_.chunks[leaf->first_leaf], large_pages);
      }
    }
    FunctionContext functions(file_.session);
    const uint64_t batches = std::max<uint64_t>(group_.rows / RowsInBatch(), 1);
    for (uint64_t batch = 0; batch < batches; ++batch) {
      const uint64_t first = group_.rows * batch / batches;
      load::ParsedRows rows;
      rows.batch.rows = group_.rows * (batch + 1) / batches - first;
      rows.positions.resize(rows.batch.rows);
      std::iota(rows.positions.begin(), rows.positions.end(), first);
      for (size_t i = 0; i < readers.size(); ++i) {
        const auto& [field, conversion] = file_.sources[i];
        const Result<Vector> values =
            ReadColumn(*field, readers[i], rows.batch.rows, batch + 1 == batches);
        if (!values.ok()) {
          return values.error().While(
              fmt::format("from {}, field \"{}\"", Locate(first), field->name));
        }
        rows.batch.columns.push_back(conversion.Apply(*values, functions, rows));
      }
      TRY(take(std::move(rows)));
    }
    return Ok();
  }

 private:
  // A batch that is a row group by itself is stored without being mixed with another piece's.
  size_t RowsInBatch() const {
    double row_bytes = 0;
    for (const ColumnChunk& chunk : group_.chunks) {
      row_bytes +=
          (chunk.uncompressed_bytes + 16.0 * chunk.values) / std::max<uint64_t>(group_.rows, 1);
    }
    return std::clamp<double>(kBatchBytes / (row_bytes + 1), 1, tablet::kRowGroupRows);
  }

  static Result<Vector> ReadColumn(const Field& field, std::span<LeafReader> readers, size_t rows,
                                   bool is_last) {
    std::vector<LeafEntries> leaves;
    for (LeafReader& reader : readers) {
      leaves.push_back(TRY(reader.Read(rows)));
      if (is_last && !reader.is_at_end()) return Damaged("values beyond its last row");
    }
    return Assemble(field, leaves, rows);
  }

  const OpenFile& file_;
  const RowGroup& group_;
  const uint64_t first_row_;
};

class ParquetSource final : public load::PieceSource {
 public:
  explicit ParquetSource(const LoadContext& context)
      : file_{context.binding.session, context.memory, load::Spool(context)} {}

  load::Spool& bytes() { return file_.bytes; }

  Status Bind(const catalog::Table& table, const LoadOptions& options,
              std::vector<std::string>& notes) {
    file_.metadata = TRY(ReadMetadata(file_.bytes));
    const load::ColumnNames names(table, options.names_in_file);
    for (const Field& field : file_.metadata.root.children) {
      const std::optional<size_t> column = names.Find(field.name);
      if (!column && options.ignore_extra_columns) continue;
      if (!column) return load::UnknownColumn(table, field.name);
      if (std::ranges::count(columns_, *column) > 0) {
        return Error(sqlstate::kDuplicateColumn, "the file has column \"{}\" twice",
                     table.columns[*column].name);
      }
      columns_.push_back(*column);
      file_.sources.push_back(
          {&field, TRY(Conversion::Bind(TRY(TypeOfColumn(field)), table.columns[*column]))});
      if (std::ranges::count(LeavesOf(field), TimeUnit::kNanos, &Field::unit) > 0) {
        notes.push_back(fmt::format("column \"{}\": rounded nanoseconds to microseconds",
                                    table.columns[*column].name));
      }
    }
    if (!columns_.empty()) return Ok();
    return Error(sqlstate::kUndefinedColumn, "the file has no column of table \"{}\"", table.name);
  }

  const std::vector<size_t>& columns() const override { return columns_; }

  Task<Result<std::unique_ptr<load::Piece>>> Next() override {
    if (next_group_ == file_.metadata.row_groups.size()) co_return nullptr;
    const RowGroup& group = file_.metadata.row_groups[next_group_++];
    co_return std::make_unique<RowGroupPiece>(file_, group,
                                              std::exchange(next_row_, next_row_ + group.rows));
  }

 private:
  OpenFile file_;
  std::vector<size_t> columns_;
  size_t next_group_ = 0;
  uint64_t next_row_ = 0;
};

}  // namespace

Result<Metadata> ReadMetadata(const load::Spool& file) {
  constexpr std::string_view kMagic = "PAR1";
  constexpr size_t kTrailerBytes = 8;
  const bool has_room = file.size() >= kMagic.size() + kTrailerBytes;
  const Buffer trailer =
      has_room ? TRY(file.Read(file.size() - kTrailerBytes, kTrailerBytes)) : Buffer();
  if (trailer.view().ends_with("PARE"))
    return Error(sqlstate::kFeatureNotSupported, "the Parquet file is encrypted");
  if (!trailer.view().ends_with(kMagic) || TRY(file.Read(0, kMagic.size())).view() != kMagic) {
    return Error(sqlstate::kBadFileFormat, "the file is cut short, or is not Parquet");
  }
  const size_t size = tablet::LoadUnaligned<uint32_t>(trailer.data());
  if (size > file.size() - kTrailerBytes) return Damaged("its footer");
  if (size > kMaxFooterBytes) {
    return Error(sqlstate::kLimitExceeded, "the Parquet footer is larger than {} MiB",
                 kMaxFooterBytes >> 20);
  }
  return ParseMetadata(TRY(file.Read(file.size() - kTrailerBytes - size, size)).view());
}

Task<Result<std::unique_ptr<load::PieceSource>>> OpenParquet(const LoadContext& context,
                                                             const catalog::Table& table,
                                                             const LoadOptions& options,
                                                             load::PeekableSource& file,
                                                             std::vector<std::string>& notes) {
  auto source = std::make_unique<ParquetSource>(context);
  CO_TRY(co_await source->bytes().Fill(file));
  CO_TRY(co_await Offload(context.executor, Pool::kCompute,
                          [&] { return source->Bind(table, options, notes); }));
  co_return source;
}

}  // namespace colonnade::sql::parquet
