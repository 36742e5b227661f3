#pragma once

#include <cstdint>

#include "sql/row_sink.h"

namespace colonnade::node {

// Passes a query's rows to the client, and lets the query be run again from its start when rows
// have gone out already, as after it met a damaged file. The second run's first rows are dropped if
// they are the very ones that were sent, so the client gets one whole answer or an error.
class ClientRows final : public sql::RowSink {
 public:
  explicit ClientRows(sql::RowSink& client) : client_(client) {}

  // Between runs.
  void Rewind() { seen_ = {}; }
  // After a run that succeeded.
  Status CheckComplete() const;

  bool needs_order() const override { return true; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override { return client_.IsFull(); }
  void WhenNotFull(Job resume) override;

 private:
  struct Digest {
    void Add(const Batch& batch);

    uint64_t rows = 0;
    uint64_t hash = 0;
  };

  sql::RowSink& client_;
  Digest sent_;
  Digest seen_;  // In this run.
};

}  // namespace colonnade::node
