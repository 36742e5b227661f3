#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <vector>

#include "base/memory_account.h"
#include "base/result.h"
#include "node/cluster/transactions/row_changes.h"

namespace colonnade::node {

// A set of addresses, at little more than a bit for each where they are dense.
class SeenRows {
 public:
  explicit SeenRows(MemoryAccount& memory) : memory_(MemoryAccount::kUnlimited, &memory) {}

  // Whether it is new.
  Result<bool> Add(RowAddress address);
  // Adds them, and gives the places of those that are new.
  Result<std::vector<uint32_t>> Add(const Batch& addresses);

 private:
  static constexpr size_t kPageRows = 2048;
  using Pages = std::map<RowAddress, std::bitset<kPageRows>>;  // By their first row.

  MemoryAccount memory_;
  Pages pages_;
  Pages::iterator latest_ = pages_.end();
};

}  // namespace colonnade::node
