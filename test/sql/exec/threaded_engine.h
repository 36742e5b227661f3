#pragma once

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_account.h"
#include "sql/execute.h"
#include "sql/statement.h"
#include "sql/workspace.h"

namespace colonnade::test {

// Runs queries on four real threads. Its tables are batches, in the schema `system`.
class ThreadedEngine {
 public:
  explicit ThreadedEngine(size_t memory_limit = MemoryAccount::kUnlimited);
  ~ThreadedEngine();

  void AddTable(const std::string& table, const std::vector<std::string>& columns, Batch rows);
  void AddNumbers(const std::string& table, size_t count);  // A bigint n, from 0.

  std::future<Result<uint64_t>> Start(std::string_view query, sql::RowSink& sink);
  // A line for each row, as in "1|NULL|text", or else "ERROR 22012".
  std::vector<std::string> Lines(std::string_view query);

  // Until this is called, what does not fit in memory fails.
  void AllowSpills(sql::SpillSpace& space, size_t forced_bytes = 0) {
    workspace_.spill = &space;
    workspace_.forced_spill_bytes = forced_bytes;
  }
  uint64_t TakeSpilledBytes() { return workspace_.spilled_bytes.exchange(0); }

  void Cancel() { cancelled_ = true; }
  void WaitUntilIdle();
  size_t jobs_submitted() const;
  const MemoryAccount& memory() const { return memory_; }

 private:
  class Threads;

  MemoryAccount memory_;
  sql::Workspace workspace_;
  const sql::Session session_;
  std::atomic<bool> cancelled_ = false;
  sql::SystemTables columns_;
  std::unique_ptr<Threads> threads_;
  sql::QueryContext context_;
};

}  // namespace colonnade::test
