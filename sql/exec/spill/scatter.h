#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "sql/exec/rows/memory_charge.h"
#include "sql/exec/spill/stored_batch.h"

namespace colonnade::sql::exec {

// Deals rows into partitions on disk, by the hash of their first columns. Rows keep their order if
// one thread adds them all.
class Scatter {
 public:
  // A partition that is dealt again needs a higher `level`. See HashPartitions.
  Scatter(size_t keys, size_t partitions, int level, Environment& environment);

  // How many partitions make pieces that one thread can work on, if that is not too many at once.
  static size_t PartitionsFor(size_t bytes, const Environment& environment);

  Status Add(const Batch& batch);  // Safe from any thread.
  // These two are for when no thread adds rows. Finish is the last call.
  Status Flush();
  Result<std::vector<StoredBatches>> Finish();

 private:
  Status Write(std::vector<Batch> batches, size_t bytes);

  const size_t keys_;
  const int level_;
  Environment& environment_;
  MemoryCharge charge_;
  Spiller spiller_;

  std::mutex mutex_;  // Guards the rest.
  std::vector<Batch> pending_;
  size_t pending_bytes_ = 0;
  std::vector<StoredBatches> partitions_;
};

}  // namespace colonnade::sql::exec
