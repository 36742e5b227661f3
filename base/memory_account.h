#pragma once

#include <atomic>
#include <cstddef>
#include <limits>

#include "base/result.h"

namespace colonnade {

// Counts the bytes that one user of memory holds: the node, a query, a load. Charges also count
// against the parent, which must outlive it. Safe from any thread.
class MemoryAccount {
 public:
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  explicit MemoryAccount(size_t limit = kUnlimited, MemoryAccount* parent = nullptr)
      : limit_(limit), parent_(parent) {}
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;
  // Gives back whatever is still charged.
  ~MemoryAccount() { Release(used()); }

  // Fails with kOutOfMemory, charging nothing, if this account or one above would pass its limit.
  Status Reserve(size_t bytes);
  void Release(size_t bytes);

  size_t used() const { return used_.load(std::memory_order_relaxed); }
  size_t limit() const { return limit_; }

 private:
  const size_t limit_;
  MemoryAccount* const parent_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace colonnade
