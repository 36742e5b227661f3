#include "node/cluster/feed/timeline.h"

#include <algorithm>
#include <iterator>

#include "catalog/history.h"

namespace colonnade::node {
namespace {

std::vector<TabletId> SortedTablets(const catalog::Table* table) {
  std::vector<TabletId> tablets = table == nullptr ? std::vector<TabletId>() : table->tablets();
  std::ranges::sort(tablets);
  return tablets;
}

bool LookAlike(const catalog::Column& a, const catalog::Column& b) {
  return a.id == b.id && a.name == b.name && a.type == b.type;
}

}  // namespace

std::optional<Version> NextTurn(const catalog::Catalog& catalog, ObjectId table, Version after) {
  for (const catalog::PastTable* past : catalog::PastOf(catalog, table)) {
    if (past->table->since > after) return past->table->since;
    if (past->until > after) return past->until;
  }
  const catalog::Table* present = catalog.FindTable(table);
  if (present != nullptr && present->since > after) return present->since;
  return std::nullopt;
}

Turn TurnAt(const catalog::Catalog& catalog, ObjectId table, Version version) {
  using catalog::Transition;
  Turn turn = {.before = catalog::TableAt(catalog, table, version - 1),
               .after = catalog::TableAt(catalog, table, version)};
  const std::vector<TabletId> before = SortedTablets(turn.before.get());
  const std::vector<TabletId> after = SortedTablets(turn.after.get());
  if (turn.before == nullptr || turn.after == nullptr) {
    turn.rows = turn.before == nullptr ? Turn::Rows::kExchanged : Turn::Rows::kEmptied;
  } else {
    turn.alters_columns = !std::ranges::equal(turn.before->columns, turn.after->columns, LookAlike);
  }
  for (const catalog::PastTable* past : catalog::PastOf(catalog, table)) {
    if (past->until != version || past->ended_by == Transition::kSameRows) continue;
    const bool empties =
        past->ended_by == Transition::kTruncated || past->ended_by == Transition::kConverted;
    const Turn::Rows rows =
        empties && turn.before != nullptr ? Turn::Rows::kEmptied : Turn::Rows::kExchanged;
    turn.rows = std::max(turn.rows, rows);
  }
  if (turn.rows == Turn::Rows::kEmptied) {
    turn.left = before;
    turn.came = after;
    return turn;
  }
  std::ranges::set_difference(before, after, std::back_inserter(turn.left));
  std::ranges::set_intersection(before, after, std::back_inserter(turn.stayed));
  std::ranges::set_difference(after, before, std::back_inserter(turn.came));
  // Tablets that came and went within the commit may have taken deletions with them.
  bool has_passing = false;
  for (const catalog::PastTable* past : catalog::PastOf(catalog, table)) {
    if (past->table->since != version) continue;
    for (const TabletId id : past->table->tablets()) {
      has_passing |=
          !std::ranges::binary_search(before, id) && !std::ranges::binary_search(after, id);
    }
  }
  // A rewrite may have given a new column other values than its missing one.
  if ((turn.alters_columns || has_passing) && !turn.left.empty()) {
    turn.rows = turn.stayed.empty() ? Turn::Rows::kEmptied : Turn::Rows::kExchanged;
  }
  return turn;
}

}  // namespace colonnade::node
