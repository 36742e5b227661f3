#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "sql/exec/flow/pipeline.h"
#include "sql/exec/scan/filterable.h"
#include "sql/plan/plan.h"
#include "sql/plan/snapshot_of.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::sql::exec {

// Those of the scan's conditions that compare a column with constants.
std::vector<tablet::ColumnFilter> ColumnFiltersOf(const op::Scan& scan);

// Reads a table. Conditions on single columns go to the storage, which tests encoded values and
// skips row groups; the others are applied here.
class TableSource final : public Source, public Filterable {
 public:
  // It yields at least the `needed` symbols of the scan.
  TableSource(const op::Scan& scan, const SymbolSet& needed, Environment& environment);

  const Symbols& layout() const { return layout_; }
  // Makes it yield each row's tablet and id after the columns of its layout.
  void AddAddresses() { has_addresses_ = true; }

  void KeepOnly(Symbol symbol, IntegerRange range,
                std::shared_ptr<const KeyBitmap> bitmap) override;
  void KeepNone() override { wanted_ = false; }

  Result<size_t> Begin() override;
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override;

 private:
  class Reader;
  class ConditionTest;

  ColumnId ColumnOf(Symbol symbol) const;
  void AddFilter(Symbol symbol, tablet::ColumnFilter filter);
  const tablet::TableSnapshot& snapshot() const {
    return SnapshotOf(scan_, environment_.context());
  }

  const op::Scan& scan_;
  Environment& environment_;
  Symbols layout_;
  bool wanted_ = true;
  bool has_addresses_ = false;
  size_t row_group_bytes_ = 0;  // About what a reader keeps open.
  std::vector<tablet::ColumnFilter> filters_;
  std::vector<ExprPtr> residual_;
  std::optional<tablet::TableScan> table_scan_;

  // A test in the storage that meets an error lets all rows through. From then on its condition is
  // applied here, in its turn, so that only a row that reaches it can raise the error.
  std::atomic<bool> test_failed_ = false;
  std::vector<ExprPtr> tested_and_residual_;
};

}  // namespace colonnade::sql::exec
