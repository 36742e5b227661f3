#include "node/cluster/transactions/seen_rows.h"

namespace colonnade::node {

Result<std::vector<uint32_t>> SeenRows::Add(const Batch& addresses) {
  constexpr size_t kPageBytes = kPageRows / 8 + 64;
  std::vector<uint32_t> fresh;
  auto page = pages_.end();
  for (uint32_t row = 0; row < addresses.rows; ++row) {
    const RowAddress address = RowAddress::At(addresses, row);
    const size_t bit = address.id % kPageRows;
    const RowAddress first{address.tablet, address.id - bit};
    if (page == pages_.end() || page->first != first) page = pages_.find(first);
    if (page == pages_.end()) {
      TRY(memory_.Reserve(kPageBytes));
      page = pages_.try_emplace(first).first;
    }
    if (!page->second[bit]) fresh.push_back(row);
    page->second.set(bit);
  }
  return fresh;
}

}  // namespace colonnade::node
