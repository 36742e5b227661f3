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

  // Adds them, and gives the places of those that are new.
  Result<std::vector<uint32_t>> Add(const Batch& addresses);

 private:
  static constexpr size_t kPageRows = 2048;

  MemoryAccount memory_;
  std::map<RowAddress, std::bitset<kPageRows>> pages_;  // By their first row.
};

}  // namespace colonnade::node
