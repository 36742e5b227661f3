#include "sql/exec/scan/reach.h"

#include <fmt/format.h>

#include <vector>

#include "sql/exec/scan/table_source.h"
#include "tablet/routing.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::sql::exec {

std::string DescribeReach(const op::Scan& scan, const catalog::Table& table, bool counts_tablets) {
  const std::vector<tablet::ColumnFilter> filters = ColumnFiltersOf(scan);
  const tablet::TabletSelection selected = tablet::SelectTablets(table, filters);
  const size_t tablets = table.tablets().size();
  std::string text;
  if (counts_tablets || selected.tablets.size() < tablets) {
    text += fmt::format(" in {} of {} tablets", selected.tablets.size(), tablets);
  }
  if (table.partitioning.method != catalog::PartitionMethod::kNone && !text.empty()) {
    text += fmt::format(" ({} of {} partitions)", selected.partitions, table.partitions.size());
  }
  if (const catalog::Key* key = tablet::KeyForFilters(table, filters)) {
    text += fmt::format(" by key {}", key->name);
  }
  return text;
}

}  // namespace colonnade::sql::exec
