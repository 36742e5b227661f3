#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/ids.h"
#include "catalog/catalog.h"
#include "test/sim/stage.h"

namespace colonnade::sim {

// Checks what no client can see, by looking into the nodes and at their disks.
class Audit {
 public:
  explicit Audit(Stage& stage) : stage_(stage) {}

  // As events pass: there is one cluster, a term has one leader, a version has one catalog, and
  // neither a node's version nor commit time runs backwards.
  void Watch();

  // What keeps the cluster from being whole, or nothing: all nodes have one catalog, every replica
  // is on a node where it belongs and has its segments byte for byte, and no node has a file to
  // spare.
  std::string FindFlaw();

 private:
  struct Seen {
    uint64_t incarnation = UINT64_MAX;
    Version version = 0;
    int64_t time_micros = 0;
  };

  void WatchCatalog(size_t node, const catalog::Catalog& catalog);
  std::string FindFlawInVoters();
  std::string FindFlawInReplicas(const catalog::Catalog& catalog);
  std::string FindFlawInTables(const catalog::Catalog& catalog);
  std::string FindFlawInFiles(size_t node, const catalog::Catalog& catalog);

  Stage& stage_;
  std::vector<Seen> seen_;
  ClusterId cluster_{};
  std::map<uint64_t, NodeId> leaders_;
  std::map<Version, uint64_t> hashes_;
};

}  // namespace colonnade::sim
