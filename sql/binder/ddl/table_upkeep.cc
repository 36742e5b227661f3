#include "sql/table_upkeep.h"

#include <algorithm>
#include <utility>

#include "catalog/settings.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/row_reader.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

// How many tablets the partition should have. The average counts, as more would not help one that
// a frequent key makes large.
uint32_t WantedTablets(const catalog::Partition& partition, const catalog::Catalog& catalog) {
  const uint64_t limit = SettingNumber(catalog, catalog::setting::kTabletSplitSize);
  uint64_t bytes = 0;
  for (const catalog::TabletRange& range : partition.tablets) {
    const catalog::Tablet& tablet = *catalog.tablets.at(range.tablet);
    const uint64_t stored_rows = std::max<uint64_t>(tablet.rows + tablet.past_rows, 1);
    bytes += static_cast<uint64_t>(static_cast<double>(tablet.bytes) *
                                   static_cast<double>(tablet.live_rows()) /
                                   static_cast<double>(stored_rows));
  }
  uint32_t count = partition.tablets.size();
  while (bytes / count > limit && 2 * count <= catalog::kMaxTabletsPerTable) count *= 2;
  return count;
}

const catalog::Partition* PartitionToSplit(const catalog::Table& table,
                                           const catalog::Catalog& catalog) {
  const auto found =
      std::ranges::find_if(table.partitions, [&](const catalog::Partition& partition) {
        return WantedTablets(partition, catalog) > partition.tablets.size();
      });
  return found == table.partitions.end() ? nullptr : &*found;
}

bool MaySplit(const catalog::Table& table) {
  return table.fixed_tablets == 0 && !table.read_only && table.staged_for == ObjectId{};
}

}  // namespace

bool NeedsSplit(const catalog::Table& table, const catalog::Catalog& catalog) {
  return MaySplit(table) && PartitionToSplit(table, catalog) != nullptr &&
         std::ranges::all_of(ColocatedWith(table, catalog),
                             [&](ObjectId id) { return MaySplit(*catalog.tables.at(id)); });
}

Result<Statement> BindSplit(ObjectId id, const BindContext& context) {
  Edits edits(context);
  const catalog::Table& table = *context.catalog.tables.at(id);
  const catalog::Partition& partition = *PartitionToSplit(table, context.catalog);
  const Alteration how{.tablet_count = WantedTablets(partition, context.catalog)};
  const std::optional<std::string> only =
      table.colocation == ObjectId{} ? std::optional(partition.name) : std::nullopt;
  std::vector<ObjectId> together = ColocatedWith(table, context.catalog);
  together.push_back(id);
  for (const ObjectId one : together) {
    RowReader rows(edits.table(one), edits.context(), only);
    TRY(Rewrite(rows, edits.table(one), how, edits, only));
  }
  return std::move(edits).Finish();
}

Result<Statement> BindExpiry(ObjectId id, int64_t now_micros, const BindContext& context) {
  Edits edits(context);
  const catalog::Table& table = *context.catalog.tables.at(id);
  std::vector<std::string_view> expired;
  for (const catalog::Partition& partition : table.partitions) {
    if (HasExpired(table, partition, now_micros)) expired.push_back(partition.name);
  }
  if (!expired.empty()) TRY(DropPartitions(id, expired, /*force=*/false, edits));
  return std::move(edits).Finish();
}

}  // namespace colonnade::sql
