#pragma once

#include <map>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"
#include "tablet/repair/cluster_view.h"

namespace colonnade::node {

// Which members this node can reach, without their reports.
tablet::ClusterView ViewOfMembers(Consensus& consensus);

// The leader's care for table data. It gathers the nodes' reports, commits what the scheduler and
// the alert rules make of them, removes drained nodes, moves the history horizon, and fences the
// writers of dead ones, so that what they staged can be dropped. It keeps nothing that the next
// leader would need.
class Steward {
 public:
  Steward(Runtime runtime, Consensus& consensus, Committer& committer);

 private:
  struct Received {
    tablet::NodeReport report;
    Instant at;
  };

  void OnReport(NodeId from, const Message& message);
  Task<> Run();
  Task<> ForgetOldHistory();
  tablet::ClusterView View();
  void FenceDeadWriters(const catalog::Catalog& catalog, const tablet::ClusterView& view);
  // Returns whether the tablets are at rest.
  Task<bool> Step(catalog::CatalogPtr catalog, tablet::ClusterView view);
  Task<> RemoveDrained(const catalog::Catalog& catalog, NodeId node);

  Runtime runtime_;
  Consensus& consensus_;
  Committer& committer_;
  std::map<NodeId, Received> reports_;
  bool gaps_changed_ = false;
  Instant degraded_since_ = kNever;
  TaskScope tasks_;
};

}  // namespace colonnade::node
