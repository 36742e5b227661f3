#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/promise.h"
#include "base/memory_account.h"
#include "catalog/access.h"
#include "sql/workspace.h"

namespace colonnade::sql {
struct RejectedRow;
}

namespace colonnade::node {

class Workload;

// What a statement is expected to need, which decides what it waits for.
enum class Demand : uint8_t {
  kNothing,  // It reads no table, and never waits.
  kLittle,
  kUnknown,  // It counts as large until it has shown otherwise.
  kMuch,
  kLargeLoad,
};

// What the system tables tell of a statement or a load.
struct ActivityRecord {
  enum class Kind : uint8_t { kStatement, kLoad, kFragment };  // A fragment is of another node's.
  // The last two are those of a load that succeeded and wrote nothing.
  enum class State : uint8_t {
    kQueued,
    kRunning,
    kFinished,
    kFailed,
    kCanceled,
    kDryRun,
    kDuplicate
  };

  uint64_t id = 0;  // Unique in the cluster. A fragment has that of its statement.
  Kind kind = Kind::kStatement;
  catalog::RoleId role{};
  std::string user;
  std::string database;
  std::string text;  // The beginning of the SQL, which may hold secrets.
  std::string label;
  std::string table;  // Of a load or a COPY FROM.

  State state = State::kQueued;
  std::optional<Error> error;
  int64_t started_micros = 0;
  Duration elapsed{};
  Duration queued{};
  double progress = 0;
  uint64_t rows = 0;  // Returned, changed or loaded. Until the end, those written.
  uint64_t rows_processed = 0;
  uint64_t memory_bytes = 0;
  uint64_t peak_memory_bytes = 0;
  uint64_t spilled_bytes = 0;
  uint64_t bytes_read = 0;  // Of a load's file.
  uint64_t rows_rejected = 0;
  std::shared_ptr<const std::vector<sql::RejectedRow>> rejected;
};

// A statement, load or fragment that the node is working on. Event loop only.
class Activity {
 public:
  // The record has the fields above its state. Without an id it gets a new one.
  Activity(Workload& workload, ActivityRecord record, MemoryAccount& memory,
           std::shared_ptr<std::atomic<bool>> cancelled);
  Activity(const Activity&) = delete;
  ~Activity();

  uint64_t id() const { return record_.id; }
  sql::Workspace& workspace() { return workspace_; }
  ActivityRecord& record() { return record_; }

  // Waits for its turn. It fails if it is cancelled first, or after `queue_timeout`. A fragment
  // need not call this, as the statement has waited on its own node.
  Task<Status> Admit(Demand demand);
  // A load that has turned out large waits here until there is room for one.
  Task<Status> NoteBytesRead(size_t bytes);
  // Gives a job that runs `resume`, from any thread. That also happens, once, if this is cancelled
  // first, so that a client that does not read cannot keep a cancelled query's memory.
  Job OrWhenCancelled(Job resume);
  // What other nodes have done for it so far, and whether it has grown large on one of them.
  void NoteWorkElsewhere(uint64_t work, bool is_large) {
    work_elsewhere_ = work;
    is_large_elsewhere_ |= is_large;
  }
  // A count that changes while it is at work.
  uint64_t work_done() const { return workspace_.jobs + record_.bytes_read + work_elsewhere_; }
  bool has_grown_large() const;

  void Finish(const Result<uint64_t>& rows);

 private:
  friend class Workload;
  struct Wakeup;

  void WakeIfCancelled();
  ActivityRecord Snapshot(Instant now) const;
  bool IsLarge(Instant now) const;
  bool is_running() const { return record_.state == ActivityRecord::State::kRunning; }

  Workload& workload_;
  ActivityRecord record_;
  MemoryAccount& memory_;
  const std::shared_ptr<std::atomic<bool>> cancelled_;
  sql::Workspace workspace_;
  const Instant began_;
  std::list<Activity*>::iterator place_;

  Demand demand_ = Demand::kUnknown;
  Instant state_since_;
  std::optional<Promise<Status>> turn_;  // While it is queued.
  uint64_t work_elsewhere_ = 0;
  bool is_large_elsewhere_ = false;
  uint64_t work_seen_ = 0;
  Instant worked_at_;
  std::vector<std::shared_ptr<Wakeup>> wakeups_;
};

}  // namespace colonnade::node
