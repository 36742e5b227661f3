#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/callback.h"
#include "base/result.h"
#include "sql/execute.h"
#include "sql/function/function.h"
#include "sql/workspace.h"

// A query runs as a list of stages, one after another. Each is spread over the threads.
namespace colonnade::sql::exec {

// What the parts of one running query share.
class Environment {
 public:
  explicit Environment(const QueryContext& context) : context_(context) {}

  const QueryContext& context() const { return context_; }
  MemoryAccount& memory() const { return context_.memory; }
  size_t threads() const;
  Workspace& workspace() const { return context_.workspace ? *context_.workspace : own_workspace_; }
  FunctionContext NewFunctionContext();
  // For loops inside one step that may be long.
  Status CheckCancelled() const;

  // The most that an operator should hold if it can spill: what is spare now, but enough to work.
  // As what it holds is not spare, no operator gets more than half of what the others leave.
  size_t Allowance() const;
  // One thread's part of it, for rows that are copied a few times while they are worked on.
  size_t WorkBytes() const;
  // Whether an operator with this much to keep should put it on disk.
  bool ShouldSpill(size_t bytes) const;
  bool can_spill() const { return workspace().spill != nullptr; }

 private:
  const QueryContext& context_;
  std::atomic<uint64_t> streams_ = 0;
  mutable Workspace own_workspace_;
};

enum class Progress : uint8_t {
  kSome,     // About one batch's worth.
  kMuch,     // Enough that other jobs should get a turn.
  kBlocked,  // None, until WhenUnblocked says so.
  kDone,     // And there is nothing left for a new worker to take.
};

// One thread's share of a stage. It may move to another thread between steps.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual Result<Progress> Step() = 0;
  virtual void WhenUnblocked(Job resume) { resume(); }
};

class Stage;
using Stages = std::vector<std::unique_ptr<Stage>>;

class Stage {
 public:
  virtual ~Stage() = default;

  // Tells how many workers it could keep busy. It may get fewer, but not none if it asks for some.
  virtual Result<size_t> Begin() { return 0; }
  virtual std::unique_ptr<Worker> NewWorker() { UNREACHABLE(); }
  // The query has failed: resumes the workers that wait for each other.
  virtual void Abort() {}
  // After its workers have gone. The stages that it gives run next.
  virtual Result<Stages> End() { return Stages(); }
};

// Calls `task` with each number below `count`, in parallel.
std::unique_ptr<Stage> ForEach(size_t count, Callback<Status(size_t)> task);
// Decides what to do next once the stages before it are over.
std::unique_ptr<Stage> Then(Callback<Result<Stages>()> decide);

template <typename... Each>
Stages StagesOf(Each... each) {
  Stages stages;
  (stages.push_back(std::move(each)), ...);
  return stages;
}

// Starts on the calling thread and goes on in short jobs. `done` is called once, after all the
// stages have been destroyed.
void RunStages(Stages stages, Environment& environment, Callback<void(Status)> done);

}  // namespace colonnade::sql::exec
