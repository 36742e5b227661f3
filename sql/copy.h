#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/ids.h"

namespace colonnade::sql {

// COPY from or to the client. Its options are checked, and those not given have the format's
// defaults.
struct Copy {
  enum class Direction : uint8_t { kIn, kOut };
  enum class Format : uint8_t { kText, kCsv, kBinary };
  enum class Header : uint8_t { kNone, kPresent, kMatch };  // kMatch: the names must be right.

  Direction direction = Direction::kOut;
  Format format = Format::kText;
  Header header = Header::kNone;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
  // Each has an entry for every field of a line.
  std::vector<bool> force_quote;
  std::vector<bool> force_not_null;
  std::vector<bool> force_null;

  // Coming in: the table, and the place among its columns of each field of a line.
  ObjectId table{};
  std::string partition;  // Empty unless the statement names one.
  std::vector<size_t> columns;
};

}  // namespace colonnade::sql
