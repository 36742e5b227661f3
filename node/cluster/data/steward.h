#pragma once

#include <map>
#include <set>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"

namespace colonnade::node {

// The members that this node can reach, itself among them.
std::set<NodeId> LivingMembers(Consensus& consensus);

// The leader's care for table data: it keeps each tablet's replicas on members and up to number,
// and fences the writers of dead nodes, so that what they staged can be dropped.
class Steward {
 public:
  Steward(Runtime runtime, Consensus& consensus, Committer& committer);

 private:
  Task<> Run();
  void FenceDeadWriters(const catalog::Catalog& catalog, const std::set<NodeId>& alive);
  // Returns whether every tablet was already well placed.
  Task<bool> PlaceReplicas(const catalog::Catalog& catalog, const std::set<NodeId>& alive);

  Runtime runtime_;
  Consensus& consensus_;
  Committer& committer_;
  std::map<catalog::WriterId, Instant> silent_since_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
