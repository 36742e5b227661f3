#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sql/load/csv/scanner.h"
#include "sql/load/input/peekable_source.h"
#include "sql/load/text/column_reader.h"

namespace colonnade::sql::load {

// How to read a CSV file into a table.
struct CsvLayout {
  struct Field {
    std::optional<ColumnFormat> format;  // Absent if no column takes the field,
    bool is_ignored = false;             // which must then be empty unless this is set.
    std::string null;                    // When it is not in quotes.
  };

  Dialect dialect;
  size_t data_begin = 0;  // An offset in the sample.
  bool has_header = false;
  bool keeps_empty_rows = false;
  std::vector<Field> fields;
  std::vector<size_t> columns;  // The table's positions of the fields that have a format.
  std::vector<std::string> notes;
};

Result<CsvLayout> DetectCsvLayout(const PeekableSource::Sample& sample, const catalog::Table& table,
                                  const LoadOptions& options, const TimeZone& zone);

}  // namespace colonnade::sql::load
