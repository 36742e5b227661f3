#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/vector/vector.h"
#include "sql/load/parquet/metadata.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::sql::parquet {

// Writes one column as plain values in Snappy pages. An array becomes a list, and a type that
// Parquet cannot hold exactly becomes text.
class ColumnWriter {
 public:
  ColumnWriter(std::string name, Type type);

  // Into the footer's list, which has this many elements for the column.
  size_t schema_elements() const { return type_.array ? 3 : 1; }
  void WriteSchema(tablet::ByteWriter& footer) const;

  Status Append(const Vector& column);
  // Not yet compressed, since the last FinishChunk.
  size_t bytes() const { return uncompressed_bytes_ + values_.size() + definitions_.size(); }
  // Returns the pages, which go to `offset` in the file, and describes them in the footer.
  Buffer FinishChunk(uint64_t offset, tablet::ByteWriter& footer);

 private:
  Status AppendValue(std::string_view bytes);
  void FinishPage();

  std::string name_;
  Type type_;
  Storage storage_;
  bool is_spelled_out_;

  std::vector<uint8_t> definitions_;  // Of the open page.
  std::vector<uint8_t> repetitions_;
  tablet::ByteWriter values_;  // A boolean takes a byte until the page is finished.
  std::string text_;

  tablet::ByteWriter pages_;
  uint64_t entries_ = 0;
  uint64_t uncompressed_bytes_ = 0;
};

}  // namespace colonnade::sql::parquet
