#include "tablet/scan/part_scan.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "tablet/encoding/chunk.h"
#include "tablet/integers.h"
#include "tablet/scan/readers.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {
namespace {

using Integers = std::span<const int64_t>;

Status Drain(MorselReader& reader, const BatchVisitor& visit) {
  while (const std::optional<Batch> batch = TRY(reader.Next())) TRY(visit(*batch));
  return Ok();
}

Integers Within(Integers values, int64_t low, int64_t high) {
  const auto first = std::ranges::lower_bound(values, low);
  return {first, std::upper_bound(first, values.end(), high)};
}

Integers Within(Integers values, Type type, const Zone& zone) {
  if (!zone.has_values()) return {};
  if (!zone.min || !zone.max) return values;
  return Within(values, IntegerOf(type, *zone.min), IntegerOf(type, *zone.max));
}

void Match(Integers stored, uint64_t first_row, Integers wanted, std::vector<uint32_t>& found) {
  if (wanted.size() > 1 && std::ranges::is_sorted(stored)) {
    auto next = wanted.begin();
    for (size_t row = 0; row < stored.size(); ++row) {
      if (*next < stored[row]) next = std::lower_bound(next, wanted.end(), stored[row]);
      if (next == wanted.end()) return;
      if (*next == stored[row]) found.push_back(first_row + row);
    }
    return;
  }
  const uint64_t low = wanted.front();
  const uint64_t spread = wanted.back() - low;
  for (size_t row = 0; row < stored.size(); ++row) {
    if (stored[row] - low > spread) continue;
    if (std::ranges::binary_search(wanted, stored[row])) found.push_back(first_row + row);
  }
}

void MatchChunk(const Chunk& chunk, uint64_t first_row, Integers wanted,
                std::vector<uint32_t>& found) {
  const PackedInts* packed = chunk.integers();
  if (packed == nullptr) return Match(IntegersOf(chunk.ReadAll()), first_row, wanted, found);
  for (size_t block = 0; block < CountBlocks(chunk.rows()); ++block) {
    const PackedInts::Block& bounds = packed->block(block);
    const Integers inside = Within(wanted, bounds.min, bounds.max());
    if (inside.empty()) continue;
    BlockArray<int64_t> stored;
    packed->Decode(block, {bounds.rows}, stored.values);
    Match({stored.values, bounds.rows}, first_row + block * kBlockRows, inside, found);
  }
}

}  // namespace

Status ScanPart(const OpenPart& part, std::span<const ScanColumn> columns,
                std::vector<ColumnFilter> filters, const BatchVisitor& visit) {
  Predicates predicates;
  for (ColumnFilter& filter : filters) {
    const auto read = std::ranges::find(columns, filter.column, &ScanColumn::id);
    const ScanColumn column = read == columns.end() ? ScanColumn{filter.column} : *read;
    predicates.push_back(std::make_shared<const Predicate>(std::move(filter), column));
  }
  if (part.segment == nullptr) return Drain(*ReadBatches({&part, 1}, columns, predicates), visit);
  for (size_t group = 0; group < part.segment->footer().row_groups.size(); ++group) {
    TRY(Drain(*ReadRowGroup(part, group, columns, predicates), visit));
  }
  return Ok();
}

ColumnFilter Between(ColumnId hidden_column, IntegerBounds bounds) {
  return ColumnFilter::Range(hidden_column, Bound{Value::Bigint(bounds.low)},
                             Bound{Value::Bigint(bounds.high)});
}

Result<std::vector<uint32_t>> FindIntegers(const OpenPart& part, const ScanColumn& column,
                                           Integers values) {
  std::vector<uint32_t> found;
  if (values.empty()) return found;
  const bool is_stored = StoresColumn(part, column.id);
  if (!is_stored && column.id == catalog::kRowIdColumn) {
    const auto [low, high] = BoundsOf(part, column.id);
    for (const int64_t id : Within(values, low, high)) found.push_back(id - low);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
  }
  if (!is_stored || part.segment == nullptr) {
    const Vector all =
        is_stored ? BatchColumn(part, column) : ImpliedColumn(part, column, 0, CountRows(part));
    Match(IntegersOf(all), 0, values, found);
    return found;
  }
  const Footer& footer = part.segment->footer();
  const size_t place = *footer.FindColumn(column.id);
  for (size_t group = 0; group < footer.row_groups.size(); ++group) {
    const RowGroupInfo& info = footer.row_groups[group];
    const Integers inside = Within(values, column.type, info.chunks[place].zone);
    if (inside.empty()) continue;
    MatchChunk(*TRY(part.segment->ReadChunk(group, place)), info.first_row, inside, found);
  }
  return found;
}

}  // namespace colonnade::tablet
