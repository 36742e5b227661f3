#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/callback.h"
#include "base/ids.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "catalog/table.h"
#include "tablet/new_part.h"

namespace colonnade::tablet {

struct WriteOptions {
  // Bigint columns that follow the table's in each batch: kChangeColumn for the new rows of
  // updates, and kVersionColumn, never NULL, for rows that a rewrite moves.
  std::vector<ColumnId> hidden_columns;
  // Gets the rows that no partition takes, inside Append, so that they can be appended again after
  // AddPartitions. If it is not set, such a row is an error.
  Callback<void(Batch rows, uint64_t order)> on_unplaced;
  // If set, the writer sizes its buffers by this account's limits, and charges them to it.
  MemoryAccount* memory = nullptr;
};

// Turns rows into the parts of a table's tablets, in bounded memory. Safe from any thread.
class TableWriter {
 public:
  // Called inside Append and Finish, perhaps on several threads at once, with no lock held.
  using PartHandler = Callback<void(NewPart)>;

  // Rows of a table without a distribution key go to tablet `first_tablet` modulo the number of
  // their partition's tablets, and to the next one after each segment. Only the definition says
  // which tablets there are, so a rewrite passes one that lists its new ones.
  TableWriter(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet,
              PartHandler on_part, WriteOptions options = {});
  ~TableWriter();

  // `rows` has every column of the table, in order. Rows that are pending together are stored by
  // rising `order`, and in the order of their calls where that is equal. It encodes on the calling
  // thread. A row above kMaxRowBytes gives kLimitExceeded.
  Status Append(Batch rows, uint64_t order = 0);
  // Goes on with the partitions of `table`, which include all the earlier ones.
  void AddPartitions(const catalog::Table& table);
  // Hands over the rest, after the last Append has returned: a small remainder as a batch.
  void Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace colonnade::tablet
