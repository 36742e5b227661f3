#pragma once

#include <coroutine>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "base/check.h"

namespace colonnade {

template <typename T>
struct TaskResult {
  void return_value(T result) { value.emplace(std::move(result)); }
  T Take() { return std::move(*value); }
  std::optional<T> value;
};

template <>
struct TaskResult<void> {
  void return_void() {}
  void Take() {}
};

// A coroutine on the event loop. It starts when it is awaited or spawned. Reference parameters
// must outlive it, which they do if it is awaited in the expression that made it. Never write one
// as a capturing lambda: the captures die at the first suspension.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle finished) noexcept {
      return finished.promise().caller;
    }
  };
  struct promise_type : TaskResult<T> {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { UNREACHABLE(); }
    std::coroutine_handle<> caller;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() const { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
    handle_.promise().caller = caller;
    return handle_;
  }
  T await_resume() { return handle_.promise().Take(); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// Owns tasks that nobody awaits, and destroys those still suspended when it goes away. Declare it
// after the members that its tasks use. As a pool may be working on a task's locals, a scope with
// unfinished tasks is destroyed only with its node, after the pools have stopped.
class TaskScope {
 public:
  TaskScope() = default;
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope();

  // Runs the task at once, up to its first suspension.
  void Spawn(Task<> task);

  size_t size() const { return running_.size(); }

 private:
  struct Root;
  Root Run(uint64_t id, Task<> task);

  uint64_t next_id_ = 0;
  std::map<uint64_t, std::coroutine_handle<>> running_;
};

}  // namespace colonnade
