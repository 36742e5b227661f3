#include "tablet/store/compaction_plan.h"

#include <algorithm>
#include <span>

namespace colonnade::tablet {
namespace {

using catalog::Part;
using catalog::PartKind;

// A segment beyond either of these scans at full speed, and is left alone.
constexpr uint64_t kSmallBytes = uint64_t{4} << 20;
constexpr uint64_t kSmallRows = 500'000;

// What one flush or merge takes in. Any two small parts fit.
constexpr uint64_t kMostInputBytes = 4 * kSmallBytes;
constexpr uint64_t kMostInputRows = 4 * kSmallRows;
constexpr size_t kMostInputs = 8192;

constexpr size_t kShortestMergedRun = 6;

bool IsBatch(const Part& part) { return part.kind == PartKind::kBatch; }
bool IsSmallSegment(const Part& part) {
  return !IsBatch(part) && part.bytes < kSmallBytes && part.rows < kSmallRows;
}

template <typename Wanted>
PartList Select(const catalog::Tablet& tablet, Wanted wanted) {
  PartList parts;
  for (const auto& [first_row_id, part] : tablet.parts) {
    if (wanted(*part)) parts.push_back(part.get());
  }
  return parts;
}

PartList FirstThatFit(std::span<const Part* const> parts) {
  PartList taken;
  uint64_t bytes = 0;
  uint64_t rows = 0;
  for (const Part* part : parts) {
    bytes += part->bytes;
    rows += part->rows;
    const bool fits =
        bytes <= kMostInputBytes && rows <= kMostInputRows && taken.size() < kMostInputs;
    if (!fits && !taken.empty()) break;
    taken.push_back(part);
  }
  return taken;
}

}  // namespace

PartList PlanFlush(const catalog::Tablet& tablet) { return FirstThatFit(Select(tablet, IsBatch)); }

PartList PlanMerge(const catalog::Tablet& tablet) {
  const PartList small = Select(tablet, IsSmallSegment);
  for (size_t end = small.size(); end >= kShortestMergedRun; --end) {
    // An older segment joins the run unless it outweighs it more than twice over.
    size_t begin = end - 1;
    uint64_t rows = small[begin]->rows;
    while (begin > 0 && small[begin - 1]->rows <= 2 * rows) rows += small[--begin]->rows;
    if (end - begin >= kShortestMergedRun) {
      return FirstThatFit(std::span(small).subspan(begin, end - begin));
    }
  }
  return {};
}

PartList PlanOptimize(const catalog::Tablet& tablet, Version through) {
  const PartList parts = FirstThatFit(Select(tablet, [&](const Part& part) {
    return part.version <= through && (IsBatch(part) || IsSmallSegment(part));
  }));
  return parts.size() == 1 && !IsBatch(*parts[0]) ? PartList() : parts;
}

}  // namespace colonnade::tablet
