#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "tablet/scan/statistics.h"
#include "tablet/scan/table_scan.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"
#include "test/tablet/parts.h"

namespace colonnade::tablet {
namespace {

using catalog::kRowIdColumn;
using catalog::kVersionColumn;
using test::Difference;
using test::Must;
using Kind = ColumnFilter::Kind;

class HasEvenHash final : public ValueTest {
  void Run(const Vector& values, uint8_t* passes) const override {
    for (size_t row = 0; row < values.size(); ++row)
      passes[row] = HashValue(values.Get(row)) % 2 == 0;
  }
};

// SQL's meaning of a filter, one value at a time.
bool Passes(const ColumnFilter& filter, const Value& value) {
  if (filter.kind == Kind::kTest) return HashValue(value) % 2 == 0;
  if (value.is_null()) return filter.kind == Kind::kIsNull;
  const auto beyond = [&](const std::optional<Bound>& bound, int sign) {
    if (!bound || bound->value.is_null()) return !bound;
    const int order = CompareValues(value, bound->value);
    return order == 0 ? bound->inclusive : (order > 0) == (sign > 0);
  };
  const auto equals = [&](const Value& other) { return CompareValues(value, other) == 0; };
  const bool listed = std::ranges::any_of(filter.values, equals);
  if (filter.kind == Kind::kRange) return beyond(filter.lower, 1) && beyond(filter.upper, -1);
  if (filter.kind == Kind::kIn) return listed;
  if (filter.kind == Kind::kNotIn)
    return !listed && std::ranges::none_of(filter.values, &Value::is_null);
  return filter.kind == Kind::kIsNotNull;
}

ColumnFilter RandomFilter(Random& random, ColumnId id, const Vector& column) {
  const auto constant = [&] {
    if (random.Chance(0.15)) return test::RandomColumn(random, column.type(), 1).Get(0);
    size_t row = random.Below(column.size());
    for (int tries = 0; tries < 5 && column.IsNull(row); ++tries) row = random.Below(column.size());
    return column.Get(row);
  };
  const auto bound = [&] {
    return random.Chance(0.3) ? std::nullopt : std::optional(Bound{constant(), random.Chance(0.5)});
  };
  std::vector<Value> list(random.Chance(0.5) ? 1 : random.Below(20));
  std::ranges::generate(list, constant);
  switch (random.Below(10)) {
    case 0:
      return ColumnFilter::IsNull(id);
    case 1:
      return ColumnFilter::IsNotNull(id);
    case 2:
      return ColumnFilter::Test(id, std::make_shared<HasEvenHash>());
    case 3:
      return ColumnFilter::NotIn(id, list);
    case 4:
    case 5:
      return ColumnFilter::In(id, list);
    default:
      return ColumnFilter::Range(id, bound(), bound());
  }
}

// A snapshot of segments and batches, and its rows with the hidden columns after the others.
struct Sample {
  explicit Sample(Random& random) {
    const auto table = test::MakeTable(test::StorageTypes());
    ids = ColumnIdsOf(*table);
    if (random.Chance(0.5)) table->indexes.push_back({"all", ids});
    if (random.Chance(0.3)) table->compression = catalog::Compression::kDeep;
    snapshot.table = table;
    std::vector<Batch> pieces;
    size_t total = 0;
    for (int64_t version = 1; version <= 4; ++version) {
      Batch batch = test::RandomRows(random, *table, random.Between(2, version == 1 ? 4500 : 300));
      if (version == 1 || random.Chance(0.4)) {
        const size_t cut = random.Between(1, batch.rows - 1);
        AddSegment(snapshot, {batch.Slice(0, cut), batch.Slice(cut, batch.rows - cut)});
      } else {
        AddBatch(snapshot, batch);
      }
      Vector row_ids = Vector::Allocate(TypeId::kBigint, batch.rows);
      std::iota(row_ids.mutable_values<int64_t>(), row_ids.mutable_values<int64_t>() + batch.rows,
                total);
      batch.columns.push_back(Vector::Constant(Value::Bigint(version), batch.rows));
      batch.columns.push_back(row_ids);
      total += batch.rows;
      pieces.push_back(batch);
    }
    rows = Concatenate(pieces);
    ids.insert(ids.end(), {kVersionColumn, kRowIdColumn});
  }

