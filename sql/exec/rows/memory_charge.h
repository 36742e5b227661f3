#pragma once

#include <atomic>
#include <cstddef>

#include "base/memory_account.h"

namespace colonnade::sql::exec {

// Bytes charged to an account until this goes away.
class MemoryCharge {
 public:
  explicit MemoryCharge(MemoryAccount& account) : account_(account) {}
  ~MemoryCharge() { Clear(); }

  // These two are safe from any thread.
  Status Grow(size_t bytes) {
    TRY(account_.Reserve(bytes));
    bytes_ += bytes;
    return Ok();
  }
  void Shrink(size_t bytes) {
    if (bytes == 0) return;
    bytes_ -= bytes;
    account_.Release(bytes);
  }

  Status Set(size_t bytes) {
    if (bytes > bytes_) return Grow(bytes - bytes_);
    Shrink(bytes_ - bytes);
    return Ok();
  }

  // Moves all that is charged to an account below this one's.
  Status TakeOver(MemoryAccount& below) {
    const size_t bytes = below.used();
    below.Release(bytes);
    return Grow(bytes);
  }
  void Clear() { Shrink(bytes_); }

  size_t bytes() const { return bytes_; }
  MemoryAccount& account() const { return account_; }

 private:
  MemoryAccount& account_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace colonnade::sql::exec
