#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/types/time_zone.h"
#include "base/vector/batch.h"
#include "net/postgres/frontend.h"
#include "sql/copy.h"
#include "sql/result_column.h"

namespace colonnade::node::postgres {

using Columns = std::vector<sql::ResultColumn>;

void DescribeRows(const Columns& columns, const net::postgres::Formats& formats, std::string& out);

// Turns a result into DataRow messages, or into those of COPY TO. One thread at a time.
class RowEncoder {
 public:
  // If `describes`, a RowDescription comes first.
  RowEncoder(net::postgres::Formats formats, bool describes)
      : formats_(std::move(formats)), describes_(describes) {}
  explicit RowEncoder(sql::Copy copy) : copy_(std::move(copy)) {}

  void Begin(const Columns& columns, const TimeZone& zone, std::string& out);
  Status Append(const Batch& batch, std::string& out);
  void End(std::string& out);

 private:
  class Cells;

  void AppendCountedRow(std::span<const Cells> columns, size_t row, std::string& out) const;
  void AppendLine(std::span<const Cells> columns, size_t row, std::string& out);

  net::postgres::Formats formats_;
  bool describes_ = false;
  std::optional<sql::Copy> copy_;
  TimeZone zone_;
  std::string prefix_;  // Of the next message: clients expect a binary header in the first row's.
  std::string scratch_;
};

}  // namespace colonnade::node::postgres
