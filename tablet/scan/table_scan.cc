#include "tablet/scan/table_scan.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tablet/keys/key_probe.h"
#include "tablet/routing.h"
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
  size_t parts = 0;  // How many parts it spans, or zero for a row group.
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
      ++morsels.back().parts;
      room -= std::min(room, CountRows(part));
      continue;
    }
    room = 0;
    if (CountVisibleRows(part) == 0) continue;
    for (size_t group = 0; group < part.segment->footer().row_groups.size(); ++group) {
      const bool is_excluded = std::ranges::any_of(predicates, [&](const auto& predicate) {
        return JudgeRowGroup(part, group, *predicate) == Verdict::kNone;
      });
      if (!is_excluded) morsels.push_back({.part = index, .row_group = group});
    }
  }
  return morsels;
}

// Without the parts of tablets in which no row can pass.
std::shared_ptr<const TableSnapshot> Pruned(std::shared_ptr<const TableSnapshot> snapshot,
                                            std::span<const ColumnFilter> filters) {
  const catalog::Table& table = *snapshot->table;
  const auto places_rows = [&](const ColumnFilter& filter) {
    return (table.partitioning.method != catalog::PartitionMethod::kNone &&
            filter.column == table.partitioning.column) ||
           (filter.kind == ColumnFilter::Kind::kIn &&
            std::ranges::count(table.distribution_key, filter.column) > 0);
  };
  if (snapshot->parts.size() < 2 || std::ranges::none_of(filters, places_rows)) return snapshot;
  std::vector<TabletId> tablets = SelectTablets(table, filters).tablets;
  std::ranges::sort(tablets);
  const auto pruned = std::make_shared<TableSnapshot>(snapshot->table);
  for (const OpenPart& part : snapshot->parts) {
    if (std::ranges::binary_search(tablets, part.tablet)) pruned->parts.push_back(part);
  }
  return pruned;
}

// A lookup of one key is over before another thread could begin, so it is split only if long.
std::vector<Morsel> SplitLookup(size_t parts, size_t keys) {
  constexpr size_t kProbesInMorsel = 16 * 1024;
  const size_t step = kProbesInMorsel / (keys + 1) + 1;
  std::vector<Morsel> morsels;
  for (size_t first = 0; first < parts; first += step) {
    morsels.push_back({.part = first, .parts = std::min(step, parts - first)});
  }
  return morsels;
}

}  // namespace

const catalog::Key* KeyForFilters(const catalog::Table& table,
                                  std::span<const ColumnFilter> filters) {
  for (const catalog::Key& key : table.keys) {
    if (ListedKeys(table, key.columns, filters)) return &key;
  }
  return nullptr;
}

struct TableScan::State {
  std::shared_ptr<const TableSnapshot> snapshot;
  std::vector<ScanColumn> columns;
  std::optional<KeyProbe> probe;
  std::vector<Morsel> morsels;
  std::mutex mutex;  // Guards the predicates.
  Predicates predicates;
};

TableScan::TableScan(std::shared_ptr<const TableSnapshot> snapshot, std::vector<ColumnId> columns,
                     std::vector<ColumnFilter> filters)
    : state_(std::make_unique<State>(Pruned(std::move(snapshot), filters))) {
  const catalog::Table& table = *state_->snapshot->table;
  const std::vector<OpenPart>& parts = state_->snapshot->parts;
  state_->columns = ColumnsOf(table, columns);
  if (const catalog::Key* key = KeyForFilters(table, filters)) {
    state_->probe.emplace(ColumnsOf(table, key->columns),
                          *ListedKeys(table, key->columns, filters));
  }
  for (ColumnFilter& filter : filters) AddFilter(std::move(filter));
  state_->morsels = state_->probe ? SplitLookup(parts.size(), state_->probe->values().rows)
                                  : Split(parts, state_->predicates);
}

TableScan::~TableScan() = default;

size_t TableScan::morsel_count() const { return state_->morsels.size(); }

std::unique_ptr<MorselReader> TableScan::Open(size_t index) const {
  std::unique_lock lock(state_->mutex);
  Predicates predicates = state_->predicates;
  lock.unlock();
  const Morsel& morsel = state_->morsels[index];
  const OpenPart& part = state_->snapshot->parts[morsel.part];
  if (state_->probe) {
    return ReadByKey({&part, morsel.parts}, *state_->probe, state_->columns, std::move(predicates));
  }
  if (morsel.parts > 0) {
    return ReadBatches({&part, morsel.parts}, state_->columns, std::move(predicates));
  }
  return ReadRowGroup(part, morsel.row_group, state_->columns, std::move(predicates));
}

void TableScan::AddFilter(ColumnFilter filter) {
  const ScanColumn column = ColumnOf(*state_->snapshot->table, filter.column);
  auto predicate = std::make_shared<const Predicate>(std::move(filter), column);
  const std::lock_guard lock(state_->mutex);
  state_->predicates.push_back(std::move(predicate));
}

}  // namespace colonnade::tablet
