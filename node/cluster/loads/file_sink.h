#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "sql/row_sink.h"

namespace colonnade::node {

// Passes on the rows of one file of a load, ordered after those of the files before it.
class FileSink final : public sql::RowSink {
 public:
  FileSink(sql::RowSink& sink, uint64_t file, const std::atomic<bool>& cancelled)
      : sink_(sink), file_(file), cancelled_(cancelled) {}

  bool needs_order() const override { return sink_.needs_order(); }
  Status Consume(Batch batch, uint64_t order) override {
    if (cancelled_) return Error(sqlstate::kQueryCanceled, "the load was cancelled");
    return sink_.Consume(std::move(batch), file_ << 32 | order);
  }
  bool IsFull() const override { return sink_.IsFull(); }
  void WhenNotFull(Job resume) override { sink_.WhenNotFull(std::move(resume)); }

 private:
  sql::RowSink& sink_;
  const uint64_t file_;
  const std::atomic<bool>& cancelled_;
};

}  // namespace colonnade::node
