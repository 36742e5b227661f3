#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "base/memory_account.h"
#include "catalog/catalog.h"

namespace colonnade::tablet {
class PartStore;
}

namespace colonnade::node {

// A node's one budget of memory. Some is set aside for what nobody counts: the program, the
// catalog, the mapped logs, the network's buffers. Requests and the memstore share the rest, and
// the cache has what they leave. Event loop only, but for the accounts.
class MemoryBudget {
 public:
  struct Use {
    size_t limit = 0;
    size_t requests = 0;
    size_t memstore = 0;
    size_t cache = 0;
  };

  MemoryBudget(size_t limit, tablet::PartStore& store);

  static size_t CacheBytes(size_t limit) { return limit / 4; }  // At most.

  MemoryAccount& memory() { return memory_; }
  size_t limit() const { return memory_.limit(); }  // Without what is set aside.
  // Puts a new account below memory() under the caps of its role and database too.
  void ApplyCaps(MemoryAccount& account, const catalog::Catalog& catalog, catalog::RoleId role,
                 const std::string& database);
  // Charges the memstore as it is now.
  void Refresh();
  Use use();

 private:
  using Caps = std::map<uint64_t, MemoryAccount>;

  void FitCache();

  tablet::PartStore& store_;
  const size_t whole_limit_;
  std::atomic<size_t> used_when_watched_ = 0;
  MemoryAccount memory_;
  MemoryAccount memstore_;
  // Of those that have had a cap. Requests point to them.
  Caps role_caps_;
  Caps database_caps_;
};

}  // namespace colonnade::node
