#include "test/sim/audit.h"

#include <algorithm>
#include <set>

#include "base/checksum.h"
#include "catalog/image.h"
#include "catalog/replication.h"
#include "tablet/store/segment_files.h"

namespace colonnade::sim {
namespace {

// Hashing a catalog is slow, and one that has gone astray stays so.
constexpr Version kHashEvery = 32;
constexpr uint64_t kEventsBetweenCatalogs = 4;
constexpr uint64_t kEventsBetweenStatuses = 8 * kEventsBetweenCatalogs;

constexpr size_t kMostImages = 2;
constexpr size_t kMostJournalFiles = 3;  // The head, the last segment and the spare.

}  // namespace

void Audit::Watch() {
  if (stage_.world.events_run() % kEventsBetweenCatalogs != 0) return;
  seen_.resize(stage_.cluster.size());
  for (size_t index = 0; index < seen_.size(); ++index) {
    const node::Node* node = stage_.cluster.node(index);
    if (node == nullptr) continue;
    WatchCatalog(index, *node->catalog());
    if (stage_.world.events_run() % kEventsBetweenStatuses != 0) continue;

    const node::NodeStatus status = node->status();
    if (cluster_ == ClusterId{}) cluster_ = status.cluster;
    if (status.cluster != ClusterId{} && status.cluster != cluster_) {
      stage_.findings.Violate("n{} is in a second cluster", index);
    }
    if (status.role == node::Role::kLeader &&
        leaders_.emplace(status.term, status.id).first->second != status.id) {
      stage_.findings.Violate("term {} has two leaders", status.term);
    }
  }
}

void Audit::WatchCatalog(size_t node, const catalog::Catalog& catalog) {
  Seen& seen = seen_[node];
  const uint64_t incarnation = stage_.cluster.host(node).incarnation();
  const bool restarted = seen.incarnation != incarnation;
  if (!restarted && catalog.version == seen.version) return;
  if (!restarted && (catalog.version < seen.version || catalog.time_micros < seen.time_micros)) {
    stage_.findings.Violate("n{} went back from version {} to {}, or in time", node, seen.version,
                            catalog.version);
  }
  seen = {incarnation, catalog.version, catalog.time_micros};
  if (catalog.version % kHashEvery != 0) return;
  const uint64_t hash = catalog::HashCatalog(catalog);
  if (hashes_.emplace(catalog.version, hash).first->second != hash) {
    stage_.findings.Violate("n{} has another catalog at version {}", node, catalog.version);
  }
}

std::string Audit::FindFlaw() {
  const std::vector<size_t> machines = stage_.Machines();
  catalog::CatalogPtr agreed;
  for (const size_t index : machines) {
    const node::Node* node = stage_.cluster.node(index);
    if (node == nullptr) return fmt::format("n{} is down", index);
    if (agreed == nullptr) agreed = node->catalog();
    if (node->catalog()->version != agreed->version) {
      return fmt::format("n{} is at version {}, and n{} at {}", index, node->catalog()->version,
                         machines[0], agreed->version);
    }
    const catalog::Member* member = agreed->members.Find(node->status().id);
    if (member == nullptr || member->address != node->status().address) {
      return fmt::format("n{} is not a member under its address", index);
    }
  }
  if (agreed->members.size() != machines.size()) return "a node that is gone is still a member";
  if (!agreed->draining.empty()) return "a node is still being drained";
  std::string flaw = FindFlawInVoters();
  if (flaw.empty()) flaw = FindFlawInReplicas(*agreed);
  if (flaw.empty()) flaw = FindFlawInTables(*agreed);
  for (const size_t index : machines) {
    if (flaw.empty()) flaw = FindFlawInFiles(index, *agreed);
  }
  if (!flaw.empty()) return flaw;
  const uint64_t hash = catalog::HashCatalog(*agreed);
  for (const size_t index : machines) {
    if (catalog::HashCatalog(*stage_.cluster.node(index)->catalog()) != hash) {
      stage_.findings.Violate("n{} has another catalog at version {}", index, agreed->version);
    }
  }
  return "";
}

std::string Audit::FindFlawInVoters() {
  size_t voters = 0;
  size_t eligible = 0;
  for (const size_t index : stage_.Machines()) {
    voters += stage_.cluster.node(index)->status().role != node::Role::kObserver;
    eligible += !stage_.cluster.options(index).observer;
  }
  const size_t wanted_voters = std::min<size_t>(5, eligible - (eligible + 1) % 2);
  return voters < wanted_voters ? fmt::format("{} of {} live nodes vote", voters, eligible) : "";
}

std::string Audit::FindFlawInReplicas(const catalog::Catalog& catalog) {
  const std::string& tag = catalog.Find(catalog::kRoot, catalog::kFirstDatabase)->tag;
  std::map<NodeId, std::string> zone_of_allowed;
  std::set<std::string> all_zones;
  for (const size_t index : stage_.Machines()) {
    const node::NodeOptions& options = stage_.cluster.options(index);
    if (!tag.empty() && std::ranges::count(options.tags, tag) == 0) continue;
    zone_of_allowed[stage_.cluster.node(index)->status().id] = options.zone;
    all_zones.insert(options.zone);
  }
  const size_t allowed = zone_of_allowed.size();
  if (allowed < catalog.members.size())
    stage_.findings.counters["seeds with a confined database"] = 1;
  if (all_zones.size() > 1) stage_.findings.counters["seeds with several zones"] = 1;

  for (const auto& [id, tablet] : catalog.tablets) {
    const catalog::Table& table = *catalog.TableOf(*tablet);
    std::set<std::string> zones;
    size_t placed = 0;
    for (const NodeId replica : tablet->replicas) {
      if (!catalog.members.contains(replica))
        return fmt::format("tablet {} has a replica on a node that is gone", Raw(id));
      if (!zone_of_allowed.contains(replica)) continue;
      zones.insert(zone_of_allowed.at(replica));
      ++placed;
    }
    // No copy is given up for want of a node with the tag.
    const size_t most = table.everywhere ? allowed : table.replicas;
    if (placed != std::min(most, allowed) || tablet->replicas.size() > most) {
      return fmt::format(
          "tablet {} has {} of its {} replicas on the {} allowed nodes, and wants {}", Raw(id),
          placed, tablet->replicas.size(), allowed, most);
    }
    if (zones.size() < std::min(placed, all_zones.size()))
      return fmt::format("tablet {} lies in {} of {} zones", Raw(id), zones.size(),
                         all_zones.size());
    if (tablet->move != catalog::MoveReason::kNone)
      return fmt::format("tablet {} is moving", Raw(id));
    if (tablet->batches != 0) return fmt::format("tablet {} is not flushed", Raw(id));
  }
  return "";
}

std::string Audit::FindFlawInTables(const catalog::Catalog& catalog) {
  const std::string& tag = catalog.Find(catalog::kRoot, catalog::kFirstDatabase)->tag;
  std::map<std::pair<ObjectId, uint32_t>, std::set<NodeId>> colocated;
  for (const auto& [id, table] : catalog.tables) {
    std::set<NodeId> used;
    for (const catalog::Partition& partition : table->partitions) {
      for (const catalog::TabletRange& range : partition.tablets) {
        const std::vector<NodeId>& replicas = catalog.tablets.at(range.tablet)->replicas;
        const std::set<NodeId> nodes(replicas.begin(), replicas.end());
        used.insert(replicas.begin(), replicas.end());
        if (table->colocation == ObjectId{}) continue;
        if (colocated.try_emplace({table->colocation, range.first_slot}, nodes).first->second !=
            nodes)
          return fmt::format("tablet {} is apart from those that it belongs with",
                             Raw(range.tablet));
      }
    }
    if (table->ensemble == 0 || table->ensemble >= catalog.members.size()) continue;
    stage_.findings.counters["seeds with an ensemble that leaves nodes out"] = 1;
    // Where too few nodes have the tag, the other copies stay where they were.
    const auto lacks_tag = [&](NodeId node) {
      return !tag.empty() && std::ranges::count(catalog.members.at(node).tags, tag) == 0;
    };
    if (used.size() - std::ranges::count_if(used, lacks_tag) < table->replicas)
      std::erase_if(used, lacks_tag);
    if (used.size() > table->ensemble)
      return fmt::format("{} is on {} nodes, not {}", table->name, used.size(), table->ensemble);
  }
  return "";
}

std::string Audit::FindFlawInFiles(size_t node, const catalog::Catalog& catalog) {
  std::map<std::string, std::string_view> files = stage_.cluster.host(node).disk().Files();
  const NodeId self = stage_.cluster.node(node)->status().id;
  for (const auto& [id, tablet] : catalog.tablets) {
    if (!catalog::IsReplica(*tablet, self)) continue;
    for (const auto& [first_row, part] : tablet->parts) {
      const std::string path = tablet::SegmentPath(id, part->id);
      const auto file = files.extract(path);
      if (file.empty()) return fmt::format("n{} lacks {}", node, path);
      const bool excused = !stage_.scrubs && stage_.rotten_files.contains({node, path});
      if (Crc32c(file.mapped()) != part->checksum && !excused) {
        return fmt::format("n{} has other bytes in {}", node, path);
      }
    }
  }
  size_t images = 0;
  std::map<std::string, size_t> files_of_journals;
  for (const auto& [path, bytes] : files) {
    if (path.starts_with("backups/")) continue;
    images += path.find("image.") != std::string::npos;
    const size_t journal_files =
        path.starts_with("journal") ? ++files_of_journals[path.substr(0, path.find('/'))] : 0;
    if (path.ends_with(".seg") || path.ends_with(kTemporarySuffix) || images > kMostImages ||
        journal_files > kMostJournalFiles) {
      return fmt::format("n{} has a file too many: {}", node, path);
    }
  }
  return "";
}

}  // namespace colonnade::sim
