#include "tablet/routing.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <utility>

#include "base/types/composite.h"
#include "base/types/text_output.h"
#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "tablet/scan/part_columns.h"
#include "tablet/scan/predicate.h"

namespace colonnade::tablet {
namespace {

using catalog::Partition;
using catalog::PartitionMethod;
using catalog::Table;

constexpr size_t kMostListedKeys = 4096;

bool IsPartitioned(const Table& table) {
  return table.partitioning.method != PartitionMethod::kNone;
}

bool Includes(std::span<const ColumnId> columns, ColumnId column) {
  return std::ranges::find(columns, column) != columns.end();
}

bool DecidesPartition(const Table& table, std::span<const ColumnId> columns) {
  return !IsPartitioned(table) || Includes(columns, table.partitioning.column);
}

bool DecidesSlot(const Table& table, std::span<const ColumnId> columns) {
  return !table.distribution_key.empty() &&
         std::ranges::all_of(table.distribution_key,
                             [&](ColumnId column) { return Includes(columns, column); });
}

Vector ColumnIn(const Table& table, ColumnId column, std::span<const ColumnId> columns,
                const Batch& rows) {
  const size_t place = std::ranges::find(columns, column) - columns.begin();
  return rows.columns[place].WithType(ColumnOf(table, column).type);
}

std::vector<uint32_t> SlotsOf(const Table& table, std::span<const ColumnId> columns,
                              const Batch& rows) {
  std::vector<Vector> key;
  for (const ColumnId id : table.distribution_key)
    key.push_back(ColumnIn(table, id, columns, rows));
  std::vector<uint64_t> hashes(rows.rows);
  HashColumns(key, rows.rows, hashes.data());
  std::vector<uint32_t> slots(rows.rows);
  std::ranges::transform(hashes, slots.begin(), SlotOf);
  return slots;
}

// Finds the partitions of values, other than the default one.
class PartitionFinder {
 public:
  PartitionFinder(const Table& table, size_t count)
      : partitions_(table.partitions.data(), count),
        type_(ColumnOf(table, table.partitioning.column).type),
        is_list_(table.partitioning.method == PartitionMethod::kList) {
    for (uint32_t index = 0; is_list_ && index < count; ++index) {
      for (const Value& value : partitions_[index].values) {
        if (value.is_null()) {
          of_null_ = index;
        } else {
          listed_.emplace_back(value.bytes(), index);
        }
      }
    }
    std::ranges::sort(listed_, [&](auto& a, auto& b) { return IsLess(a.first, b.first); });
  }

  uint32_t Find(Datum value) const {
    if (!value) return of_null_;
    if (is_list_) {
      const auto found = std::ranges::partition_point(
          listed_, [&](const auto& entry) { return IsLess(entry.first, *value); });
      return found == listed_.end() || IsLess(*value, found->first) ? kNoPartition : found->second;
    }
    const auto found = std::ranges::partition_point(partitions_, [&](const Partition& partition) {
      return partition.to && !IsLess(*value, partition.to->bytes());
    });
    if (found == partitions_.end() || (found->from && IsLess(*value, found->from->bytes()))) {
      return kNoPartition;
    }
    return found - partitions_.begin();
  }

 private:
  bool IsLess(std::string_view a, std::string_view b) const {
    return CompareBytes(type_, a, b) < 0;
  }

