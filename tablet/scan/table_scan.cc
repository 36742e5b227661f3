#include "tablet/scan/table_scan.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tablet/scan/part_columns.h"
#include "tablet/scan/readers.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kRowsInMorselOfBatches = 16 * kBatchRows;

struct Morsel {
  size_t part = 0;
  size_t row_group = 0;
  size_t batches = 0;  // How many parts it spans, or zero for a row group.
};

std::vector<Morsel> Split(const std::vector<OpenPart>& parts, const Predicates& predicates) {
  std::vector<Morsel> morsels;
  size_t room = 0;  // For more rows in the last morsel.
  for (size_t index = 0; index < parts.size(); ++index) {
    const OpenPart& part = parts[index];
    if (part.segment == nullptr) {
      if (room == 0) {
        morsels.push_back({.part = index});
        room = kRowsInMorselOfBatches;
      }
      ++morsels.back().batches;
      room -= std::min(room, CountRows(part));
      continue;
    }
    room = 0;
    for (size_t group = 0; group < part.segment->footer().row_groups.size(); ++group) {
      const bool is_excluded = std::ranges::any_of(predicates, [&](const auto& predicate) {
        return JudgeRowGroup(part, group, *predicate) == Verdict::kNone;
      });
      if (!is_excluded) morsels.push_back({.part = index, .row_group = group});
    }
  }
  return morsels;
}

}  // namespace

struct TableScan::State {
  std::shared_ptr<const TableSnapshot> snapshot;
  std::vector<ScanColumn> columns;
  std::vector<Morsel> morsels;
  std::mutex mutex;  // Guards the predicates.
  Predicates predicates;
};

TableScan::TableScan(std::shared_ptr<const TableSnapshot> snapshot, std::vector<ColumnId> columns,
                     std::vector<ColumnFilter> filters)
    : state_(std::make_unique<State>(std::move(snapshot))) {
  const catalog::Table& table = *state_->snapshot->table;
  for (const ColumnId id : columns) state_->columns.push_back({id, TypeOfColumn(table, id)});
  for (ColumnFilter& filter : filters) AddFilter(std::move(filter));
  state_->morsels = Split(state_->snapshot->parts, state_->predicates);
}

TableScan::~TableScan() = default;

size_t TableScan::morsel_count() const { return state_->morsels.size(); }

std::unique_ptr<MorselReader> TableScan::Open(size_t index) const {
  std::unique_lock lock(state_->mutex);
  Predicates predicates = state_->predicates;
  lock.unlock();
  const Morsel& morsel = state_->morsels[index];
  const OpenPart& part = state_->snapshot->parts[morsel.part];
  if (morsel.batches > 0) {
    return ReadBatches({&part, morsel.batches}, state_->columns, std::move(predicates));
  }
  return ReadRowGroup(part, morsel.row_group, state_->columns, std::move(predicates));
}

void TableScan::AddFilter(ColumnFilter filter) {
  const Type type = TypeOfColumn(*state_->snapshot->table, filter.column);
  auto predicate = std::make_shared<const Predicate>(std::move(filter), type);
  const std::lock_guard lock(state_->mutex);
  state_->predicates.push_back(std::move(predicate));
}

}  // namespace colonnade::tablet
