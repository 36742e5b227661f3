#pragma once

#include <cstddef>
#include <memory>

#include "base/memory_account.h"
#include "base/runtime/runtime.h"

namespace colonnade::tablet {
class PartStore;
}

namespace colonnade::node {

class Consensus;
struct DataPlane;
class FileService;
class OpenTransactions;
class QueryService;
class RollCall;
class SequenceStocks;
class SharedCommits;
class TableKeeper;
class TurnQueue;
class Workload;

// The parts of a node that requests share. They are made from top to bottom, and each may use
// those above it.
struct Services {
  Services(Runtime node_runtime, size_t memory_limit, Consensus& node_consensus,
           tablet::PartStore& store);
  ~Services();

  const Runtime runtime;
  Consensus& consensus;
  const std::unique_ptr<Workload> workload;
  MemoryAccount& memory;  // Of all requests.
  const std::unique_ptr<RollCall> roll_call;
  const std::unique_ptr<DataPlane> data;
  const std::unique_ptr<QueryService> queries;
  const std::unique_ptr<FileService> files;
  const std::unique_ptr<TurnQueue> turns;
  const std::unique_ptr<SharedCommits> shared_commits;
  const std::unique_ptr<OpenTransactions> open_transactions;
  const std::unique_ptr<SequenceStocks> sequences;
  const std::unique_ptr<TableKeeper> table_keeper;
};

}  // namespace colonnade::node
