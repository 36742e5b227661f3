#include "tablet/store/compaction_plan.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace colonnade::tablet {
namespace {

using catalog::PartKind;

void Append(catalog::Tablet& tablet, PartKind kind, uint64_t rows, Version version = 1) {
  tablet.List({.kind = kind,
               .rows = rows,
               .bytes = rows * 8,
               .version = version,
               .first_row_id = tablet.next_row_id});
  tablet.next_row_id += rows;
}

// Returns the rows that were rewritten.
uint64_t Compact(catalog::Tablet& tablet, const PartList& inputs) {
  const catalog::Tablet before = tablet;
  catalog::Part output{.kind = PartKind::kSegment, .first_row_id = inputs[0]->first_row_id};
  for (const catalog::Part* input : inputs) {
    output.rows += input->rows;
    output.bytes += input->bytes;
    tablet.Unlist(*input);
  }
  tablet.List(output);
  return output.rows;
}

TEST(CompactionPlan, MergesKeepFewSegmentsAndRewriteEachRowAFewTimes) {
  Random random(1);
  for (const uint64_t largest_flush : {1, 300, 20'000}) {
    catalog::Tablet tablet;
    uint64_t rewritten = 0;
    for (int flush = 0; flush < 3000; ++flush) {
      Append(tablet, PartKind::kSegment, 1 + random.Below(largest_flush));
      for (PartList run; !(run = PlanMerge(tablet)).empty();) rewritten += Compact(tablet, run);
      ASSERT_LT(tablet.parts.size(), 25 + tablet.rows / 500'000);
    }
    EXPECT_LT(rewritten, 10 * tablet.rows) << largest_flush;
  }
}

TEST(CompactionPlan, AFlushTakesOnlyBatchesAndABoundedAmount) {
  catalog::Tablet tablet;
  Append(tablet, PartKind::kSegment, 10);
  for (int batch = 0; batch < 200; ++batch) Append(tablet, PartKind::kBatch, 30'000);
  const PartList inputs = PlanFlush(tablet);
  EXPECT_EQ(inputs.size(), 66);
  EXPECT_EQ(inputs[0]->first_row_id, 10);
}

TEST(CompactionPlan, OptimizeLeavesLargeSegmentsAndLaterWritesAlone) {
  catalog::Tablet tablet;
  Append(tablet, PartKind::kSegment, 1'000'000);
  Append(tablet, PartKind::kSegment, 10);
  Append(tablet, PartKind::kBatch, 5, 2);
  EXPECT_TRUE(PlanOptimize(tablet, 1).empty());
  EXPECT_EQ(Compact(tablet, PlanOptimize(tablet, 2)), 15);
  EXPECT_TRUE(PlanOptimize(tablet, 2).empty());
}

TEST(CompactionPlan, OnlyManyBatchesOrSmallSegmentsAreABacklog) {
  for (const PartKind kind : {PartKind::kBatch, PartKind::kSegment}) {
    catalog::Tablet tablet;
    for (int large = 0; large < 2000; ++large) Append(tablet, PartKind::kSegment, 500'000);
    for (int small = 0; small < 200; ++small) Append(tablet, kind, 1);
    EXPECT_LT(Backlog(tablet, 256), 1);
    for (int small = 0; small < 5000; ++small) Append(tablet, kind, 1);
    EXPECT_GT(Backlog(tablet, 256), 1);
  }
}

}  // namespace
}  // namespace colonnade::tablet
