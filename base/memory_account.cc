#include "base/memory_account.h"

namespace colonnade {

Status MemoryAccount::Reserve(size_t bytes) {
  size_t before = used();
  do {
    if (bytes > limit_ - before) {
      return Error(sqlstate::kOutOfMemory, "out of memory: the limit is {} MiB", limit_ >> 20)
          .WithHint("raise --memory-limit, or ask for less at once");
    }
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  Status above = parent_ == nullptr ? Ok() : parent_->Reserve(bytes);
  if (!above.ok()) used_.fetch_sub(bytes, std::memory_order_relaxed);
  return above;
}

void MemoryAccount::Release(size_t bytes) {
  CHECK(used_.fetch_sub(bytes, std::memory_order_relaxed) >= bytes);
  if (parent_ != nullptr) parent_->Release(bytes);
}

}  // namespace colonnade
