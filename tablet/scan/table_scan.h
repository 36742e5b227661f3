#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "catalog/table.h"
#include "tablet/scan/filter.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// The rows of one morsel that pass the filters, in order. Used by one thread at a time, and
// destroyed before its scan.
class MorselReader {
 public:
  virtual ~MorselReader() = default;
  // From 1 to kBatchRows rows, or nothing at the end. It may read the disk. Vectors have any
  // shape; the batches of a dictionary-encoded column share one dictionary() within a morsel.
  virtual Result<std::optional<Batch>> Next() = 0;
};

// The key whose index a scan with these filters uses, or null.
const catalog::Key* KeyForFilters(const catalog::Table& table,
                                  std::span<const ColumnFilter> filters);

// Reads some columns of a snapshot. A column that a part lacks has its missing value. Safe from any
// thread.
class TableScan {
 public:
  // `columns` are the table's or hidden ones, and may be none. Only rows that pass every filter
  // come out; a filter's column need not be among those read.
  TableScan(std::shared_ptr<const TableSnapshot> snapshot, std::vector<ColumnId> columns,
            std::vector<ColumnFilter> filters = {});
  ~TableScan();

  // A morsel is a row group, a run of small batches, or a lookup in many parts. They are numbered
  // in scan order.
  size_t morsel_count() const;
  std::unique_ptr<MorselReader> Open(size_t morsel) const;

  // Applies to the morsels that are opened from now on.
  void AddFilter(ColumnFilter filter);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace colonnade::tablet
