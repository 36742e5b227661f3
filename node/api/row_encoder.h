#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/types/time_zone.h"
#include "base/vector/batch.h"
#include "sql/result_column.h"

namespace colonnade::node {

enum class ResultFormat : uint8_t { kJson, kJsonLines, kCsv, kTsv, kParquet, kJsonArray };

struct ResultStyle {
  ResultFormat format = ResultFormat::kJson;
  bool bigint_as_string = false;
  bool header = true;            // Of CSV and TSV.
  bool escape_formulas = false;  // Keeps a spreadsheet from running text such as =1+1.
};

// For formats that find a value by its name: a second "a" becomes "a_2", or the next that is free.
std::vector<sql::ResultColumn> WithDistinctNames(std::vector<sql::ResultColumn> columns);

// Turns a result's rows into the bytes of a response.
class RowEncoder {
 public:
  RowEncoder(ResultStyle style, std::vector<sql::ResultColumn> columns, TimeZone zone = {});

  ResultFormat format() const { return style_.format; }
  std::string_view content_type() const;

  // What comes before the rows. For JSON, that is all up to the opening bracket of "rows".
  std::string Preamble() const;
  void AppendRows(const Batch& batch, std::string& out);

 private:
  ResultStyle style_;
  std::vector<sql::ResultColumn> columns_;
  TimeZone zone_;
  std::vector<std::string> keys_;  // Of JSON lines, each with its colon.
  bool has_rows_ = false;
};

}  // namespace colonnade::node
