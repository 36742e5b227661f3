#include "sql/exec/flow/stage.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "base/work_meter.h"
#include "sql/sequences.h"

namespace colonnade::sql::exec {
namespace {

// A job gives up its thread after this much, a few milliseconds' work, so that queries interleave.
constexpr int kStepsPerJob = 256;
constexpr int kStepsInMuch = 32;
// Or after this long, as steps that spill are slow.
constexpr Duration kLongestJob = std::chrono::milliseconds(10);
// A query that has used up this many jobs is a long one, and lets the others go first.
constexpr int kJobsOfShortQuery = 16;

class ForEachStage final : public Stage {
 public:
  ForEachStage(size_t count, Callback<Status(size_t)> task)
      : count_(count), task_(std::move(task)) {}

  Result<size_t> Begin() override { return count_; }
  std::unique_ptr<Worker> NewWorker() override { return std::make_unique<Taker>(*this); }

 private:
  struct Taker final : Worker {
    explicit Taker(ForEachStage& owner) : stage(owner) {}
    Result<Progress> Step() override {
      const size_t number = stage.next_++;
      if (number >= stage.count_) return Progress::kDone;
      TRY(stage.task_(number));
      return Progress::kMuch;
    }
    ForEachStage& stage;
  };

  const size_t count_;
  const Callback<Status(size_t)> task_;
  std::atomic<size_t> next_ = 0;
};

class ThenStage final : public Stage {
 public:
  explicit ThenStage(Callback<Result<Stages>()> decide) : decide_(std::move(decide)) {}
  Result<Stages> End() override { return decide_(); }

 private:
  const Callback<Result<Stages>()> decide_;
};

// The last worker to leave a stage ends it and begins the next. A stage never waits for a helper
// whose job has not started: the helper finds the door closed and touches nothing else.
class Runner : public std::enable_shared_from_this<Runner> {
 public:
  Runner(Environment& environment, Callback<void(Status)> done)
      : environment_(environment),
        executor_(environment.context().executor),
        done_(std::move(done)) {}

  void Prepend(Stages stages) {
    std::ranges::move(stages.rbegin(), stages.rend(), std::back_inserter(waiting_));
  }

  // Without a worker, this job is the only one that runs and is between two stages.
  void Run(std::unique_ptr<Worker> worker) {
    ++environment_.workspace().jobs;
    const Clock& clock = environment_.context().clock;
    const Instant end = clock.Now() + kLongestJob;
    for (int steps = 0; steps < kStepsPerJob && (steps == 0 || clock.Now() < end); ++steps) {
      if (worker == nullptr) {
        if (!Advance(worker)) return;
        continue;
      }
      const Progress progress = Step(*worker);
      if (progress == Progress::kMuch) steps += kStepsInMuch;
      if (progress == Progress::kBlocked) return Park(std::move(worker));
      if (progress == Progress::kDone) {
        worker.reset();
        if (!Leave()) return;
      }
    }
    if (!is_long()) ++full_jobs_;
    Submit(std::move(worker));
  }

 private:
  bool is_long() const { return full_jobs_ >= kJobsOfShortQuery; }

  WorkMeter Meter() const {
    return WorkMeter(environment_.memory(), &environment_.context().cancelled);
  }

  void Queue(Job job) {
    if (is_long()) return executor_.SubmitBehind(std::move(job));
    executor_.Submit(Pool::kCompute, std::move(job));
  }

  void Submit(std::unique_ptr<Worker> worker) {
    Queue([self = shared_from_this(), worker = std::move(worker)]() mutable {
      self->Run(std::move(worker));
    });
  }

  void Park(std::unique_ptr<Worker> worker) {
    // This call counts as a worker, so that the stage outlives it even if the resumed one is quick.
    Enter();
    Worker& parked = *worker;
    parked.WhenUnblocked([self = shared_from_this(), worker = std::move(worker)]() mutable {
      self->Submit(std::move(worker));
    });
    if (Leave(/*close=*/false)) Submit(nullptr);
  }

  Progress Step(Worker& worker) {
    if (failed_) return Progress::kDone;
    const Status live = environment_.CheckCancelled();
    const Result<Progress> progress =
        live.ok() ? Meter().Run([&] { return worker.Step(); }) : live.error();
    if (progress.ok()) return *progress;
    if (!failed_.exchange(true)) {
      failure_ = progress.error();
      stage_->Abort();
    }
    return Progress::kDone;
  }

