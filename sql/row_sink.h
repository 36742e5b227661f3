#pragma once

#include <cstdint>

#include "base/callback.h"
#include "base/result.h"
#include "base/vector/batch.h"

namespace colonnade::sql {

// Where the rows of a query or a load go: to a client, or into a table. Called on compute threads.
class RowSink {
 public:
  virtual ~RowSink() = default;

  // If so, calls of Consume come one at a time and in the result's order. If not they may overlap,
  // and `order` tells where each batch stood in its source.
  virtual bool needs_order() const = 0;
  // An error stops the producer, which then ends with that error.
  virtual Status Consume(Batch batch, uint64_t order) = 0;

  // Back-pressure that holds no thread. A producer that finds the sink full makes no more rows
  // until `resume` is called: once, on any thread, and at once if there is room by then or the
  // sink has failed. Rows that were already made may still be consumed.
  virtual bool IsFull() const = 0;
  virtual void WhenNotFull(Job resume) = 0;
};

class DiscardingSink final : public RowSink {
 public:
  bool needs_order() const override { return false; }
  Status Consume(Batch, uint64_t) override { return Ok(); }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }
};

}  // namespace colonnade::sql
