#include "test/support/modelled_cluster.h"

#include "catalog/apply.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "tablet/repair/placement.h"

namespace colonnade::test {

NodeId ModelledCluster::AddNode(const std::string& zone) {
  const NodeId id{random_.Next()};
  catalog_.members.Set(id, {.id = id, .address = fmt::format("n{}", view_.size()), .zone = zone});
  view_[id] = {
      .alive = true,
      .report = tablet::NodeReport{.version = catalog_.version, .free_bytes = uint64_t{1} << 50}};
  return id;
}

void ModelledCluster::Apply(const catalog::pb::Change& change) {
  const Status applied = catalog::ApplyChange(catalog_, change);
  CHECK(applied.ok());
}

void ModelledCluster::AddTable(uint32_t tablets, uint64_t mean_bytes, uint32_t replicas) {
  const uint64_t id = catalog_.next_id;
  catalog_.next_id += 1 + tablets;
  ++catalog_.version;
  catalog::pb::Change change;
  catalog::pb::CreateTable& create = *change.mutable_create_table();
  *create.mutable_table() = catalog::ToProto(
      catalog::Table{.schema = ObjectId{2}, .name = std::to_string(id), .replicas = replicas});
  create.set_tablet_count(tablets);
  CHECK(tablet::AssignIds(catalog_, view_, id, change).ok());
  Apply(change);
  if (mean_bytes == 0) return;

  for (const TabletId tablet : catalog_.tables.at(ObjectId{id})->tablets()) {
    catalog::pb::AddPart& add = *change.mutable_add_part();
    add.set_tablet(Raw(tablet));
    add.set_definition_version(1);
    *add.mutable_part() =
        catalog::ToProto(catalog::Part{.kind = catalog::PartKind::kSegment,
                                       .rows = 1,
                                       .bytes = mean_bytes / 2 + random_.Below(mean_bytes),
                                       .holders = catalog_.tablets.at(tablet)->replicas});
    Apply(change);
  }
}

void ModelledCluster::Kill(NodeId node) {
  view_[node] = {.alive = false, .silent_for = 1h};
  clones_.erase(node);
}

tablet::Schedule ModelledCluster::Step(uint64_t bytes_copied) {
  tablet::Schedule schedule = tablet::MakeSchedule(catalog_, view_, 0);
  ++catalog_.version;
  for (const catalog::pb::Change& change : schedule.changes) {
    if (change.has_set_replicas()) {
      const catalog::Tablet& before =
          *catalog_.tablets.at(TabletId{change.set_replicas().tablet()});
      for (const NodeId node : catalog::ToIds<NodeId>(change.set_replicas().replicas())) {
        if (catalog::MustKeep(before, node)) continue;
        clones_[node].push_back({before.id, before.bytes});
        view_[node].report->gaps[before.id] = {.oldest = 1};
        bytes_moved_ += before.bytes;
      }
    }
    Apply(change);
  }
  for (auto& [node, queue] : clones_) {
    for (uint64_t budget = bytes_copied; !queue.empty() && budget > 0;) {
      const uint64_t copied = std::min(budget, queue.front().bytes_left);
      budget -= copied;
      if ((queue.front().bytes_left -= copied) > 0) break;
      view_[node].report->gaps.erase(queue.front().tablet);
      queue.pop_front();
    }
  }
  for (auto& [node, state] : view_) {
    if (state.report) state.report->version = catalog_.version;
  }
  return schedule;
}

int ModelledCluster::RunToRest(uint64_t bytes_copied, int most_rounds) {
  for (int round = 0; round < most_rounds; ++round) {
    if (Step(bytes_copied).at_rest) return round;
  }
  return -1;
}

std::map<NodeId, uint64_t> ModelledCluster::BytesByNode() const {
  std::map<NodeId, uint64_t> bytes;
  for (const auto& [node, state] : view_) {
    if (state.alive) bytes[node] = 0;
  }
  for (const auto& [id, tablet] : catalog_.tablets) {
    for (const NodeId replica : tablet->replicas) bytes[replica] += tablet->bytes;
  }
  return bytes;
}

}  // namespace colonnade::test
