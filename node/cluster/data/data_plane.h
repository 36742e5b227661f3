#pragma once

#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/census.h"
#include "node/cluster/data/committer.h"
#include "node/cluster/data/compactor.h"
#include "node/cluster/data/fetcher.h"
#include "node/cluster/data/pipeline.h"
#include "node/cluster/data/replica_keeper.h"
#include "node/cluster/data/steward.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// The parts of a node that move and keep table data, wired together. Each uses only those above it.
struct DataPlane {
  DataPlane(Runtime runtime, Consensus& consensus, tablet::PartStore& part_store)
      : store(part_store),
        committer(runtime, consensus),
        pipeline(runtime, consensus, store),
        fetcher(runtime, consensus, store),
        census(runtime, consensus, store),
        keeper(runtime, consensus, store, fetcher),
        compactor(runtime, consensus, store, fetcher, pipeline, committer),
        steward(runtime, consensus, committer) {}

  tablet::PartStore& store;
  Committer committer;
  Pipeline pipeline;
  Fetcher fetcher;
  Census census;
  ReplicaKeeper keeper;
  Compactor compactor;
  Steward steward;
};

}  // namespace colonnade::node
