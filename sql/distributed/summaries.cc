#include "sql/distributed/summaries.h"

#include <algorithm>

#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::sql::distributed {
namespace {

constexpr size_t kMorselsToSample = 8;
constexpr size_t kRowsBetweenSamples = 61;
// A value is common if it is at least one in so many, and was met too often for chance.
constexpr size_t kMostCommonValues = 100;
constexpr size_t kFewestSightings = 8;

// `side` is -1 for a lower bound and 1 for an upper one.
void Widen(Value& bound, const Value& other, int side) {
  if (bound.is_null() || other.is_null()) {
    bound = Value::Null(bound.type());
  } else if (CompareValues(other, bound) * side > 0) {
    bound = other;
  }
}

}  // namespace

void ColumnSummary::Merge(const ColumnSummary& other) {
  tablet::ColumnStatistics& own = statistics;
  const tablet::ColumnStatistics& more = other.statistics;
  if (own.rows == own.nulls) {
    own.min = more.min;
    own.max = more.max;
  } else if (more.rows > more.nulls) {
    Widen(own.min, more.min, -1);
    Widen(own.max, more.max, 1);
  }
  own.rows += more.rows;
  own.nulls += more.nulls;
  own.sketch.Merge(more.sketch);
  own.distinct = std::min(std::max({own.sketch.Estimate(), own.distinct, more.distinct}),
                          own.rows - own.nulls);
  for (const auto& [hash, rows] : other.common) common[hash] += rows;
}

Result<ColumnSummary> SummarizeColumn(const tablet::TableSnapshot& snapshot, ColumnId column) {
  ColumnSummary summary{tablet::GatherStatistics(snapshot, column)};
  const tablet::TableScan scan(std::make_shared<tablet::TableSnapshot>(snapshot), {column});
  const size_t morsels = std::min(kMorselsToSample, scan.morsel_count());
  std::map<uint64_t, size_t> sightings;
  size_t samples = 0;
  for (size_t i = 0; i < morsels; ++i) {
    const auto reader = scan.Open(i * scan.morsel_count() / morsels);
    while (const std::optional<Batch> batch = TRY(reader->Next())) {
      for (size_t row = 0; row < batch->rows; row += kRowsBetweenSamples, ++samples) {
        uint64_t hash = 0;
        HashVector(batch->columns[0].Slice(row, 1), &hash);
        ++sightings[hash];
      }
    }
  }
  for (const auto& [hash, count] : sightings) {
    if (count < kFewestSightings || count * kMostCommonValues < samples) continue;
    summary.common[hash] = static_cast<double>(summary.statistics.rows) * count / samples;
  }
  return summary;
}

uint64_t Summaries::CountRows(const op::Scan& scan) const {
  uint64_t rows = 0;
  for (const auto& [id, tablet] : layouts_.at({scan.table, scan.as_of}).tablets)
    rows += tablet.rows;
  return rows;
}

tablet::ColumnStatistics Summaries::OfColumn(const op::Scan& scan, ColumnId column) const {
  const auto found = columns_.find({{scan.table, scan.as_of}, column});
  if (found != columns_.end()) return found->second.statistics;
  const uint64_t rows = CountRows(scan);
  return {.rows = rows, .distinct = rows};
}

std::vector<optimizer::CommonValue> Summaries::CommonValues(const op::Scan& scan,
                                                            ColumnId column) const {
  std::vector<optimizer::CommonValue> values;
  const auto found = columns_.find({{scan.table, scan.as_of}, column});
  if (found == columns_.end()) return values;
  for (const auto& [hash, rows] : found->second.common) {
    values.push_back({hash, rows / found->second.statistics.rows});
  }
  return values;
}

const catalog::Table* Summaries::ColocatedTableOf(const op::Scan& scan) const {
  const TableLayout& layout = layouts_.at({scan.table, scan.as_of});
  const auto is_elsewhere = [](const auto& entry) {
    return !Contains(entry.second.holders, kCoordinator);
  };
  const bool counts =
      layout.table->colocation != ObjectId{} && std::ranges::any_of(layout.tablets, is_elsewhere);
  return counts ? layout.table.get() : nullptr;
}

}  // namespace colonnade::sql::distributed