  const std::span<const Partition> partitions_;
  const Type type_;
  const bool is_list_;
  std::vector<std::pair<std::string_view, uint32_t>> listed_;
  uint32_t of_null_ = kNoPartition;
};

// Whether the range [from, to) has a value that may pass.
bool MayPassInRange(const Partition& range, const ColumnFilter& filter, Type type) {
  if (filter.kind == ColumnFilter::Kind::kIsNull) return false;
  if (filter.kind != ColumnFilter::Kind::kRange) return true;
  const auto order = [&](const Bound& bound, const Value& end) {
    return CompareBytes(type, bound.value.bytes(), end.bytes());
  };
  const auto& [lower, upper] = std::tie(filter.lower, filter.upper);
  if ((lower && lower->value.is_null()) || (upper && upper->value.is_null())) return false;
  if (lower && range.to && order(*lower, *range.to) >= 0) return false;
  return !upper || !range.from || order(*upper, *range.from) >= (upper->inclusive ? 0 : 1);
}

// Whether the ranges, which are in order, leave no gap within the filter's.
bool CoverRange(std::span<const Partition> ranges, const ColumnFilter& filter, Type type) {
  if (filter.kind != ColumnFilter::Kind::kRange) return false;
  const auto order = [&](const Value& a, const Value& b) {
    return CompareBytes(type, a.bytes(), b.bytes());
  };
  const Value* uncovered = filter.lower ? &filter.lower->value : nullptr;
  for (const Partition& range : ranges) {
    if (!MayPassInRange(range, filter, type)) continue;
    if (range.from && (uncovered == nullptr || order(*uncovered, *range.from) < 0)) return false;
    if (!range.to) return true;
    uncovered = &*range.to;
    if (filter.upper && order(filter.upper->value, *uncovered) < !filter.upper->inclusive) {
      return true;
    }
  }
  return false;
}

// Clears the flags of the partitions in which no row passes a filter on the partitioning column.
void Exclude(const Table& table, const ColumnFilter& filter, std::vector<bool>& possible) {
  const ScanColumn column = ColumnOf(table, filter.column);
  const bool is_null_test = filter.kind == ColumnFilter::Kind::kIsNull;
  if (filter.kind == ColumnFilter::Kind::kIn || is_null_test) {
    std::vector<Value> values = filter.values;
    std::erase_if(values, [](const Value& value) { return value.is_null(); });
    if (is_null_test) values = {Value::Null(column.type)};
    std::vector<bool> named(possible.size());
    for (const uint32_t index : FindPartitions(table, Vector::FromValues(column.type, values))) {
      if (index != kNoPartition) named[index] = possible[index];
    }
    possible = std::move(named);
    return;
  }
  if (filter.kind == ColumnFilter::Kind::kTest) return;
  const bool is_list = table.partitioning.method == PartitionMethod::kList;
  const Predicate predicate(filter, column);
  for (size_t index = 0; index < possible.size(); ++index) {
    const Partition& partition = table.partitions[index];
    if (!possible[index]) continue;
    if (partition.is_default) {
      possible[index] =
          is_list || !CoverRange({table.partitions.data(), index}, filter, column.type);
    } else if (is_list) {
      std::vector<uint8_t> passes(partition.values.size());
      predicate.Run(Vector::FromValues(column.type, partition.values), passes.data());
      possible[index] = std::ranges::count(passes, 1) > 0;
    } else {
      possible[index] = MayPassInRange(partition, filter, column.type);
    }
  }
}

// Keeps the bound that admits less. `sign` is positive for lower bounds.
void Tighten(std::optional<Bound>& bound, const std::optional<Bound>& other, int sign) {
  if (!other || (bound && bound->value.is_null())) return;
  const int order =
      !bound || other->value.is_null()
          ? sign
          : CompareBytes(bound->value.type(), other->value.bytes(), bound->value.bytes());
  if (order == 0 ? !other->inclusive : (order > 0) == (sign > 0)) bound = other;
}

// Those that own the slots, or all.
void AddTablets(const Partition& partition, const std::optional<std::vector<uint32_t>>& slots,
                std::vector<TabletId>& tablets) {
  if (!slots) {
    for (const catalog::TabletRange& range : partition.tablets) tablets.push_back(range.tablet);
    return;
  }
  std::set<size_t> places;
  for (size_t i = 0; i < slots->size() && places.size() < partition.tablets.size(); ++i) {
    places.insert(TabletOfSlot(partition, (*slots)[i]));
  }
  for (const size_t place : places) tablets.push_back(partition.tablets[place].tablet);
}

}  // namespace

uint32_t SlotOf(uint64_t hash) { return static_cast<UInt128>(hash) * catalog::kSlotCount >> 64; }

size_t TabletOfSlot(const Partition& partition, uint32_t slot) {
  const std::vector<catalog::TabletRange>& ranges = partition.tablets;
  size_t tablet = slot * ranges.size() / catalog::kSlotCount;  // Right, if the ranges are even.
  while (tablet > 0 && ranges[tablet].first_slot > slot) --tablet;
  while (tablet + 1 < ranges.size() && ranges[tablet + 1].first_slot <= slot) ++tablet;
  return tablet;
}

std::vector<uint32_t> FindPartitions(const Table& table, const Vector& values) {
  std::vector<uint32_t> found(values.size());
  if (!IsPartitioned(table)) return found;
  const bool has_default = !table.partitions.empty() && table.partitions.back().is_default;
  const uint32_t others = table.partitions.size() - has_default;
  const PartitionFinder finder(table, others);
  Datum previous;
  for (size_t row = 0; row < values.size(); ++row) {
    const Datum value = DatumAt(values, row);
    found[row] = row > 0 && value == previous ? found[row - 1] : finder.Find(value);
    if (found[row] == kNoPartition && has_default) found[row] = others;
    previous = value;
  }
  return found;
}

Error NoPartitionError(const Table& table, const Value& value) {
  const std::string& column = table.columns[*table.FindColumn(table.partitioning.column)].name;
  return Error(sqlstate::kCheckViolation, "no partition of relation \"{}\" found for row",
               table.name)
      .WithHint(fmt::format("add a partition that takes {} = {}", column, ToText(value)));
}

Batch PickColumns(const Table& table, std::span<const ColumnId> columns, const Batch& rows) {
  Batch picked = {.rows = rows.rows};
  for (const ColumnId id : columns) {
    const size_t place = table.FindColumn(id).value();
    picked.columns.push_back(rows.columns[place].WithType(table.columns[place].type));
  }
  return picked;
}

bool DecidesTablet(const Table& table, std::span<const ColumnId> columns) {
  return DecidesPartition(table, columns) && DecidesSlot(table, columns);
}

std::vector<RoutedRows> RouteRows(const Table& table, std::span<const ColumnId> columns,
                                  const Batch& rows) {
  CHECK(DecidesPartition(table, columns));
  const std::vector<uint32_t> partitions =
      IsPartitioned(table)
          ? FindPartitions(table, ColumnIn(table, table.partitioning.column, columns, rows))
          : std::vector<uint32_t>(rows.rows);
  const std::vector<uint32_t> slots =
      DecidesSlot(table, columns) ? SlotsOf(table, columns, rows) : std::vector<uint32_t>();

  std::map<uint32_t, std::vector<std::vector<uint32_t>>> by_partition;  // And then by tablet.
  std::vector<std::vector<uint32_t>>* by_tablet = nullptr;
  for (uint32_t row = 0; row < rows.rows; ++row) {
    const uint32_t index = partitions[row];
    const bool has_slot = !slots.empty() && index != kNoPartition;
    if (row == 0 || index != partitions[row - 1]) {
      by_tablet = &by_partition[index];
      by_tablet->resize(has_slot ? table.partitions[index].tablets.size() : 1);
    }
    (*by_tablet)[has_slot ? TabletOfSlot(table.partitions[index], slots[row]) : 0].push_back(row);
  }

  std::vector<RoutedRows> routed;
  for (auto& [index, lists] : by_partition) {
    for (size_t place = 0; place < lists.size(); ++place) {
      if (lists[place].empty()) continue;
      routed.push_back({.partition = index, .rows = std::move(lists[place])});
      if (slots.empty() || index == kNoPartition) continue;
      routed.back().tablet = table.partitions[index].tablets[place].tablet;
    }
  }
  return routed;
}

std::vector<TabletId> TabletsOfKeys(const Table& table, std::span<const ColumnId> columns,
                                    const Batch& keys) {
  std::vector<TabletId> tablets;
  if (!DecidesPartition(table, columns)) {
    std::optional<std::vector<uint32_t>> slots;
    if (DecidesSlot(table, columns)) slots = SlotsOf(table, columns, keys);
    for (const Partition& partition : table.partitions) AddTablets(partition, slots, tablets);
    return tablets;
  }
  for (const RoutedRows& routed : RouteRows(table, columns, keys)) {
    if (routed.tablet) {
      tablets.push_back(*routed.tablet);
    } else if (routed.partition != kNoPartition) {
      AddTablets(table.partitions[routed.partition], std::nullopt, tablets);
    }
  }
  return tablets;
}

TabletSelection SelectTablets(const Table& table, std::span<const ColumnFilter> filters) {
  std::vector<bool> possible(table.partitions.size(), true);
  // Only together can the two ends of a range rule out the default partition.
  ColumnFilter range = ColumnFilter::Range(table.partitioning.column, {}, {});
  for (const ColumnFilter& filter : filters) {
    if (!IsPartitioned(table) || filter.column != range.column) continue;
    if (filter.kind != ColumnFilter::Kind::kRange) Exclude(table, filter, possible);
    Tighten(range.lower, filter.lower, 1);
    Tighten(range.upper, filter.upper, -1);
  }
  if (range.lower || range.upper) Exclude(table, range, possible);
  std::optional<std::vector<uint32_t>> slots;
  if (const std::optional<Batch> keys = ListedKeys(table, table.distribution_key, filters)) {
    slots = SlotsOf(table, table.distribution_key, *keys);
  }
  TabletSelection selection;
  for (size_t index = 0; index < possible.size(); ++index) {
    const size_t before = selection.tablets.size();
    if (possible[index]) AddTablets(table.partitions[index], slots, selection.tablets);
    selection.partitions += selection.tablets.size() > before;
  }
  return selection;
}

std::optional<Batch> ListedKeys(const Table& table, std::span<const ColumnId> columns,
                                std::span<const ColumnFilter> filters) {
  if (columns.empty()) return std::nullopt;
  Batch keys = {.rows = 1};
  for (const ColumnId column : columns) {
    const std::vector<Value>* values = nullptr;
    for (const ColumnFilter& filter : filters) {
      if (filter.column != column || filter.kind != ColumnFilter::Kind::kIn) continue;
      if (values == nullptr || filter.values.size() < values->size()) values = &filter.values;
    }
    if (values == nullptr || keys.rows * values->size() > kMostListedKeys) return std::nullopt;
    std::vector<uint32_t> earlier;
    std::vector<uint32_t> added;
    for (size_t row = 0; row < keys.rows * values->size(); ++row) {
      earlier.push_back(row / values->size());
      added.push_back(row % values->size());
    }
    keys = keys.Gather(earlier);
    keys.columns.push_back(Vector::FromValues(ColumnOf(table, column).type, *values).Gather(added));
  }
  return keys;
}

}  // namespace colonnade::tablet
