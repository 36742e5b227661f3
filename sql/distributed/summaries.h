#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/result.h"
#include "sql/distributed/placement.h"
#include "sql/optimizer/statistics.h"
#include "tablet/table_snapshot.h"

// Statistics of tables that no one node may hold, put together from those of the nodes' tablets.
namespace colonnade::sql::distributed {

struct ColumnSummary {
  // With that of other tablets.
  void Merge(const ColumnSummary& other);

  tablet::ColumnStatistics statistics;
  std::map<uint64_t, double> common;  // By the hash of a value, about how many rows have it.
};

// It reads a sample of the column to find its common values.
Result<ColumnSummary> SummarizeColumn(const tablet::TableSnapshot& snapshot, ColumnId column);

class Summaries final : public optimizer::Statistics {
 public:
  explicit Summaries(const Layouts& layouts) : layouts_(layouts) {}

  void Add(TableRead table, ColumnId column, ColumnSummary summary) {
    columns_[{table, column}] = std::move(summary);
  }

  uint64_t CountRows(const op::Scan& scan) const override;
  tablet::ColumnStatistics OfColumn(const op::Scan& scan, ColumnId column) const override;
  std::vector<optimizer::CommonValue> CommonValues(const op::Scan& scan,
                                                   ColumnId column) const override;
  const catalog::Table* ColocatedTableOf(const op::Scan& scan) const override;

 private:
  const Layouts& layouts_;
  std::map<std::pair<TableRead, ColumnId>, ColumnSummary> columns_;
};

}  // namespace colonnade::sql::distributed
