#include <algorithm>

#include "sql/binder/binder.h"

namespace colonnade::sql {
namespace {

bool Names(ast::List<ast::Locking> clauses, const Range& range) {
  return std::ranges::any_of(clauses, [&](const ast::Locking& clause) {
    return clause.of.empty() || std::ranges::count(clause.of, range.name, &ast::Name::text) > 0;
  });
}

// What makes a result's rows other than rows of tables, if anything.
std::string_view ObstacleToLocking(const ast::Select& select, const Block& block) {
  if (select.distinct || !select.distinct_on.empty()) return "DISTINCT";
  if (!select.group_by.empty() || select.group_by_all || select.having) return "GROUP BY or HAVING";
  if (!block.aggregates.empty()) return "aggregate functions";
  if (!block.windows.empty()) return "window functions";
  return block.sets.empty() ? "" : "set-returning functions in the select list";
}

}  // namespace

Error CannotLock(std::string_view obstacle, const ast::Query& query) {
  return Error(sqlstate::kFeatureNotSupported, "FOR UPDATE is not allowed with {}", obstacle)
      .At(query.locking[0].position);
}

// Rows are guarded one by one where the statement's result has each just once. Elsewhere, their
// whole table is.
Status Binder::BindLocking(const ast::Query& query, const Scope& scope) {
  const std::string_view obstacle = ObstacleToLocking(*query.select, scope.block);
  if (!obstacle.empty()) return CannotLock(obstacle, query);
  for (const ast::Locking& clause : query.locking) {
    for (const ast::Name& name : clause.of) {
      if (std::ranges::count(scope.ranges, name.text, &Range::name) > 0) continue;
      return Error(sqlstate::kUndefinedTable,
                   "relation \"{}\" in FOR UPDATE clause not found in FROM clause", name.text)
          .At(name.position);
    }
  }
  for (const Range& range : scope.ranges) {
    if (!Names(query.locking, range) || range.scans.empty()) continue;
    if (range.presence != nullptr) return CannotLock("the nullable side of an outer join", query);
    for (const TableUse& scan : range.scans) {
      if (scan.as_of != 0) return CannotLock("a past version", query);
      Need(scan.table, catalog::privilege::kUpdate, scan.through_view);
      if (&query == lockable_ && scope.ranges.size() == 1 && !range.address.empty()) {
        locked_ = {scan.table, range.address};
      } else {
        tables_guarded_.insert(scan.table);
      }
    }
  }
  return Ok();
}

}  // namespace colonnade::sql
