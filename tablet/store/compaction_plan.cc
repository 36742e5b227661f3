#include "tablet/store/compaction_plan.h"

#include <algorithm>
#include <span>

#include "tablet/marks/tablet_view.h"
#include "tablet/scan/part_columns.h"

namespace colonnade::tablet {
namespace {

using catalog::Part;
using catalog::PartContent;
using catalog::PartKind;

// A segment beyond either of these scans at full speed, and is left alone.
constexpr uint64_t kSmallBytes = uint64_t{4} << 20;
constexpr uint64_t kSmallRows = 500'000;

// What one flush or merge takes in. Any two small parts fit.
constexpr uint64_t kMostInputBytes = 4 * kSmallBytes;
constexpr uint64_t kMostInputRows = 4 * kSmallRows;
constexpr size_t kMostInputs = 8192;

constexpr size_t kShortestMergedRun = 6;

// Fewer deleted rows than both of these are left to the merges of small segments.
constexpr uint64_t kFewDeadRows = 4096;
constexpr uint64_t kFewDeadBytes = uint64_t{256} << 10;

constexpr PartContent kContents[] = {PartContent::kRows, PartContent::kMarks, PartContent::kPast};

bool AreMany(const Part& part, uint64_t dead_rows) {
  return dead_rows >= kFewDeadRows || dead_rows * part.bytes >= kFewDeadBytes * part.rows;
}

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

PartList RunToMerge(const PartList& small) {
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

// `wanted` gets each segment of rows that has deleted ones, and how many.
template <typename Wanted>
PartList SelectByDeadRows(const catalog::Tablet& tablet, const TabletView& view, Wanted wanted) {
  PartList parts;
  for (const OpenPart& open : view.parts) {
    if (open.skipped == nullptr || open.segment == nullptr) continue;
    const Part& part = *tablet.parts.at(open.first_row_id);
    if (wanted(part, part.rows - CountVisibleRows(open))) parts.push_back(&part);
  }
  return FirstThatFit(parts);
}

}  // namespace

PartList PlanFlush(const catalog::Tablet& tablet) { return FirstThatFit(Select(tablet, IsBatch)); }

PartList PlanMerge(const catalog::Tablet& tablet) {
  for (const PartContent content : kContents) {
    PartList run = RunToMerge(Select(
        tablet, [&](const Part& part) { return part.content == content && IsSmallSegment(part); }));
    if (!run.empty()) return run;
  }
  return {};
}

PartList MarksWorthMerging(const catalog::Tablet& tablet, const PartList& inputs) {
  if (inputs[0]->content != PartContent::kRows) return {};
  uint64_t rows = kFewDeadRows;
  for (const Part* input : inputs) rows += input->rows;
  return Select(tablet, [&](const Part& part) {
    return part.content == PartContent::kMarks && part.rows <= 16 * rows;
  });
}

PartList MarksThrough(const catalog::Tablet& tablet, Version through) {
  return Select(tablet, [&](const Part& part) {
    return part.content == PartContent::kMarks && part.version <= through;
  });
}

bool MayBeWorthReclaiming(const catalog::Tablet& tablet) {
  return tablet.marks > 0 && !Select(tablet, [&](const Part& part) {
                                return part.content == PartContent::kRows && !IsBatch(part) &&
                                       16 * tablet.marks >= part.rows &&
                                       AreMany(part, std::min(part.rows, tablet.marks));
                              }).empty();
}

PartList PlanReclaim(const catalog::Tablet& tablet, const TabletView& view, bool is_quiet) {
  return SelectByDeadRows(tablet, view, [&](const Part& part, uint64_t dead) {
    return dead * (is_quiet ? 16 : 4) >= part.rows && AreMany(part, dead);
  });
}

PartList PlanOptimize(const catalog::Tablet& tablet, Version through) {
  for (const PartContent content : kContents) {
    PartList parts = FirstThatFit(Select(tablet, [&](const Part& part) {
      return part.content == content && part.version <= through &&
             (IsBatch(part) || IsSmallSegment(part));
    }));
    if (parts.size() > 1 || (parts.size() == 1 && IsBatch(*parts[0]))) return parts;
  }
  return {};
}

PartList PlanFullReclaim(const catalog::Tablet& tablet, const TabletView& view, Version through,
                         const std::set<catalog::PartId>& spared) {
  return SelectByDeadRows(tablet, view, [&](const Part& part, uint64_t /*dead*/) {
    return part.version <= through && !spared.contains(part.id);
  });
}

double Backlog(const catalog::Tablet& tablet, uint64_t batches_in_flush) {
  constexpr uint64_t kHarmlessBatches = 1024;
  constexpr uint64_t kHarmlessSmallSegments = 256;
  const uint64_t segments = tablet.parts.size() - tablet.batches;
  const uint64_t most_large_segments =
      tablet.bytes / kSmallBytes + (tablet.rows + tablet.marks + tablet.past_rows) / kSmallRows;
  const uint64_t small_segments = segments - std::min(segments, most_large_segments);
  return std::max(
      static_cast<double>(tablet.batches) / std::max(kHarmlessBatches, 4 * batches_in_flush),
      static_cast<double>(small_segments) / kHarmlessSmallSegments);
}

}  // namespace colonnade::tablet
