#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "catalog/table.h"
#include "sql/row_sink.h"

namespace colonnade::sql {

// The sink of a dry run, which keeps only the first few rows.
class Preview final : public RowSink {
 public:
  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  // An array of objects. Called after the last Consume.
  std::string ToJson(const catalog::Table& table) const;

 private:
  std::mutex mutex_;
  std::multimap<uint64_t, Batch> rows_;  // One in each.
};

}  // namespace colonnade::sql
