#include "catalog/table_checks.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/types/well_formed.h"
#include "base/vector/compare.h"

namespace colonnade::catalog {
namespace {

Status CheckColumnsExist(const Table& table, const std::vector<ColumnId>& ids) {
  if (std::ranges::all_of(ids, [&](ColumnId id) { return table.FindColumn(id).has_value(); })) {
    return Ok();
  }
  return Error(sqlstate::kUndefinedColumn, "a key of \"{}\" names a missing column", table.name);
}

Status CheckColumns(const Table& table) {
  if (table.columns.size() > kMaxColumns) {
    return Error(sqlstate::kTooManyColumns, "tables can have at most {} columns", kMaxColumns);
  }
  std::set<std::string_view> names;
  std::set<ColumnId> ids;
  for (const Column& column : table.columns) {
    if (!names.insert(column.name).second || !ids.insert(column.id).second ||
        column.id >= kFirstHiddenColumn) {
      return Error(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once",
                   column.name);
    }
  }
  for (const Index& index : table.indexes) TRY(CheckColumnsExist(table, index.columns));
  for (const Key& key : table.keys) TRY(CheckColumnsExist(table, key.columns));
  for (const ForeignKey& key : table.foreign_keys) TRY(CheckColumnsExist(table, key.columns));
  if (table.partitioning.method != PartitionMethod::kNone) {
    TRY(CheckColumnsExist(table, {table.partitioning.column}));
  }
  TRY(CheckColumnsExist(table, table.distribution_key));
  return CheckColumnsExist(table, table.sort_key);
}

bool HasSoundBounds(const Partition& partition) {
  const auto is_sound = [](const Value& value) {
    return value.is_null() || IsSafeToCompare(value.type(), value.bytes());
  };
  return (!partition.from || is_sound(*partition.from)) &&
         (!partition.to || is_sound(*partition.to)) &&
         std::ranges::all_of(partition.values, is_sound);
}

Status CheckTypesAndBounds(const Table& table) {
  if (std::ranges::all_of(table.columns, IsWellFormed, &Column::type) &&
      std::ranges::all_of(table.partitions, HasSoundBounds)) {
    return Ok();
  }
  return Error(sqlstate::kDataCorrupted, "table \"{}\" has a malformed type or bound", table.name);
}

bool CoversEverySlot(const Partition& partition) {
  const std::vector<TabletRange>& ranges = partition.tablets;
  return !ranges.empty() && ranges.front().first_slot == 0 &&
         ranges.back().first_slot < kSlotCount &&
         std::ranges::adjacent_find(ranges, std::greater_equal(), &TabletRange::first_slot) ==
             ranges.end();
}

Status CheckLayout(const Table& table) {
  if (table.replicas < 1 || table.replicas > kMaxReplicas || table.ack_quorum > table.replicas) {
    return Error(sqlstate::kInvalidParameterValue,
                 "replicas must be from 1 to {}, and ack_quorum no more than replicas",
                 kMaxReplicas);
  }
  if (table.ensemble != 0 && table.ensemble < table.replicas) {
    return Error(sqlstate::kInvalidParameterValue, "ensemble must be no less than replicas");
  }
  if (table.partitions.size() > kMaxPartitions) {
    return Error(sqlstate::kLimitExceeded, "tables can have at most {} partitions", kMaxPartitions);
  }
  std::vector<TabletId> tablets = table.tablets();
  std::ranges::sort(tablets);
  const bool is_partitioned = table.partitioning.method != PartitionMethod::kNone;
  if ((!is_partitioned && table.partitions.size() != 1) ||
      !std::ranges::all_of(table.partitions, CoversEverySlot) ||
      std::ranges::adjacent_find(tablets) != tablets.end()) {
    return Error(sqlstate::kInternalError, "table \"{}\" is not fully placed", table.name);
  }
  return Ok();
}

bool Less(const Value& a, const Value& b) { return CompareValues(a, b) < 0; }

bool ComesBefore(const Partition& a, const Partition& b) {
  if (a.is_default != b.is_default) return b.is_default;
  return b.from && (!a.from || Less(*a.from, *b.from));
}

Error Overlap(const Partition& a, const Partition& b) {
  return Error(sqlstate::kInvalidObjectDefinition,
               "partition \"{}\" would overlap partition \"{}\"", b.name, a.name);
}

Status CheckRanges(const Table& table) {
  const Partition* previous = nullptr;
  for (const Partition& partition : table.partitions) {
    if (partition.is_default) break;
    if (partition.from && partition.to && !Less(*partition.from, *partition.to)) {
      return Error(sqlstate::kInvalidObjectDefinition,
                   "empty range bound specified for partition \"{}\"", partition.name);
    }
    if (previous != nullptr &&
        (!previous->to || !partition.from || Less(*partition.from, *previous->to))) {
      return Overlap(*previous, partition);
    }
    previous = &partition;
  }
  return Ok();
}

Status CheckLists(const Table& table) {
  std::vector<std::pair<const Value*, const Partition*>> listed;
  for (const Partition& partition : table.partitions) {
    for (const Value& value : partition.values) listed.emplace_back(&value, &partition);
  }
  std::ranges::stable_sort(listed,
                           [](const auto& a, const auto& b) { return Less(*a.first, *b.first); });
  const auto clash = std::ranges::adjacent_find(listed, [](const auto& a, const auto& b) {
    return a.second != b.second && !Less(*a.first, *b.first);
  });
  return clash == listed.end() ? Ok() : Overlap(*clash[0].second, *clash[1].second);
}

Status CheckPartitions(const Table& table) {
  std::unordered_set<std::string_view> names(table.partitions.size());
  const Partition* fallback = nullptr;
  for (const Partition& partition : table.partitions) {
    if (!names.insert(partition.name).second) {
      return Error(sqlstate::kDuplicateObject, "partition \"{}\" already exists", partition.name);
    }
    if (fallback != nullptr) return Overlap(*fallback, partition);
    if (partition.is_default) fallback = &partition;
  }
  return table.partitioning.method == PartitionMethod::kRange ? CheckRanges(table)
                                                              : CheckLists(table);
}

}  // namespace

Status Normalize(Table& table) {
  TRY(CheckColumns(table));
  TRY(CheckTypesAndBounds(table));
  TRY(CheckLayout(table));

  for (const Column& column : table.columns) {
    table.next_column_id = std::max(table.next_column_id, Raw(column.id) + 1);
  }
  if (!std::ranges::is_sorted(table.partitions, ComesBefore))
    std::ranges::stable_sort(table.partitions, ComesBefore);
  return CheckPartitions(table);
}

}  // namespace colonnade::catalog
