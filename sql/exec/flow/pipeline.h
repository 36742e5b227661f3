#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/vector/batch.h"
#include "sql/exec/flow/stage.h"
#include "sql/function/function.h"
#include "tablet/scan/table_scan.h"

// A pipeline pushes batches from a source through operators into a sink. Sources and sinks are
// shared by its workers; each worker has operators of its own.
namespace colonnade::sql::exec {

// Here a batch without rows means only that a step of work was done; its columns may be missing.
using tablet::MorselReader;

class Source {
 public:
  virtual ~Source() = default;
  // Called when the stages before have ended. Tells the number of morsels.
  virtual Result<size_t> Begin() = 0;
  virtual Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) = 0;
  // After the last morsel, if the sink wants more: stages after which the source can begin again.
  virtual Result<Stages> Refill() { return Stages(); }

  // Whether the reader of this morsel must wait for rows, which it does without a thread.
  virtual bool IsStarved(size_t /*morsel*/) { return false; }
  virtual void WhenFed(size_t /*morsel*/, Job resume) { resume(); }
  // No more rows are wanted: resumes those who wait.
  virtual void Abort() {}
};

// A call does a bounded amount of work and gives at most kBatchRows rows, perhaps none.
class Operator {
 public:
  virtual ~Operator() = default;
  virtual Result<Batch> Process(Batch input) = 0;
  // While there is more to make of the last input, Continue is called instead.
  virtual bool has_more() const { return false; }
  virtual Result<Batch> Continue() { UNREACHABLE(); }
};

using OperatorFactory = std::function<std::unique_ptr<Operator>(FunctionContext&)>;

// Takes the rows of one or more pipelines, which run one after another. Morsels are numbered
// through all of them, and the rows' order is that of their morsels.
class Sink {
 public:
  class Local {
   public:
    virtual ~Local() = default;
    virtual Status Consume(Batch batch, uint64_t morsel) = 0;
    virtual Status EndMorsel(uint64_t /*morsel*/) { return Ok(); }
    virtual Status Finish() { return Ok(); }
  };

  virtual ~Sink() = default;
  virtual std::unique_ptr<Local> NewLocal() = 0;
  // After the last pipeline. The sink outlives the stages that it gives.
  virtual Result<Stages> Finalize() { return Stages(); }

  virtual bool wants_one_worker() const { return false; }
  virtual bool wants_no_more() const { return false; }
  // Back-pressure on the worker that has this morsel.
  virtual bool IsBlocked(uint64_t /*morsel*/) { return false; }
  virtual void WhenUnblocked(uint64_t /*morsel*/, Job resume) { resume(); }
  virtual void Abort() {}

  // Gives the number of the first.
  uint64_t NumberMorsels(size_t count) { return std::exchange(morsels_, morsels_ + count); }

 private:
  uint64_t morsels_ = 0;
};

// What EXPLAIN ANALYZE tells of one operation of the plan.
struct Profile {
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<int64_t> nanoseconds = 0;
};

// A pipeline that has no sink yet. Time is charged to the profiles that are not null.
struct Feed {
  struct Link {
    OperatorFactory make;
    Profile* profile = nullptr;
  };

  std::shared_ptr<Source> source;
  Profile* source_profile = nullptr;
  std::vector<Link> links;
};

std::unique_ptr<Stage> MakePipeline(Feed feed, std::shared_ptr<Sink> sink, Profile* sink_profile,
                                    Environment& environment);

}  // namespace colonnade::sql::exec