  void Enter() {
    const std::lock_guard lock(mutex_);
    ++workers_;
  }

  // Whether this was the last worker.
  bool Leave(bool close = true) {
    const std::lock_guard lock(mutex_);
    if (close) open_ = false;
    return --workers_ == 0;
  }

  void Help(uint64_t stage_number) {
    {
      const std::lock_guard lock(mutex_);
      if (!open_ || stage_number != stage_number_) return;
      ++workers_;
    }
    Run(stage_->NewWorker());
  }

  // False once the query is over.
  bool Advance(std::unique_ptr<Worker>& worker) {
    const Result<bool> more = failed_ ? failure_.error() : BeginNext(worker);
    if (more.ok() && *more) return true;
    stage_.reset();
    waiting_.clear();
    std::exchange(done_, {})(more.ok() ? Ok() : more.error());
    return false;
  }

  Result<bool> BeginNext(std::unique_ptr<Worker>& worker) {
    if (stage_ != nullptr) Prepend(TRY(Meter().Run([&] { return stage_->End(); })));
    if (waiting_.empty()) return false;
    TRY(environment_.CheckCancelled());
    stage_ = std::move(waiting_.back());
    waiting_.pop_back();
    const size_t useful = TRY(Meter().Run([&] { return stage_->Begin(); }));
    const size_t wanted = std::min(useful, environment_.threads());
    if (wanted == 0) return true;
    {
      const std::lock_guard lock(mutex_);
      ++stage_number_;
      workers_ = 1;
      open_ = true;
    }
    for (size_t helper = 1; helper < wanted; ++helper) {
      Queue([self = shared_from_this(), number = stage_number_] { self->Help(number); });
    }
    worker = stage_->NewWorker();
    return true;
  }

  Environment& environment_;
  Executor& executor_;
  Callback<void(Status)> done_;
  Stages waiting_;  // The next one last.
  std::unique_ptr<Stage> stage_;
  std::atomic<bool> failed_ = false;
  Status failure_;
  std::atomic<int> full_jobs_ = 0;

  std::mutex mutex_;  // Guards the rest.
  uint64_t stage_number_ = 0;
  size_t workers_ = 0;
  bool open_ = false;
};

}  // namespace

size_t Environment::threads() const {
  const Sequences* sequences = context_.session.sequences;
  return sequences != nullptr && sequences->is_drawing() ? 1 : context_.executor.compute_threads();
}

Status Environment::CheckCancelled() const {
  if (!context_.cancelled.load(std::memory_order_relaxed)) return Ok();
  return Error(sqlstate::kQueryCanceled, "the query was canceled");
}

FunctionContext Environment::NewFunctionContext() {
  FunctionContext functions(context_.session, ++streams_);
  functions.set_memory(memory());
  return functions;
}

size_t Environment::Allowance() const {
  if (!can_spill()) return MemoryAccount::kUnlimited;
  if (workspace().forced_spill_bytes > 0) return workspace().forced_spill_bytes;
  const size_t assured = workspace().assured_bytes.load(std::memory_order_relaxed);
  const size_t spare = memory().Spare();
  if (spare >= assured) return spare;
  return std::max(spare, std::min(assured, memory().LeastLimit() / 32));
}

size_t Environment::WorkBytes() const {
  // More would make steps long, and gain little.
  constexpr size_t kMostBytes = size_t{16} << 20;
  constexpr size_t kLeastBytes = size_t{256} << 10;
  constexpr size_t kCopies = 4;
  const size_t allowance = Allowance();
  return std::clamp(allowance / (kCopies * threads()), std::min(kLeastBytes, allowance / kCopies),
                    kMostBytes);
}

bool Environment::ShouldSpill(size_t bytes) const {
  return can_spill() && (workspace().forced_spill_bytes > 0 || bytes > Allowance());
}

std::unique_ptr<Stage> ForEach(size_t count, Callback<Status(size_t)> task) {
  return std::make_unique<ForEachStage>(count, std::move(task));
}

std::unique_ptr<Stage> Then(Callback<Result<Stages>()> decide) {
  return std::make_unique<ThenStage>(std::move(decide));
}

void RunStages(Stages stages, Environment& environment, Callback<void(Status)> done) {
  const auto runner = std::make_shared<Runner>(environment, std::move(done));
  runner->Prepend(std::move(stages));
  runner->Run(nullptr);
}

}  // namespace colonnade::sql::exec
