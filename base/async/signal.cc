#include "base/async/signal.h"

#include <coroutine>

namespace colonnade {

Task<bool> Signal::Wait(Instant deadline) {
  const Promise<bool> notified(executor_);
  const auto place = waiters_.insert(waiters_.end(), notified);
  if (co_await notified.WaitUntil(clock_, deadline)) co_return true;
  waiters_.erase(place);
  co_return false;
}

void Signal::NotifyAll() {
  for (const Promise<bool>& waiter : waiters_) waiter.Set(true);
  waiters_.clear();
}

Task<> Sleep(Clock& clock, Duration duration) {
  struct Alarm : std::suspend_always {
    void await_suspend(std::coroutine_handle<> sleeper) {
      timer = Timer(clock, when, [sleeper] { sleeper.resume(); });
    }
    Clock& clock;
    Instant when;
    Timer timer;
  };
  co_await Alarm{{}, clock, clock.Now() + duration, {}};
}

}  // namespace colonnade
