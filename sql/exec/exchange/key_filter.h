#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "base/buffer.h"
#include "base/result.h"
#include "sql/exec/join/key_bitmap.h"

// What the joins of a receiving fragment tell its senders about the rows that are of use.
namespace colonnade::sql::exec {

struct KeyFilter {
  IntegerRange range;
  std::shared_ptr<const KeyBitmap> bitmap;  // May be null.
};

using KeyFilters = std::map<uint32_t, KeyFilter>;  // By position among the exchange's columns.

// A bitmap of more than `most_bits` is left out.
Buffer EncodeKeyFilters(const KeyFilters& filters, uint64_t most_bits);
// Filters that pass every row that some receiver wants, given the encoded ones of each.
Result<KeyFilters> UniteKeyFilters(std::span<const Buffer> encoded);

}  // namespace colonnade::sql::exec
