#pragma once

#include <list>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"

namespace colonnade {

// Wakes tasks that wait for some state to change. It keeps no count, so a waiter loops:
//   while (!ready) if (!co_await changed.Wait(deadline)) co_return TimedOut();
// Event loop only.
class Signal {
 public:
  Signal(Executor& executor, Clock& clock) : executor_(executor), clock_(clock) {}

  // False if the deadline came first.
  Task<bool> Wait(Instant deadline = kNever);
  void NotifyAll();

 private:
  Executor& executor_;
  Clock& clock_;
  std::list<Promise<bool>> waiters_;
};

Task<> Sleep(Clock& clock, Duration duration);

}  // namespace colonnade
