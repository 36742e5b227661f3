#include "test/sql/exec/threaded_engine.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/types/text_output.h"

namespace colonnade::test {
namespace {

struct LineSink final : sql::RowSink {
  bool needs_order() const override { return true; }
  Status Consume(Batch batch, uint64_t) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      std::string& line = lines.emplace_back();
      for (const Vector& column : batch.columns) line += ToText(column.Get(row)) + "|";
      line.pop_back();
    }
    return Ok();
  }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  std::vector<std::string> lines;
};

}  // namespace

// Queries use only the compute pool, and the clock only for EXPLAIN ANALYZE.
class ThreadedEngine::Threads final : public Executor, public Clock {
 public:
  Threads() {
    for (size_t i = 0; i < compute_threads(); ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
    }
  }

  void Submit(Pool, Job job) override {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    ++submitted;
    changed_.notify_all();
  }
  size_t compute_threads() const override { return 4; }
  Instant Now() const override { return {}; }
  void Post(Job) override { UNREACHABLE(); }
  int64_t WallMicros() const override { UNREACHABLE(); }
  TimerId Schedule(Instant, Job) override { UNREACHABLE(); }
  void Cancel(TimerId) override { UNREACHABLE(); }

  void WaitUntilIdle() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_ == submitted; });
  }

  std::atomic<size_t> submitted = 0;

 private:
  void Work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      std::exchange(job, {})();
      lock.lock();
      ++finished_;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> jobs_;
  size_t finished_ = 0;
  std::vector<std::jthread> threads_;
};

ThreadedEngine::ThreadedEngine(size_t memory_limit)
    : memory_(memory_limit),
      threads_(std::make_unique<Threads>()),
      context_{*threads_, *threads_, memory_, session_, cancelled_} {
  context_.workspace = &workspace_;
}

ThreadedEngine::~ThreadedEngine() { WaitUntilIdle(); }

void ThreadedEngine::AddTable(const std::string& table, const std::vector<std::string>& columns,
                              Batch rows) {
  for (size_t i = 0; i < columns.size(); ++i) {
    columns_[table].push_back({columns[i], rows.columns[i].type()});
  }
  context_.system_tables[table] = std::move(rows);
}

void ThreadedEngine::AddNumbers(const std::string& table, size_t count) {
  Vector numbers = Vector::Allocate(TypeId::kBigint, count);
  std::iota(numbers.mutable_values<int64_t>(), numbers.mutable_values<int64_t>() + count, 0);
  AddTable(table, {"n"}, {{numbers}, count});
}

std::future<Result<uint64_t>> ThreadedEngine::Start(std::string_view query, sql::RowSink& sink) {
  const catalog::Catalog catalog = catalog::Catalog::Initial();
  const Result<sql::Statement> statement =
      sql::Bind(*sql::Parse(query)->at(0), {catalog, session_, columns_, {}});
  std::promise<Result<uint64_t>> promise;
  std::future<Result<uint64_t>> outcome = promise.get_future();
  if (!statement.ok()) {
    promise.set_value(statement.error());
    return outcome;
  }
  sql::Execute(statement->query, context_, sink,
               [promise = std::move(promise)](Result<uint64_t> rows) mutable {
                 promise.set_value(std::move(rows));
               });
  return outcome;
}

std::vector<std::string> ThreadedEngine::Lines(std::string_view query) {
  LineSink sink;
  const Result<uint64_t> rows = Start(query, sink).get();
  if (!rows.ok()) return {"ERROR " + std::string(rows.error().code().code())};
  CHECK(*rows == sink.lines.size() && memory_.used() == 0);
  return std::move(sink.lines);
}

void ThreadedEngine::WaitUntilIdle() { threads_->WaitUntilIdle(); }

size_t ThreadedEngine::jobs_submitted() const { return threads_->submitted; }

}  // namespace colonnade::test
