#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/vector/key_encoding.h"
#include "base/vector/vector.h"

namespace colonnade::sql::exec {

// About what sorting takes for each row, besides a copy of the keys.
inline constexpr size_t kSortBytesPerRow = 56;

// The numbers of the rows in sorted order. Ties keep their order.
std::vector<uint32_t> SortedOrder(std::span<const Vector> keys, std::span<const KeyOrder> orders,
                                  size_t rows);

}  // namespace colonnade::sql::exec
