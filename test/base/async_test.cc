#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/async/task.h"
#include "test/support/sim/world.h"

namespace colonnade {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Async : public testing::Test {
 protected:
  template <typename T>
  Task<> Record(Task<T> task) {
    results_.push_back(co_await task);
  }

  sim::World world_;
  sim::Host& host_ = world_.AddHost();
  std::vector<int> results_;
};

Task<int> Count(int depth) { co_return depth == 0 ? 0 : 1 + co_await Count(depth - 1); }

Task<> HoldWhileAsleep(Clock& clock, std::shared_ptr<int> held) {
  co_await Sleep(clock, 1s);
  ++*held;
}

TEST_F(Async, ATaskStartsOnlyWhenSpawned) {
  TaskScope scope;
  Task<> task = Record(Count(100));
  EXPECT_THAT(results_, IsEmpty());
  scope.Spawn(std::move(task));
  EXPECT_THAT(results_, ElementsAre(100));
  EXPECT_EQ(scope.size(), 0);
}

TEST_F(Async, AScopeDestroysItsSleepersAndTheirTimers) {
  const auto held = std::make_shared<int>(0);
  {
    TaskScope scope;
    scope.Spawn(HoldWhileAsleep(host_, held));
    EXPECT_EQ(held.use_count(), 2);
  }
  EXPECT_EQ(held.use_count(), 1);
  world_.RunFor(2s);
  EXPECT_EQ(*held, 0);
}

TEST_F(Async, APromiseResumesLaterWithItsFirstValue) {
  const Promise<int> promise(host_);
  host_.Spawn(Record(promise.Wait()));
  promise.Set(1);
  promise.Set(2);
  promise.SetFromAnyThread(3);
  EXPECT_THAT(results_, IsEmpty());
  world_.RunFor(1ms);
  EXPECT_THAT(results_, ElementsAre(1));
}

TEST_F(Async, APromiseCanBeAwaitedAgainAfterADeadline) {
  const Promise<int> promise(host_);
  world_.After(3s, [&] { promise.Set(7); });
  EXPECT_EQ(world_.Await(promise.WaitUntil(host_, host_.Now() + 2s)), std::nullopt);
  EXPECT_EQ(world_.now(), 2s);
  EXPECT_EQ(world_.Await(promise.WaitUntil(host_, host_.Now() + 2s)), 7);
  EXPECT_EQ(world_.now(), 3s);
}

TEST_F(Async, APromiseMayBeSetAfterItsWaiterIsGone) {
  const Promise<int> promise(host_);
  TaskScope().Spawn(Record(promise.Wait()));
  promise.Set(1);
  world_.RunFor(1ms);
  EXPECT_THAT(results_, IsEmpty());
}

TEST_F(Async, OffloadReturnsWhatCannotBeCopied) {
  const auto make = [] { return std::make_unique<int>(5); };
  EXPECT_EQ(*world_.Await(Offload(host_, Pool::kCompute, make)), 5);
  world_.Await(Offload(host_, Pool::kDisk, [&] { results_.push_back(1); }));
  EXPECT_THAT(results_, ElementsAre(1));
}

TEST_F(Async, ASignalWakesThoseWhoStillWait) {
  Signal signal(host_, host_);
  signal.NotifyAll();
  for (const Duration limit : {1s, 3s, 4s}) host_.Spawn(Record(signal.Wait(host_.Now() + limit)));
  world_.RunFor(2s);
  EXPECT_THAT(results_, ElementsAre(false));
  signal.NotifyAll();
  world_.RunFor(9s);
  EXPECT_THAT(results_, ElementsAre(false, true, true));
}

TEST_F(Async, ASignalAtTheDeadlineWakesOnce) {
  Signal signal(host_, host_);
  world_.After(1s, [&] { signal.NotifyAll(); });
  host_.Spawn(Record(signal.Wait(host_.Now() + 1s)));
  world_.RunFor(2s);
  EXPECT_THAT(results_, ElementsAre(true));
}

TEST_F(Async, ReplacingATimerCancelsIt) {
  Timer timer(host_, host_.Now() + 1s, [&] { results_.push_back(1); });
  timer = Timer(host_, host_.Now() + 2s, [&] { results_.push_back(2); });
  world_.RunFor(3s);
  EXPECT_THAT(results_, ElementsAre(2));
}

TEST_F(Async, PostsKeepTheirOrderAcrossAPause) {
  host_.Post([&] { results_.push_back(1); });
  host_.Pause(1s);
  world_.After(500ms, [&] { host_.Post([&] { results_.push_back(2); }); });
  world_.RunFor(999ms);
  EXPECT_THAT(results_, IsEmpty());
  world_.RunFor(1ms);
  EXPECT_THAT(results_, ElementsAre(1, 2));
}

}  // namespace
}  // namespace colonnade
