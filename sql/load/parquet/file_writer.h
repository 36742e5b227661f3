#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/vector/batch.h"
#include "sql/load/parquet/column_writer.h"
#include "sql/result_column.h"

namespace colonnade::sql::parquet {

// Streams rows as a Parquet file, holding one row group at a time.
class FileWriter {
 public:
  // The caller puts this before all else.
  static constexpr std::string_view kMagic = "PAR1";

  explicit FileWriter(std::span<const ResultColumn> columns);

  // Each of these adds to `out` the bytes that are ready.
  Status Append(const Batch& batch, std::string& out);
  void Finish(std::string& out);

 private:
  void FinishRowGroup(std::string& out);

  std::vector<ColumnWriter> columns_;
  uint64_t offset_ = kMagic.size();
  uint64_t finished_rows_ = 0;
  uint64_t open_rows_ = 0;
  size_t row_groups_ = 0;
  tablet::ByteWriter row_group_list_;  // For the footer.
};

}  // namespace colonnade::sql::parquet
