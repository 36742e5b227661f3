#pragma once

#include <atomic>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "base/callback.h"
#include "base/result.h"

namespace colonnade {

// Counts the bytes that one user of memory holds: the node, a query, a load. Charges also count
// against the parent, which must outlive it. Safe from any thread.
class MemoryAccount {
 public:
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  explicit MemoryAccount(size_t limit = kUnlimited, MemoryAccount* parent = nullptr);
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;
  // Gives back whatever is still charged.
  ~MemoryAccount() { Release(used()); }

  // These three are for before the first charge. A cap is a further parent, with none of its own.
  void AddCap(MemoryAccount& cap) { above_.push_back(&cap); }
  void set_owner(std::string owner) { owner_ = std::move(owner); }  // For errors: `user "ann"`.
  // Calls the watcher, on the thread that charges, when the use has passed a multiple of `step`.
  void Watch(size_t step, Job watcher);

  // Fails with kOutOfMemory, charging nothing, if this account or one above would pass its limit.
  Status Reserve(size_t bytes);
  // For memory that is in use already.
  void ReserveAnyway(size_t bytes);
  void Release(size_t bytes);

  // How much more may be kept by those who could use the disk instead. It leaves part of every
  // limit to those who cannot.
  size_t Spare() const;

  size_t used() const { return used_.load(std::memory_order_relaxed); }
  size_t peak() const { return peak_.load(std::memory_order_relaxed); }
  size_t limit() const { return limit_.load(std::memory_order_relaxed); }
  size_t LeastLimit() const;  // Of this account and all above it.
  void set_limit(size_t limit) { limit_ = limit; }
  // Nothing is spare beyond this.
  void set_share(size_t share) { share_ = share; }

 private:
  void NoteChange(size_t before, size_t after);

  std::atomic<size_t> limit_;
  std::atomic<size_t> share_ = kUnlimited;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> peak_ = 0;
  std::vector<MemoryAccount*> above_;
  std::string owner_;
  size_t watched_step_ = 0;
  Job watcher_;
};

}  // namespace colonnade