  TableSnapshot snapshot;
  std::vector<ColumnId> ids;
  Batch rows;
};

Batch Integers(int32_t first, size_t count) {
  Vector column = Vector::Allocate(TypeId::kInteger, count);
  std::iota(column.mutable_values<int32_t>(), column.mutable_values<int32_t>() + count, first);
  return {{column}, count};
}

TableSnapshot EmptyTableOf(Type type) { return {test::MakeTable({&type, 1})}; }

TEST(Scan, FiltersAsANaiveModelDoes) {
  const std::vector<SimdLevel> levels = test::SimdLevels();
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Sample sample(random);
    ASSERT_EQ(Difference(Must(ScanAll(sample.snapshot, sample.ids)), sample.rows), "") << seed;
    for (size_t trial = 0; trial < 45; ++trial) {
      const test::ScopedSimdLevel scope(levels[random.Below(levels.size())]);
      std::vector<uint32_t> kept(sample.rows.rows);
      std::iota(kept.begin(), kept.end(), 0);
      std::vector<ColumnFilter> filters;
      size_t column = trial % sample.ids.size();
      do {
        const Vector& values = sample.rows.columns[column];
        const ColumnFilter& filter =
            filters.emplace_back(RandomFilter(random, sample.ids[column], values));
        std::erase_if(kept, [&](uint32_t row) { return !Passes(filter, values.Get(row)); });
        column = random.Below(sample.ids.size());
      } while (random.Chance(0.35));
      const Batch expected = {{sample.rows.columns[column], sample.rows.columns.back()}};
      ASSERT_EQ(
          Difference(Must(ScanAll(sample.snapshot, {sample.ids[column], kRowIdColumn}, filters)),
                     expected.Gather(kept)),
          "")
          << "seed " << seed << ", trial " << trial;
    }
  }
}

TEST(Scan, StatisticsBoundTheValues) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Sample sample(random);
    for (size_t i = 0; i < sample.ids.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", column " << i);
      const Vector& column = sample.rows.columns[i];
      std::vector<Value> values;
      for (size_t row = 0; row < column.size(); ++row) {
        if (!column.IsNull(row)) values.push_back(column.Get(row));
      }
      const ColumnStatistics statistics = GatherStatistics(sample.snapshot, sample.ids[i]);
      EXPECT_EQ(statistics.rows, column.size());
      EXPECT_EQ(statistics.nulls, column.size() - values.size());
      std::ranges::sort(values, [](auto& a, auto& b) { return CompareValues(a, b) < 0; });
      const auto equal = [](auto& a, auto& b) { return CompareValues(a, b) == 0; };
      const double distinct = std::ranges::unique(values, equal).begin() - values.begin();
      EXPECT_NEAR(statistics.distinct, distinct, distinct * 0.15 + 1);
      if (column.type().physical() == Physical::kString && statistics.max.is_null()) continue;
      if (values.empty()) continue;
      EXPECT_EQ(CompareValues(statistics.max, values[distinct - 1]), 0);
      if (!statistics.min.is_null()) EXPECT_EQ(CompareValues(statistics.min, values[0]), 0);
    }
  }
}

TEST(Scan, ZoneMapsLeaveOutRowGroups) {
  TableSnapshot snapshot = EmptyTableOf(TypeId::kInteger);
  AddSegment(snapshot, {Integers(0, 100), Integers(100, 100), Integers(200, 100)});
  TableScan scan(std::make_shared<TableSnapshot>(snapshot), {},
                 {ColumnFilter::Range(ColumnId{1}, Bound{Value::Integer(99), false}, {})});
  ASSERT_EQ(scan.morsel_count(), 2);
  EXPECT_EQ(Must(scan.Open(0)->Next())->rows, 100);
  scan.AddFilter(ColumnFilter::In(ColumnId{1}, {Value::Integer(250)}));
  EXPECT_FALSE(Must(scan.Open(0)->Next()).has_value());
  EXPECT_EQ(Must(scan.Open(1)->Next())->rows, 1);
}

TEST(Scan, JoinsSmallBatches) {
  TableSnapshot snapshot = EmptyTableOf(TypeId::kInteger);
  for (int32_t first = 0; first < 3000; first += 30) AddBatch(snapshot, Integers(first, 30));
  const TableScan scan(std::make_shared<TableSnapshot>(snapshot), {ColumnId{1}});
  ASSERT_EQ(scan.morsel_count(), 1);
  const auto reader = scan.Open(0);
  EXPECT_EQ(Difference(*Must(reader->Next()), Integers(0, kBatchRows)), "");
  EXPECT_EQ(Difference(*Must(reader->Next()), Integers(kBatchRows, 3000 - kBatchRows)), "");
  EXPECT_FALSE(Must(reader->Next()).has_value());
}

TEST(Scan, SharesADictionaryWithinARowGroup) {
  TableSnapshot snapshot = EmptyTableOf(TypeId::kText);
  Vector column = Vector::Allocate(TypeId::kText, 2 * kBatchRows);
  for (size_t row = 0; row < column.size(); ++row) column.SetString(row, row % 3 == 0 ? "a" : "b");
  AddSegment(snapshot, {{{column}, column.size()}});
  const TableScan scan(std::make_shared<TableSnapshot>(snapshot), {ColumnId{1}});
  const auto reader = scan.Open(0);
  const Vector first = Must(reader->Next())->columns[0];
  ASSERT_EQ(first.shape(), Vector::Shape::kDictionary);
  EXPECT_EQ(Must(reader->Next())->columns[0].dictionary(), first.dictionary());
}

TEST(Scan, ReadsAnAddedColumnAsNull) {
  TableSnapshot snapshot = EmptyTableOf(TypeId::kInteger);
  AddSegment(snapshot, {Integers(0, 10)});
  AddBatch(snapshot, Integers(10, 5));
  snapshot.table = test::MakeTable({{TypeId::kInteger, TypeId::kText}});
  const ColumnId added{2};
  EXPECT_EQ(Difference(Must(ScanAll(snapshot, {added}, {ColumnFilter::IsNull(added)})).columns[0],
                       Vector::Constant(Value::Null(TypeId::kText), 15)),
            "");
  EXPECT_EQ(Must(ScanAll(snapshot, {}, {ColumnFilter::NotIn(added, {Value::Text("x")})})).rows, 0);
  EXPECT_EQ(GatherStatistics(snapshot, added).nulls, 15);
}

}  // namespace
}  // namespace colonnade::tablet
