#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/async/task.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"

namespace colonnade {

// A value that one task waits for and other code supplies. Copies share the value. The waiter
// resumes in a later turn of the event loop, never inside Set.
template <typename T>
class Promise {
 public:
  explicit Promise(Executor& executor) : state_(std::make_shared<State>(executor)) {}

  // Only the first value counts. Event loop only.
  void Set(T value) const {
    if (is_set()) return;
    state_->value.emplace(std::move(value));
    if (state_->waiter) state_->executor.Post([state = state_] { state->Resume(); });
  }
  void SetFromAnyThread(T value) const {
    state_->executor.Post([state = state_, value = std::move(value)]() mutable {
      if (!state->value) state->value.emplace(std::move(value));
      state->Resume();
    });
  }
  bool is_set() const { return state_->value.has_value(); }

  Task<T> Wait() const { return Take(state_); }
  // Empty if the deadline comes first.
  Task<std::optional<T>> WaitUntil(Clock& clock, Instant deadline) const {
    return TakeUntil(state_, clock, deadline);
  }

 private:
  struct State {
    void Resume() {
      if (waiter) std::exchange(waiter, {}).resume();
    }
    Executor& executor;
    std::optional<T> value;
    std::coroutine_handle<> waiter;
  };
  struct Suspension {
    ~Suspension() { state.waiter = {}; }
    bool await_ready() const { return state.value.has_value(); }
    void await_suspend(std::coroutine_handle<> waiter) { state.waiter = waiter; }
    void await_resume() const {}
    State& state;
  };

  static Task<T> Take(std::shared_ptr<State> state) {
    co_await Suspension{*state};
    co_return std::move(*state->value);
  }
  static Task<std::optional<T>> TakeUntil(std::shared_ptr<State> state, Clock& clock,
                                          Instant deadline) {
    Timer timer;
    if (!state->value && deadline != kNever) {
      timer = Timer(clock, deadline, [state] { state->Resume(); });
    }
    co_await Suspension{*state};
    co_return std::move(state->value);
  }

  std::shared_ptr<State> state_;
};

// Runs `work` on a pool and resumes on the event loop with what it returns. It may capture the
// calling task's locals by reference.
template <typename Work>
Task<std::invoke_result_t<Work&>> Offload(Executor& executor, Pool pool, Work work) {
  using Value = std::invoke_result_t<Work&>;
  const Promise<std::conditional_t<std::is_void_v<Value>, bool, Value>> done(executor);
  executor.Submit(pool, [&work, done] {
    if constexpr (std::is_void_v<Value>) {
      work();
      done.SetFromAnyThread(true);
    } else {
      done.SetFromAnyThread(work());
    }
  });
  co_return static_cast<Value>(co_await done.Wait());
}

}  // namespace colonnade
