#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "base/random.h"
#include "catalog/catalog.h"
#include "tablet/repair/cluster_view.h"
#include "tablet/repair/scheduler.h"

namespace colonnade::test {

// The real catalog, checker and scheduler over nodes that are only numbers, so that it can be
// large. Each node copies one tablet at a time, at a fixed rate.
class ModelledCluster {
 public:
  NodeId AddNode(const std::string& zone = "");
  // Its tablets have from half to one and a half times `mean_bytes`.
  void AddTable(uint32_t tablets, uint64_t mean_bytes, uint32_t replicas = 3);
  void Kill(NodeId node);

  // One round of the leader, and then this many bytes of copying on each node.
  tablet::Schedule Step(uint64_t bytes_copied);
  // Returns the number of rounds, or -1 if there were too many.
  int RunToRest(uint64_t bytes_copied, int most_rounds);

  catalog::Catalog& catalog() { return catalog_; }
  const tablet::ClusterView& view() const { return view_; }
  std::map<NodeId, uint64_t> BytesByNode() const;
  uint64_t bytes_moved() const { return bytes_moved_; }

 private:
  struct Clone {
    TabletId tablet;
    uint64_t bytes_left;
  };

  void Apply(const catalog::pb::Change& change);

  Random random_{1};
  catalog::Catalog catalog_ = catalog::Catalog::Initial();
  tablet::ClusterView view_;
  std::map<NodeId, std::deque<Clone>> clones_;
  uint64_t bytes_moved_ = 0;
};

}  // namespace colonnade::test
