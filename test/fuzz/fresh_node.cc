#include "test/fuzz/fresh_node.h"

namespace colonnade::fuzz {

FreshNode::FreshNode() {
  sim::Cluster first(1);
  for (const char* sql :
       {"CREATE TABLE t (a int PRIMARY KEY, b text, c numeric, d timestamptz[])",
        "INSERT INTO t VALUES (1, 'x', 1.5, '{2024-02-29}'), (2, NULL, NULL, NULL)",
        "CREATE USER ann PASSWORD 'secret'", "CHECKPOINT"}) {
    CHECK(first.Sql(0, sql).ok());
  }
  first.host(0).End(sim::Crash::kKill);
  original_.CopyFrom(first.host(0).disk());
}

void FreshNode::Refresh() {
  if (cluster_ && node().catalog()->version == version_) return;
  authenticator_.reset();
  cluster_.emplace(1, /*seed=*/2, sim::Cluster::Begin::kStopped);
  host().disk().CopyFrom(original_);
  CHECK(cluster_->Start(0).ok() && cluster_->WaitUntilReady().ok());
  authenticator_.emplace(host(), host(), node());
  world().RunFor(100ms);
  version_ = node().catalog()->version;
}

}  // namespace colonnade::fuzz
