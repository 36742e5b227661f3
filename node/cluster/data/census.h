#pragma once

#include <map>
#include <utility>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/data.pb.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// Asks every member how its replicas compare with their manifests, and answers for this node.
class Census {
 public:
  // A replica is absent if its node did not answer in time.
  using Reports = std::map<std::pair<TabletId, NodeId>, pb::ReplicaReport::Replica>;

  Census(Runtime runtime, Consensus& consensus, tablet::PartStore& store);

  // From what each node believes that it holds.
  Task<Reports> Take(const catalog::Catalog& catalog);
  // After each node has read every byte of the table. Damaged copies are then fetched again.
  Task<Reports> Verify(const catalog::Catalog& catalog, const catalog::Table& table,
                       Instant deadline);

 private:
  Task<Reports> AskAll(const catalog::Catalog& catalog, pb::ReportReplicas request,
                       Instant deadline);
  Task<> Ask(NodeId member, Message request, Instant deadline, Promise<pb::ReplicaReport> report);
  Task<Result<Message>> Answer(Message message);
  Task<> Describe(const catalog::Tablet& tablet, bool verify, pb::ReplicaReport::Replica& replica);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
