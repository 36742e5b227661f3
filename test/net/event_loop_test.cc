#include "net/runtime/event_loop.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <future>
#include <memory>
#include <vector>

#include "base/async/promise.h"
#include "net/runtime/thread.h"

namespace colonnade::net {
namespace {

using testing::ElementsAre;

TEST(EventLoop, RunsPostedJobsInOrderAndThenTheEndOfTheTurn) {
  EventLoop loop(1);
  std::vector<int> order;
  loop.Post([&] {
    loop.AtEndOfTurn([&] { order.push_back(3); });
    order.push_back(1);
  });
  loop.Post([&] { order.push_back(2); });
  loop.Stop();
  loop.Run();
  EXPECT_THAT(order, ElementsAre(1, 2, 3));
}

TEST(EventLoop, RunsTimersByDeadlineNeverEarlyAndNotOnceCancelled) {
  EventLoop loop(1);
  std::vector<int> order;
  const Instant start = loop.Now();
  const auto note = [&](int milliseconds) {
    return loop.Schedule(start + milliseconds * 1ms, [&, milliseconds] {
      EXPECT_GE(loop.Now(), start + milliseconds * 1ms);
      order.push_back(milliseconds);
    });
  };
  note(9);
  loop.Cancel(note(1));
  note(3);
  note(-5);
  const Timer never(loop, kNever, [] { FAIL(); });
  loop.Schedule(start + 10ms, [&] { loop.Stop(); });
  loop.Run();
  EXPECT_THAT(order, ElementsAre(-5, 3, 9));
}

TEST(EventLoop, JobsThatKeepPostingStarveNoTimer) {
  EventLoop loop(1);
  Job again = [&] { loop.Post([&] { again(); }); };
  again();
  bool fired = false;
  loop.Schedule(loop.Now() + 2ms, [&] {
    fired = true;
    loop.Stop();
  });
  loop.Run();
  EXPECT_TRUE(fired);
}

Task<> CountThroughPool(EventLoop& loop, Pool pool, int& total, int& unfinished) {
  for (int i = 0; i < 500; ++i) total += co_await Offload(loop, pool, [] { return 1; });
  if (--unfinished == 0) loop.Stop();
}

TEST(EventLoop, LosesNoWakeUpBetweenThreads) {
  EventLoop loop(2);
  TaskScope tasks;
  int total = 0;
  int unfinished = 3;
  for (const Pool pool : {Pool::kLog, Pool::kDisk, Pool::kCompute}) {
    tasks.Spawn(CountThroughPool(loop, pool, total, unfinished));
  }
  loop.Run();
  loop.StopPools();
  EXPECT_EQ(total, 1500);
}

TEST(EventLoop, ABusyPoolDelaysNoOther) {
  std::promise<void> synced;
  std::atomic<bool> computed = false;
  EventLoop loop(1);
  loop.Submit(Pool::kCompute, [&] {
    synced.get_future().wait();
    computed = true;
    loop.Stop();
  });
  loop.Submit(Pool::kLog, [&] { synced.set_value(); });
  loop.Run();
  EXPECT_TRUE(computed);
}

TEST(EventLoop, DropsTheJobsThatHaveNotStartedWhenThePoolsStop) {
  EventLoop loop(1);
  const auto token = std::make_shared<int>();
  loop.StopPools();
  loop.Submit(Pool::kDisk, [token] { FAIL(); });
  loop.Post([token] { FAIL(); });
  loop.StopPools();
  EXPECT_EQ(token.use_count(), 1);
}

TEST(EventLoop, DeliversSignals) {
  EventLoop loop(1);
  int signals = 0;
  loop.OnSignal(SIGUSR1, [&] {
    ++signals;
    loop.Stop();
  });
  std::raise(SIGUSR1);
  loop.Run();
  EXPECT_EQ(signals, 1);
}

TEST(Thread, HasALargeStack) {
  size_t size = 0;
  {
    const Thread thread("measure", [&] {
      pthread_attr_t attributes;
      pthread_getattr_np(pthread_self(), &attributes);
      pthread_attr_getstacksize(&attributes, &size);
      pthread_attr_destroy(&attributes);
    });
  }
  EXPECT_GE(size, size_t{8} << 20);
}

}  // namespace
}  // namespace colonnade::net
