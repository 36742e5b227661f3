#include "sql/load/parquet/file_writer.h"

#include <utility>

#include "sql/load/parquet/thrift_writer.h"

namespace colonnade::sql::parquet {
namespace {

constexpr size_t kRowGroupRows = 128 * 1024;
constexpr size_t kRowGroupBytes = size_t{32} << 20;

}  // namespace

FileWriter::FileWriter(std::span<const ResultColumn> columns) {
  for (const ResultColumn& column : columns) columns_.emplace_back(column.name, column.type);
}

Status FileWriter::Append(const Batch& batch, std::string& out) {
  size_t bytes = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    TRY(columns_[i].Append(batch.columns[i]));
    bytes += columns_[i].bytes();
  }
  open_rows_ += batch.rows;
  if (open_rows_ >= kRowGroupRows || bytes >= kRowGroupBytes) FinishRowGroup(out);
  return Ok();
}

void FileWriter::FinishRowGroup(std::string& out) {
  ThriftWriter group(row_group_list_);
  group.List(1, ThriftWriter::kStruct, columns_.size());
  size_t uncompressed_bytes = 0;
  for (ColumnWriter& column : columns_) {
    uncompressed_bytes += column.bytes();
    const Buffer pages = column.FinishChunk(offset_, row_group_list_);
    out += pages.view();
    offset_ += pages.size();
  }
  group.Int64(2, uncompressed_bytes).Int64(3, open_rows_);
  finished_rows_ += std::exchange(open_rows_, 0);
  ++row_groups_;
}

void FileWriter::Finish(std::string& out) {
  if (open_rows_ > 0) FinishRowGroup(out);
  tablet::ByteWriter footer;
  {
    size_t elements = 1;
    for (const ColumnWriter& column : columns_) elements += column.schema_elements();
    ThriftWriter file(footer);
    file.Int32(1, 1).List(2, ThriftWriter::kStruct, elements);
    ThriftWriter(footer).Binary(4, "schema").Int32(5, columns_.size());
    for (const ColumnWriter& column : columns_) column.WriteSchema(footer);
    file.Int64(3, finished_rows_).List(4, ThriftWriter::kStruct, row_groups_);
    footer.Bytes(row_group_list_.Finish().view());
    file.Binary(6, "Colonnade");
  }
  footer.Fixed<uint32_t>(footer.size());
  footer.Bytes(kMagic);
  out += footer.Finish().view();
}

}  // namespace colonnade::sql::parquet
