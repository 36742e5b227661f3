#include "tablet/encoding/prediction.h"

#include <gtest/gtest.h>

#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"
#include "test/tablet/parts.h"

namespace colonnade::tablet {
namespace {

using test::Difference;
using test::Must;

// The third column follows from the first two, but for one row in fifty.
Batch Routes(Random& random, Type type, size_t rows) {
  constexpr int kPlaces = 20;
  const Vector values = test::RandomColumn(random, type, size_t{kPlaces} * kPlaces);
  Batch batch = {{Vector::Allocate(TypeId::kInteger, rows), Vector::Allocate(TypeId::kText, rows)},
                 rows};
  std::vector<uint32_t> picked(rows);
  for (size_t row = 0; row < rows; ++row) {
    const uint32_t route = random.Below(values.size());
    batch.columns[0].Set(row, Value::Integer(static_cast<int32_t>(route / kPlaces)));
    batch.columns[1].SetString(row, fmt::format("place {}", route % kPlaces));
    picked[row] = random.Chance(0.02) ? random.Below(values.size()) : route;
  }
  batch.columns.push_back(values.Gather(picked));
  return batch;
}

TEST(Prediction, DeepSegmentsKeepEveryByteAndAreSmallerForIt) {
  size_t predicted = 0;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    for (const Type type : test::StorageTypes()) {
      const auto table = test::MakeTable({{TypeId::kInteger, TypeId::kText, type}});
      table->compression = catalog::Compression::kDeep;
      if (seed % 2 == 1) table->indexes.push_back({"all", ColumnIdsOf(*table)});
      const Batch rows = Routes(random, type, 9000);
      const auto segment = Must(Segment::FromBuffer(BuildSegment(*table, {rows})));
      Must(segment->Verify());
      ASSERT_EQ(
          Difference(Must(ScanAll({table, {{.segment = segment}}}, ColumnIdsOf(*table))), rows), "")
          << seed;
      const ChunkInfo& chunk = segment->footer().row_groups[0].chunks[2];
      if (chunk.predictors.empty()) continue;
      ++predicted;
      const auto alone = test::MakeTable({&type, 1});
      alone->compression = catalog::Compression::kDeep;
      const auto plain =
          Must(Segment::FromBuffer(BuildSegment(*alone, {{{rows.columns[2]}, rows.rows}})));
      EXPECT_LT(chunk.bytes.size, plain->footer().row_groups[0].chunks[0].bytes.size);
    }
  }
  EXPECT_GE(predicted, 5);
}

TEST(Prediction, WrongBytesGiveAnErrorOrAsManyValues) {
  Random random(1);
  const Batch rows = Routes(random, TypeId::kBigint, 3000);
  const std::span<const Vector> predictors = std::span(rows.columns).first(2);
  const Buffer bytes = EncodePredicted(rows.columns[2], predictors).value();
  size_t refused = 0;
  for (size_t offset = 0; offset < bytes.size(); offset += offset < 500 ? 1 : 13) {
    Buffer wrong = Buffer::Copy(bytes.view());
    wrong.mutable_data()[offset] ^= 1 << offset % 8;
    const Result<Vector> values = DecodePredicted(TypeId::kBigint, wrong, predictors);
    if (values.ok()) ASSERT_EQ(values->size(), rows.rows);
    refused += values.ok() ? 0 : 1;
    ASSERT_FALSE(DecodePredicted(TypeId::kBigint, bytes.Slice(0, offset), predictors).ok());
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace colonnade::tablet
