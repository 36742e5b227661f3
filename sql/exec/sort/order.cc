#include "sql/exec/sort/order.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace colonnade::sql::exec {
namespace {

// Keys are sorted as bytes, eight at a time: first all rows, then each run of ties.
struct Entry {
  uint64_t chunk;
  uint32_t row;
};

struct Run {
  size_t begin;
  size_t end;
  size_t depth;  // The bytes that its keys have in common.
};

uint64_t ChunkAt(const StringRef& key, size_t depth) {
  uint64_t chunk = 0;
  if (key.size() >= depth + sizeof chunk) {
    std::memcpy(&chunk, key.data() + depth, sizeof chunk);
  } else if (key.size() > depth) {
    std::memcpy(&chunk, key.data() + depth, key.size() - depth);
  }
  return __builtin_bswap64(chunk);
}

void SortByChunk(std::span<Entry> entries, std::span<Entry> spare) {
  constexpr size_t kFewestForRadix = 96;
  uint64_t varying = 0;
  for (const Entry& entry : entries) varying |= entry.chunk ^ entries[0].chunk;
  if (varying == 0) return;
  if (entries.size() < kFewestForRadix) {
    std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
      return a.chunk != b.chunk ? a.chunk < b.chunk : a.row < b.row;
    });
    return;
  }
  std::span<Entry> from = entries;
  std::span<Entry> to = spare.first(entries.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    std::array<uint32_t, 256> next{};
    for (const Entry& entry : from) ++next[entry.chunk >> shift & 0xFF];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    for (const Entry& entry : from) to[next[entry.chunk >> shift & 0xFF]++] = entry;
    std::swap(from, to);
  }
  if (from.data() != entries.data()) std::ranges::copy(from, entries.begin());
}

}  // namespace

std::vector<uint32_t> SortedOrder(std::span<const Vector> keys, std::span<const KeyOrder> orders,
                                  size_t rows) {
  std::vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  if (keys.empty() || rows < 2) return order;

  const Vector encoded = EncodeKeys(keys, orders, rows);
  const auto* bytes = encoded.values<StringRef>();
  std::vector<Entry> entries(rows);
  std::vector<Entry> spare(rows);
  for (uint32_t row = 0; row < rows; ++row) entries[row].row = row;
  std::vector<Run> runs = {{0, rows, 0}};
  while (!runs.empty()) {
    const Run run = runs.back();
    runs.pop_back();
    const std::span<Entry> part = std::span(entries).subspan(run.begin, run.end - run.begin);
    for (Entry& entry : part) entry.chunk = ChunkAt(bytes[entry.row], run.depth);
    SortByChunk(part, spare);
    const size_t depth = run.depth + sizeof(uint64_t);
    for (size_t begin = run.begin, end = begin; begin < run.end; begin = end) {
      while (end < run.end && entries[end].chunk == entries[begin].chunk) ++end;
      // No key is a prefix of another, so if one of the ties has ended, all have.
      if (end - begin > 1 && bytes[entries[begin].row].size() > depth) {
        runs.push_back({begin, end, depth});
      }
    }
  }
  std::ranges::transform(entries, order.begin(), &Entry::row);
  return order;
}

}  // namespace colonnade::sql::exec
