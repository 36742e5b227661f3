#include "node/cluster/transactions/seen_rows.h"

namespace colonnade::node {

Result<bool> SeenRows::Add(RowAddress address) {
  constexpr size_t kPageBytes = kPageRows / 8 + 64;
  const size_t bit = address.id % kPageRows;
  const RowAddress first{address.tablet, address.id - bit};
  if (latest_ == pages_.end() || latest_->first != first) latest_ = pages_.find(first);
  if (latest_ == pages_.end()) {
    TRY(memory_.Reserve(kPageBytes));
    latest_ = pages_.try_emplace(first).first;
  }
  if (latest_->second[bit]) return false;
  latest_->second.set(bit);
  return true;
}

Result<std::vector<uint32_t>> SeenRows::Add(const Batch& addresses) {
  std::vector<uint32_t> fresh;
  for (uint32_t row = 0; row < addresses.rows; ++row) {
    if (TRY(Add(RowAddress::At(addresses, row)))) fresh.push_back(row);
  }
  return fresh;
}

}  // namespace colonnade::node
