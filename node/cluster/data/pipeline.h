#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"
#include "node/cluster/data/patience.h"
#include "tablet/store/part_store.h"
#include "tablet/table_writer.h"

namespace colonnade::node {

// Carries new parts to a tablet's replicas, and is the replicas' end of that too.
//
// A segment goes down a chain, each replica forwarding it before writing it, so that no node sends
// it twice. A batch goes to all at once, since its cost is latency and not bandwidth. Either way
// each replica answers the coordinator, which sends straight to any that keeps it waiting.
class Pipeline {
 public:
  Pipeline(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Committer& committer);

  // Ends once a quorum holds the part durably, with its manifest entry. The others follow, or fetch
  // it later. It follows the tablet if that moves, and moves it if too few replicas are alive. The
  // catalog is for a tablet that the latest one lacks, such as a transaction's own.
  Task<Result<catalog::Part>> Replicate(const catalog::Catalog& catalog, catalog::PartId id,
                                        tablet::NewPart made, Patience patience);

 private:
  struct Shipment {
    TabletId tablet;
    catalog::Part part;
    Buffer bytes;
    NodeId coordinator;
  };
  struct Answers {
    std::map<NodeId, Status> by_replica;
    Signal changed;
  };

  // Empty while the answers of these replicas decide nothing.
  static std::optional<Result<catalog::Part>> Verdict(const Shipment& shipment,
                                                      const Answers& answers,
                                                      const catalog::Table& table,
                                                      const catalog::Tablet& tablet);
  Task<> ChangeEnsemble(TabletId id);
  void SendFirst(const Shipment& shipment, const std::vector<NodeId>& replicas);
  void Send(const Shipment& shipment, std::span<const NodeId> chain);
  Task<> Store(Shipment shipment);
  void OnStorePart(Message message);
  void OnPartStored(NodeId from, const Message& message);
  void Record(catalog::PartId part, NodeId replica, Status answer);

  Runtime runtime_;
  Consensus& consensus_;
  NodeId self_;
  Peers& peers_;
  tablet::PartStore& store_;
  Committer& committer_;
  std::map<catalog::PartId, Answers> in_flight_;
  std::set<TabletId> changing_ensemble_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
