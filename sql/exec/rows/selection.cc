#include "sql/exec/rows/selection.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "base/vector/hash.h"

namespace colonnade::sql::exec {
namespace {

// For each pattern of eight flags, the positions of those that are set.
struct SetBits {
  std::array<std::array<uint32_t, 8>, 256> positions{};
  std::array<uint8_t, 256> counts{};
};

constexpr SetBits kSetBits = [] {
  SetBits table;
  for (size_t pattern = 0; pattern < 256; ++pattern) {
    for (uint32_t bit = 0; bit < 8; ++bit) {
      if ((pattern >> bit & 1) != 0) table.positions[pattern][table.counts[pattern]++] = bit;
    }
  }
  return table;
}();

}  // namespace

Selection Selection::All(size_t rows) {
  Selection all = WithRoom(rows);
  all.count = rows;
  std::iota(all.data(), all.data() + rows, 0);
  return all;
}

Selection SelectFlagged(const uint8_t* flags, size_t rows, bool wanted) {
  Selection selection = Selection::WithRoom(rows);
  uint32_t* __restrict out = selection.data();
  const uint8_t flip = wanted ? 0 : 0xFF;
  size_t count = 0;
  uint32_t row = 0;
  for (; row + 8 <= rows; row += 8) {
    uint64_t word = 0;
    std::memcpy(&word, flags + row, sizeof word);
    const uint8_t pattern = (word * 0x0102040810204080 >> 56) ^ flip;
    for (size_t i = 0; i < 8; ++i) out[count + i] = row + kSetBits.positions[pattern][i];
    count += kSetBits.counts[pattern];
  }
  for (; row < rows; ++row) {
    out[count] = row;
    count += flags[row] == wanted;
  }
  selection.count = count;
  return selection;
}

Selection SelectTrue(const Vector& truth) {
  const size_t rows = truth.size();
  const Vector flat = truth.Flatten();
  const auto* values = flat.values<uint8_t>();
  const uint8_t* nulls = flat.nulls();
  if (nulls == nullptr) return SelectFlagged(values, rows);
  Buffer flags = Buffer::Allocate(rows);
  auto* out = flags.mutable_as<uint8_t>();
  for (size_t row = 0; row < rows; ++row) out[row] = values[row] & ~nulls[row] & 1;
  return SelectFlagged(out, rows);
}

Selection Compose(std::span<const uint32_t> outer, const Selection& inner) {
  Selection composed = Selection::WithRoom(inner.count);
  composed.count = inner.count;
  std::ranges::transform(inner.rows(), composed.data(), [&](uint32_t row) { return outer[row]; });
  return composed;
}

Batch SelectRows(const Batch& batch, const Selection& selection) {
  Batch selected{.rows = selection.count};
  selected.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) {
    const auto* end = batch.columns.data() + selected.columns.size();
    const auto* twin = column.codes() == nullptr
                           ? end
                           : std::find_if(batch.columns.data(), end, [&](const Vector& earlier) {
                               return earlier.codes() == column.codes();
                             });
    if (twin == end) {
      selected.columns.push_back(column.Select(selection.buffer, selection.count));
    } else {
      const Buffer& codes = selected.columns[twin - batch.columns.data()].code_buffer();
      selected.columns.push_back(Vector::Dictionary(column.dictionary(), codes, selection.count));
    }
  }
  return selected;
}

Batch KeepRows(Batch batch, const Selection& selection) {
  if (selection.count == batch.rows) return batch;
  return SelectRows(batch, selection);
}

Batch PickColumns(const Batch& batch, std::span<const size_t> positions) {
  Batch picked{.rows = batch.rows};
  picked.columns.reserve(positions.size());
  for (const size_t position : positions) picked.columns.push_back(batch.columns[position]);
  return picked;
}

Batch ColumnRange(const Batch& batch, size_t first, size_t count) {
  const auto columns = std::span(batch.columns).subspan(first, count);
  return {{columns.begin(), columns.end()}, batch.rows};
}

Buckets Buckets::Of(std::span<const uint32_t> numbers, size_t bucket_count) {
  Buckets buckets{std::vector<uint32_t>(numbers.size()), std::vector<uint32_t>(bucket_count + 1)};
  for (const uint32_t number : numbers) ++buckets.starts[number + 1];
  std::partial_sum(buckets.starts.begin(), buckets.starts.end(), buckets.starts.begin());
  std::vector<uint32_t> next = buckets.starts;
  for (uint32_t row = 0; row < numbers.size(); ++row) buckets.rows[next[numbers[row]]++] = row;
  return buckets;
}

std::vector<uint32_t> HashPartitions(std::span<const Vector> keys, size_t rows, size_t partitions,
                                     int level) {
  std::vector<uint64_t> hashes(rows);
  HashColumns(keys, rows, hashes.data());
  if (level > 0) {
    const uint64_t salt = HashInteger(level);
    for (uint64_t& hash : hashes) hash = HashInteger(static_cast<int64_t>(hash ^ salt));
  }
  std::vector<uint32_t> numbers(rows);
  for (size_t row = 0; row < rows; ++row) numbers[row] = (hashes[row] >> 32) & (partitions - 1);
  return numbers;
}

}  // namespace colonnade::sql::exec
