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
  std::string flaw = FindFlawInPlacement(*agreed);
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

std::string Audit::FindFlawInPlacement(const catalog::Catalog& catalog) {
  std::set<NodeId> live;
  size_t voters = 0;
  size_t eligible = 0;
  for (const size_t index : stage_.Machines()) {
    const node::NodeStatus status = stage_.cluster.node(index)->status();
    live.insert(status.id);
    voters += status.role != node::Role::kObserver;
    eligible += !stage_.cluster.options(index).observer;
  }
  const size_t wanted_voters = std::min<size_t>(5, eligible - (eligible + 1) % 2);
  if (voters < wanted_voters) return fmt::format("{} of {} live nodes vote", voters, eligible);

  for (const auto& [id, tablet] : catalog.tablets) {
    const size_t wanted = std::min<size_t>(catalog.TableOf(*tablet)->replicas, eligible);
    const size_t placed =
        std::ranges::count_if(tablet->replicas, [&](NodeId node) { return live.contains(node); });
    if (placed < wanted || placed < tablet->replicas.size()) {
      return fmt::format("tablet {} has {} of {} replicas on live nodes, and wants {}", Raw(id),
                         placed, tablet->replicas.size(), wanted);
    }
    if (tablet->move != catalog::MoveReason::kNone)
      return fmt::format("tablet {} is moving", Raw(id));
    if (tablet->batches != 0) return fmt::format("tablet {} is not flushed", Raw(id));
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
  size_t journal_files = 0;
  for (const auto& [path, bytes] : files) {
    images += path.find("image.") != std::string::npos;
    journal_files += path.starts_with("journal/");
    if (path.ends_with(".seg") || path.ends_with(kTemporarySuffix) || images > kMostImages ||
        journal_files > kMostJournalFiles) {
      return fmt::format("n{} has a file too many: {}", node, path);
    }
  }
  return "";
}

}  // namespace colonnade::sim
