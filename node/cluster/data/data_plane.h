#pragma once

#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/census.h"
#include "node/cluster/data/committer.h"
#include "node/cluster/data/compactor.h"
#include "node/cluster/data/fetcher.h"
#include "node/cluster/data/pipeline.h"
#include "node/cluster/data/replica_keeper.h"
#include "node/cluster/data/scrubber.h"
#include "node/cluster/data/snapshot_holds.h"
#include "node/cluster/data/steward.h"
#include "node/cluster/data/table_opener.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// The parts of a node that move and keep table data, wired together. Each uses only those above it.
struct DataPlane {
  DataPlane(Runtime runtime, Consensus& consensus, tablet::PartStore& part_store,
            MemoryAccount& memory)
      : store(part_store),
        committer(runtime, consensus),
        pipeline(runtime, consensus, store, committer),
        downloader(runtime, consensus, store),
        fetcher(runtime, store, downloader),
        tables(runtime, consensus, store, fetcher),
        restorer(runtime, consensus, store, fetcher),
        holds(runtime, consensus),
        keeper(runtime, consensus, store, restorer, holds),
        compactor(runtime, consensus, store, fetcher, tables, pipeline, committer, memory),
        scrubber(runtime, consensus, store, committer),
        census(runtime, consensus, store),
        steward(runtime, consensus, committer) {}

  tablet::PartStore& store;
  Committer committer;
  Pipeline pipeline;
  Downloader downloader;
  Fetcher fetcher;
  TableOpener tables;
  Restorer restorer;
  SnapshotHolds holds;
  ReplicaKeeper keeper;
  Compactor compactor;
  Scrubber scrubber;
  Census census;
  Steward steward;
};

}  // namespace colonnade::node
