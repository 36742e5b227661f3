#include "sql/exec/exchange/key_filter.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "tablet/encoding/bytes.h"

namespace colonnade::sql::exec {
namespace {

constexpr uint64_t kMostBits = uint64_t{1} << 26;

size_t WordsFor(IntegerRange range) { return (range.span() + 1) / 64 + 1; }

IntegerRange Hull(IntegerRange a, IntegerRange b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

// One receiver's filter, still in its message.
struct Received {
  IntegerRange range;
  IntegerRange bits_range;
  std::string_view words;  // Empty without a bitmap.
};

IntegerRange ReadRange(tablet::ByteReader& in) {
  return {in.Fixed<int64_t>(), in.Fixed<int64_t>()};
}

std::shared_ptr<const KeyBitmap> UniteBitmaps(std::span<const Received> filters) {
  IntegerRange range;
  for (const Received& filter : filters) {
    if (filter.words.empty()) return nullptr;
    range = Hull(range, filter.bits_range);
  }
  if (range.span() > kMostBits) return nullptr;
  std::vector<uint64_t> words(WordsFor(range));
  for (const Received& filter : filters) {
    const uint64_t shift = IntegerRange{range.low, filter.bits_range.low}.span();
    for (size_t i = 0; i < filter.words.size() / 8; ++i) {
      const auto word = tablet::LoadUnaligned<uint64_t>(filter.words.data() + 8 * i);
      const size_t target = shift / 64 + i;
      if (target < words.size()) words[target] |= word << shift % 64;
      if (shift % 64 != 0 && target + 1 < words.size()) {
        words[target + 1] |= word >> (64 - shift % 64);
      }
    }
  }
  return std::make_shared<const KeyBitmap>(range, std::move(words));
}

}  // namespace

Buffer EncodeKeyFilters(const KeyFilters& filters, uint64_t most_bits) {
  tablet::ByteWriter out;
  for (const auto& [column, filter] : filters) {
    out.Varint(column);
    out.Fixed(filter.range);
    const bool has_bits =
        filter.bitmap != nullptr && filter.bitmap->range().span() <= std::min(most_bits, kMostBits);
    out.Byte(has_bits);
    if (!has_bits) continue;
    out.Fixed(filter.bitmap->range());
    const std::span<const uint64_t> words = filter.bitmap->words();
    out.Bytes({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  }
  return out.Finish();
}

Result<KeyFilters> UniteKeyFilters(std::span<const Buffer> encoded) {
  std::map<uint32_t, std::vector<Received>> by_column;
  for (const Buffer& bytes : encoded) {
    tablet::ByteReader in(bytes.view());
    while (!in.rest().empty()) {
      Received& filter = by_column[in.VarintUpTo(UINT32_MAX)].emplace_back();
      filter.range = ReadRange(in);
      if (in.Byte() == 0) continue;
      filter.bits_range = ReadRange(in);
      in.Require(!filter.bits_range.empty() && filter.bits_range.span() <= kMostBits);
      filter.words = in.Bytes(8 * WordsFor(filter.bits_range));
    }
    if (!in.ok()) return Error(sqlstate::kDataCorrupted, "malformed filters");
  }
  KeyFilters united;
  for (const auto& [column, filters] : by_column) {
    if (filters.size() != encoded.size()) continue;
    KeyFilter& filter = united[column];
    for (const Received& one : filters) filter.range = Hull(filter.range, one.range);
    filter.bitmap = UniteBitmaps(filters);
  }
  return united;
}

}  // namespace colonnade::sql::exec
