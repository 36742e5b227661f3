// Order, back-pressure, cancellation and memory, as the caller of Execute sees them.
#include <gtest/gtest.h>

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "test/sql/exec/threaded_engine.h"

namespace colonnade::test {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kRows = 400'000;

// Takes ascending numbers, and is full after each batch until it is drained.
class SlowClient final : public sql::RowSink {
 public:
  bool needs_order() const override { return true; }
  Status Consume(Batch batch, uint64_t) override {
    EXPECT_FALSE(consuming_.exchange(true));
    const VectorView<int64_t> numbers = batch.columns[0].view<int64_t>();
    for (size_t row = 0; row < batch.rows; ++row) out_of_order += numbers[row] != received++;
    full_ = true;
    consuming_ = false;
    return failure;
  }
  bool IsFull() const override { return full_; }
  void WhenNotFull(Job resume) override {
    std::unique_lock lock(mutex_);
    if (full_ && failure.ok()) return waiting_.push_back(std::move(resume));
    lock.unlock();
    resume();
  }

  void Drain() {
    std::unique_lock lock(mutex_);
    full_ = false;
    const std::vector<Job> waiting = std::exchange(waiting_, {});
    lock.unlock();
    for (const Job& resume : waiting) resume();
  }

  int64_t received = 0;
  int64_t out_of_order = 0;
  Status failure;

 private:
  std::atomic<bool> consuming_ = false;
  std::atomic<bool> full_ = false;
  std::mutex mutex_;
  std::vector<Job> waiting_;
};

template <typename T>
bool IsReady(const std::future<T>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

TEST(Flow, AFullSinkHoldsTheQueryButNoThread) {
  ThreadedEngine engine(size_t{2} << 20);
  engine.AddNumbers("t", kRows);
  SlowClient client;
  auto outcome = engine.Start("SELECT n FROM system.t", client);
  engine.WaitUntilIdle();
  EXPECT_FALSE(IsReady(outcome));
  EXPECT_LT(client.received, static_cast<int64_t>(kRows / 4));
  while (!IsReady(outcome)) {
    client.Drain();
    engine.WaitUntilIdle();
  }
  EXPECT_EQ(*outcome.get(), kRows);
  EXPECT_EQ(client.out_of_order, 0);
}

TEST(Flow, TheSinksErrorEndsTheQuery) {
  ThreadedEngine engine;
  engine.AddNumbers("t", kRows);
  SlowClient client;
  client.failure = Error(sqlstate::kConnectionFailure, "gone");
  EXPECT_EQ(engine.Start("SELECT n FROM system.t", client).get().error().code(),
            sqlstate::kConnectionFailure);
  EXPECT_EQ(engine.memory().used(), 0U);
}

TEST(Flow, CancellationEndsAQueryThatYieldsNothing) {
  for (const char* query :
       {"SELECT count(*) FROM system.t a, system.t b WHERE a.n + b.n < 0",
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"}) {
    ThreadedEngine engine;
    engine.AddNumbers("t", kRows);
    SlowClient client;
    auto outcome = engine.Start(query, client);
    while (engine.jobs_submitted() < 20) std::this_thread::yield();
    engine.Cancel();
    EXPECT_EQ(outcome.get().error().code(), sqlstate::kQueryCanceled);
    EXPECT_EQ(engine.memory().used(), 0U);
  }
}

TEST(Flow, ALimitStopsItsInput) {
  ThreadedEngine engine;
  engine.AddNumbers("t", kRows);
  EXPECT_EQ(engine.Lines("SELECT n FROM generate_series(1, 1000000000000) n LIMIT 2 OFFSET 5"),
            (Lines{"6", "7"}));
  EXPECT_EQ(
      engine.Lines("SELECT max(n) FROM (SELECT n FROM system.t WHERE n % 50000 = 0 LIMIT 3) x"),
      Lines{"100000"});
  EXPECT_EQ(engine.Lines("WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "
                         "SELECT n FROM r LIMIT 2 OFFSET 3"),
            (Lines{"4", "5"}));
}

TEST(Flow, WhatOutgrowsItsMemoryFailsAndGivesItBack) {
  ThreadedEngine engine(size_t{1} << 20);
  engine.AddNumbers("t", kRows);
  for (const char* query : {
           "SELECT n FROM system.t ORDER BY -n",
           "SELECT DISTINCT n FROM system.t",
           "SELECT count(DISTINCT n) FROM system.t",
           "SELECT array_agg(n) FROM system.t",
           "SELECT count(*) FROM system.t a JOIN system.t b USING (n)",
           "SELECT sum(n) OVER () FROM system.t",
           "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r, system.t) SELECT * FROM r",
       }) {
    EXPECT_EQ(engine.Lines(query), Lines{"ERROR 53200"}) << query;
    EXPECT_EQ(engine.memory().used(), 0U);
  }
  EXPECT_EQ(engine.Lines("SELECT n FROM system.t ORDER BY -n LIMIT 1"), Lines{"399999"});
}

TEST(Flow, AShortQueryNeedsNoOtherThread) {
  ThreadedEngine engine;
  EXPECT_EQ(engine.Lines("SELECT 1"), Lines{"1"});
  EXPECT_EQ(engine.Lines("VALUES (1, 'a'), (2, 'b')"), (Lines{"1|a", "2|b"}));
  EXPECT_EQ(engine.jobs_submitted(), 0U);
}

}  // namespace
}  // namespace colonnade::test
