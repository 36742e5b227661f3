#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/vector/vector.h"
#include "catalog/catalog.h"

// The rules by which partitions come and go.
namespace colonnade::sql {

// The interval of a table that was given none: a month, until a partition is made by hand first.
inline constexpr std::string_view kImpliedInterval = "auto";
inline constexpr size_t kMaxPartitionsPerTransaction = 1000;

bool IsTimeRange(const catalog::Table& table);
Status CheckPartitionInterval(std::string_view text, const catalog::Table& table);
Status CheckPartitionRetention(std::string_view text);

// Null if there is none.
const catalog::Partition* FindPartition(const catalog::Table& table, std::string_view name);
// "FOR VALUES ..." or "DEFAULT".
std::string DescribeBounds(const catalog::Partition& partition);

// Zero leaves it to placement.
uint32_t TabletsForNewPartition(const catalog::Catalog& catalog, const catalog::Table& table);

// The partitions, without tablets, that a table with an interval lacks for these values of its
// partitioning column. It fails if they are more than `most`, or if no partition could hold one.
Result<std::vector<catalog::Partition>> MissingPartitions(const catalog::Table& table,
                                                          const Vector& values, size_t most);

// Whether the table's retention has passed since the partition's end. The time is since 1970.
bool HasExpired(const catalog::Table& table, const catalog::Partition& partition,
                int64_t now_micros);

}  // namespace colonnade::sql
