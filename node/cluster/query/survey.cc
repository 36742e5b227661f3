#include "node/cluster/query/survey.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "catalog/history.h"
#include "sql/plan/walk.h"

namespace colonnade::node {
namespace {

using sql::distributed::kCoordinator;
using sql::distributed::Site;

std::string_view HostOf(std::string_view address) { return address.substr(0, address.rfind(':')); }

// Unless it would leave none.
template <typename Condition>
void KeepThose(std::vector<NodeId>& nodes, Condition condition) {
  if (std::ranges::any_of(nodes, condition)) std::erase_if(nodes, std::not_fn(condition));
}

std::vector<NodeId> ReadersOf(const catalog::Tablet& tablet, Consensus& consensus,
                              const std::set<NodeId>& suspects) {
  std::vector<NodeId> nodes = tablet.replicas;
  nodes.insert(nodes.end(), tablet.retiring.begin(), tablet.retiring.end());
  std::erase_if(nodes, [&](NodeId node) { return !consensus.peers().IsAlive(node); });
  KeepThose(nodes, [&](NodeId node) { return !suspects.contains(node); });
  if (tablet.move == catalog::MoveReason::kNone) {
    KeepThose(nodes, [&](NodeId node) { return std::ranges::count(tablet.replicas, node) > 0; });
    return nodes;
  }
  // A replica that came with the move may still be filling.
  std::set<NodeId> earlier(tablet.retiring.begin(), tablet.retiring.end());
  for (const auto& [first_row_id, part] : tablet.parts) {
    if (part->version < tablet.moved_at) earlier.insert(part->holders.begin(), part->holders.end());
  }
  KeepThose(nodes, [&](NodeId node) { return earlier.contains(node); });
  return nodes;
}

// At zero for the present.
Result<std::shared_ptr<const catalog::Table>> DefinitionToRead(const catalog::Catalog& catalog,
                                                               ObjectId table, Version as_of) {
  if (as_of == 0) return catalog.tables.at(table);
  TRY(catalog::CheckReadable(catalog, table, as_of));
  std::shared_ptr<const catalog::Table> past = catalog::TableAt(catalog, table, as_of);
  if (past != nullptr) return past;
  return Error(sqlstate::kUndefinedTable, "the table did not exist at version {}", as_of);
}

}  // namespace

Result<Survey> SurveyTables(Consensus& consensus, const catalog::Catalog& catalog,
                            const sql::Plan& plan, const Shunned& shunned) {
  Survey survey;
  std::map<NodeId, Site> sites;
  const auto site_of = [&](NodeId node) {
    const auto [entry, is_new] = sites.try_emplace(node, sites.size());
    if (is_new) {
      const catalog::Member* member = consensus.catalog()->members.Find(node);
      survey.nodes.push_back(node);
      survey.addresses.push_back(member == nullptr ? "" : member->address);
      survey.is_one_machine &= HostOf(survey.addresses.back()) == HostOf(survey.addresses[0]);
    }
    return entry->second;
  };
  site_of(consensus.self());

  sql::ForEachOperation<sql::op::Scan>(
      plan, [&](const sql::op::Scan& scan) { survey.layouts[{scan.table, scan.as_of}]; });
  for (auto& [read, layout] : survey.layouts) {
    layout.table = TRY(DefinitionToRead(catalog, read.first, read.second));
    for (const TabletId id : layout.table->tablets()) {
      const catalog::Tablet& tablet = *catalog.tablets.at(id);
      sql::distributed::TableLayout::Tablet& place = layout.tablets[id];
      // Only a tablet that is sure to be empty may count for nothing.
      const uint64_t rows = read.second == 0 ? tablet.live_rows() : tablet.rows + tablet.past_rows;
      place.rows = std::max<uint64_t>(rows, !tablet.parts.empty());
      std::vector<NodeId> readers = ReadersOf(tablet, consensus, shunned.suspects);
      const bool has_live_replica = !readers.empty();
      std::erase_if(readers, [&](NodeId node) { return shunned.of_other_releases.contains(node); });
      KeepThose(readers, std::not_fn(shunned.is_slow));
      for (const NodeId node : readers) place.holders.push_back(site_of(node));
      // The coordinator can fetch from replicas that an old snapshot does not know.
      const catalog::Tablet* latest = consensus.catalog()->FindTablet(id);
      const bool has_moved = latest != nullptr && latest->epoch > tablet.epoch;
      place.is_reachable = has_live_replica || place.rows == 0 || has_moved;
      if (place.holders.empty()) place.holders = {kCoordinator};
      std::ranges::sort(place.holders);
      survey.is_all_here &= place.rows == 0 || place.holders[0] == kCoordinator;
    }
  }
  return survey;
}

Status CheckReachable(const Survey& survey, const sql::Plan& plan) {
  Status status;
  sql::ForEachOperation<sql::op::Scan>(plan, [&](const sql::op::Scan& scan) {
    const sql::distributed::TableLayout& layout = survey.layouts.at({scan.table, scan.as_of});
    const auto is_reachable = [](const auto& tablet) { return tablet.second.is_reachable; };
    if (std::ranges::all_of(layout.tablets, is_reachable)) return;
    for (const TabletId id : sql::distributed::WantedTablets(scan, *layout.table)) {
      if (layout.tablets.at(id).is_reachable) continue;
      status = Error(sqlstate::kUnavailable,
                     "no node that holds tablet {} of table \"{}\" can be reached", Raw(id),
                     layout.table->name);
    }
  });
  return status;
}

}  // namespace colonnade::node
