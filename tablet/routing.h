#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/ids.h"
#include "base/types/value.h"
#include "base/vector/batch.h"
#include "catalog/table.h"
#include "tablet/scan/filter.h"

// Which partition and tablet a row belongs to, and so where it can be found.
namespace colonnade::tablet {

// Of a row, from HashColumns of its distribution key. Rows are stored by it, so it never changes.
uint32_t SlotOf(uint64_t hash);
// A position among the partition's tablets.
size_t TabletOfSlot(const catalog::Partition& partition, uint32_t slot);

inline constexpr uint32_t kNoPartition = UINT32_MAX;
// For each value of the partitioning column, a position among the table's partitions.
std::vector<uint32_t> FindPartitions(const catalog::Table& table, const Vector& values);
// The kCheckViolation for a row with this value.
Error NoPartitionError(const catalog::Table& table, const Value& value);

// The given columns of rows that begin with the table's columns, in order.
Batch PickColumns(const catalog::Table& table, std::span<const ColumnId> columns,
                  const Batch& rows);

// Whether rows that agree in these columns are all in one tablet, which RouteRows finds.
bool DecidesTablet(const catalog::Table& table, std::span<const ColumnId> columns);

struct RoutedRows {
  uint32_t partition = 0;          // Or kNoPartition.
  std::optional<TabletId> tablet;  // Absent if it may be any of the partition's.
  std::vector<uint32_t> rows;      // Rising.
};

// `rows` has these columns, among them the partitioning column if there is one. They are routed to
// tablets if the distribution key is among them too. The groups are in the table's order.
std::vector<RoutedRows> RouteRows(const catalog::Table& table, std::span<const ColumnId> columns,
                                  const Batch& rows);

// The tablets that could hold a row with one of these values of these columns.
std::vector<TabletId> TabletsOfKeys(const catalog::Table& table, std::span<const ColumnId> columns,
                                    const Batch& keys);

struct TabletSelection {
  std::vector<TabletId> tablets;  // In the table's order.
  size_t partitions = 0;          // How many they belong to.
};

// The tablets that could hold a row that passes all the filters.
TabletSelection SelectTablets(const catalog::Table& table, std::span<const ColumnFilter> filters);

// Every combination of values that the filters allow in these columns, if they list the values of
// each and the combinations are few.
std::optional<Batch> ListedKeys(const catalog::Table& table, std::span<const ColumnId> columns,
                                std::span<const ColumnFilter> filters);

}  // namespace colonnade::tablet
