#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/transactions/key_checks.h"
#include "node/cluster/transactions/row_writer.h"

namespace colonnade::node {

// Decides for each proposed row whether it is inserted, updates another or is skipped, and does so.
class Upserter {
 public:
  Upserter(WriteJob job, std::shared_ptr<const catalog::Table> table);

  Task<Status> Apply(Batch proposed, bool is_last);
  uint64_t rows_affected() const { return rows_affected_; }

 private:
  // Places among the proposed rows.
  struct Sorting {
    std::vector<uint32_t> inserted;
    std::vector<uint32_t> conflicting;  // With a row of the table,
    std::vector<uint32_t> existing;     // which has this place among the first arbiter's matches.
  };

  Result<Sorting> Sort(const Batch& proposed, const std::vector<tablet::KeyMatches>& matches) const;
  // Gives rows as for sql::Write::Kind::kUpdate.
  Task<Result<Batch>> Update(const Batch& proposed, const Batch& existing);
  Task<Status> CheckOtherKeys(const RowChanges& inserts, const RowChanges& updates);
  Status Return(const Batch& proposed, const Sorting& sorting, const Batch& existing,
                const Batch& updated) const;

  const WriteJob job_;
  const std::shared_ptr<const catalog::Table> table_;
  const size_t width_;
  Keys arbiters_;
  uint64_t rows_affected_ = 0;
  // Without the statement's own rows, once it has several chunks.
  catalog::CatalogPtr before_;
};

}  // namespace colonnade::node
