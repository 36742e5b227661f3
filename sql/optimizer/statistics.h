#pragma once

#include <cstdint>
#include <vector>

#include "catalog/table.h"
#include "sql/execute.h"
#include "sql/plan/plan.h"
#include "sql/plan/snapshot_of.h"
#include "tablet/scan/statistics.h"

namespace colonnade::sql::optimizer {

struct CommonValue {
  uint64_t hash = 0;
  double share = 0;  // Of the table's rows.
};

// What is known of the tables that a plan scans. Only estimates depend on it.
class Statistics {
 public:
  virtual ~Statistics() = default;

  virtual uint64_t CountRows(const op::Scan& scan) const = 0;
  virtual tablet::ColumnStatistics OfColumn(const op::Scan& scan, ColumnId column) const = 0;
  virtual std::vector<CommonValue> CommonValues(const op::Scan&, ColumnId) const { return {}; }
  // The table, if it has a co-location group and some of its rows must be read on other nodes.
  virtual const catalog::Table* ColocatedTableOf(const op::Scan&) const { return nullptr; }
};

// From the tables that are open on this node.
class SnapshotStatistics final : public Statistics {
 public:
  explicit SnapshotStatistics(const QueryContext& context) : context_(context) {}

  uint64_t CountRows(const op::Scan& scan) const override {
    return tablet::CountRows(SnapshotOf(scan, context_));
  }
  tablet::ColumnStatistics OfColumn(const op::Scan& scan, ColumnId column) const override {
    return tablet::GatherStatistics(SnapshotOf(scan, context_), column);
  }

 private:
  const QueryContext& context_;
};

}  // namespace colonnade::sql::optimizer
