#include "base/async/task.h"

namespace colonnade {

// A coroutine that frees itself when it ends.
struct TaskScope::Root {
  struct promise_type {
    Root get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { UNREACHABLE(); }
  };
  std::coroutine_handle<> handle;
};

TaskScope::Root TaskScope::Run(uint64_t id, Task<> task) {
  co_await task;
  running_.erase(id);
}

void TaskScope::Spawn(Task<> task) {
  const uint64_t id = next_id_++;
  const std::coroutine_handle<> handle = Run(id, std::move(task)).handle;
  running_.emplace(id, handle);
  handle.resume();
}

TaskScope::~TaskScope() {
  // Newest first, as a task may refer to the locals of the one that spawned it.
  while (!running_.empty()) running_.extract(std::prev(running_.end())).mapped().destroy();
}

}  // namespace colonnade
