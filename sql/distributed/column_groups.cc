#include "sql/distributed/column_groups.h"

#include <algorithm>
#include <set>

#include "sql/distributed/cutter.h"
#include "sql/exec/scan/table_source.h"
#include "sql/plan/walk.h"
#include "tablet/routing.h"

namespace colonnade::sql::distributed {
namespace {

// Guesses at the share of the work that is left.
constexpr double kSortedByEquality = 0.02;
constexpr double kSortedByRange = 0.25;
constexpr double kWithoutExchange = 0.5;

// The columns by which rows are joined, grouped or partitioned.
SymbolSet MeetingKeysOf(const Plan& plan) {
  SymbolSet keys;
  const auto add = [&](const ExprPtr& expr) {
    if (const std::optional<Symbol> column = HashedColumnOf(*expr)) keys.insert(*column);
  };
  ForEachOperation<op::Join>(plan, [&](const op::Join& join) {
    for (const ExprPtr& term : ConjunctsOf(join.condition)) {
      if (!term->is(Expr::Kind::kCompare) || term->comparison != Comparison::kEqual) continue;
      std::ranges::for_each(term->arguments, add);
    }
  });
  ForEachOperation<op::Aggregate>(plan, [&](const op::Aggregate& aggregate) {
    for (const Assignment& key : aggregate.keys) add(key.value);
  });
  ForEachOperation<op::Window>(
      plan, [&](const op::Window& window) { std::ranges::for_each(window.partition, add); });
  return keys;
}

double CostOfReading(const catalog::Table& table, std::span<const tablet::ColumnFilter> filters,
                     const std::set<ColumnId>& meeting) {
  using Kind = tablet::ColumnFilter::Kind;
  double cost = static_cast<double>(tablet::SelectTablets(table, filters).tablets.size()) /
                std::max<size_t>(table.tablets().size(), 1);
  for (const ColumnId column : table.sort_key) {
    const auto has = [&](Kind kind) {
      return std::ranges::any_of(filters, [&](const tablet::ColumnFilter& filter) {
        return filter.column == column && filter.kind == kind;
      });
    };
    if (!has(Kind::kIn)) {
      if (has(Kind::kRange)) cost *= kSortedByRange;
      break;
    }
    cost *= kSortedByEquality;
  }
  const bool stays = !table.distribution_key.empty() &&
                     std::ranges::all_of(table.distribution_key,
                                         [&](ColumnId column) { return meeting.contains(column); });
  return stays ? cost * kWithoutExchange : cost;
}

}  // namespace

void ChooseColumnGroups(Plan& plan, const catalog::Catalog& catalog) {
  const SymbolSet keys = MeetingKeysOf(plan);
  ForEachOperation<op::Scan>(plan, [&](op::Scan& scan) {
    if (scan.as_of != 0) return;
    const catalog::Table& table = *catalog.tables.at(scan.table);
    if (table.column_groups.empty()) return;
    const std::vector<tablet::ColumnFilter> filters = exec::ColumnFiltersOf(scan);
    if (tablet::KeyForFilters(table, filters)) return;
    std::set<ColumnId> meeting;
    for (size_t i = 0; i < scan.columns.size(); ++i) {
      if (keys.contains(scan.symbols[i])) meeting.insert(scan.columns[i]);
    }

    const catalog::Table* best = &table;
    double least = CostOfReading(table, filters, meeting);
    for (const ObjectId id : table.column_groups) {
      const catalog::Table& group = *catalog.tables.at(id);
      const auto has = [&](ColumnId column) { return group.FindColumn(column).has_value(); };
      if (!std::ranges::all_of(scan.columns, has)) continue;
      const double cost = CostOfReading(group, filters, meeting);
      if (cost >= least) continue;
      least = cost;
      best = &group;
    }
    if (best == &table) return;
    scan.table = best->id;
    scan.name += " using column group " + best->name;
  });
}

}  // namespace colonnade::sql::distributed
