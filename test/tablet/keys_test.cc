#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/vector/compare.h"
#include "tablet/integers.h"
#include "tablet/keys/key_hash.h"
#include "tablet/keys/key_lookup.h"
#include "tablet/marks/marks.h"
#include "tablet/routing.h"
#include "tablet/scan/row_set.h"
#include "tablet/scan/table_scan.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"
#include "tablet/table_writer.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"
#include "test/tablet/parts.h"

namespace colonnade::tablet {
namespace {

using test::Must;

constexpr ColumnId kFirst{1};
constexpr ColumnId kSecond{2};

// Of two bigint columns, with a key on the first.
std::shared_ptr<catalog::Table> KeyedTable(size_t tablets = 1) {
  const auto table =
      test::MakeTable(std::array<Type, 2>{TypeId::kBigint, TypeId::kBigint}, tablets);
  table->keys = {{.columns = {kFirst}}};
  return table;
}

// Both columns have first, first + step and so on, modulo a prime.
Batch Stepping(int64_t first, int64_t step, size_t rows) {
  Vector column = Vector::Allocate(TypeId::kBigint, rows);
  for (size_t row = 0; row < rows; ++row) {
    column.mutable_values<int64_t>()[row] = (first + step * row) % 1'000'000'007;
  }
  return {{column, column}, rows};
}

void SkipAtRandom(Random& random, OpenPart& part, double share) {
  std::vector<uint32_t> positions;
  for (uint32_t row = 0; row < CountRows(part); ++row) {
    if (random.Chance(share)) positions.push_back(row);
  }
  SkipRows(part, positions);
}

TEST(Keys, ALookupFindsWhatAScanDoesForEveryType) {
  const std::vector<Type> types = test::StorageTypes();
  for (uint64_t seed = 0; seed < 2 * types.size(); ++seed) {
    Random random(seed);
    const auto table = test::MakeTable(std::array{types[seed / 2], Type(TypeId::kInteger)});
    if (!IsComparable(types[seed / 2])) continue;
    const std::vector<ColumnId> key =
        seed % 2 == 0 ? std::vector{kFirst} : std::vector{kFirst, kSecond};
    TableSnapshot snapshot = {table};
    AddSegment(snapshot, {test::RandomRows(random, *table, 300)});  // From before the key.
    table->keys = {{.columns = key}};
    AddSegment(snapshot,
               {test::RandomRows(random, *table, 2500), test::RandomRows(random, *table, 9)});
    AddBatch(snapshot, test::RandomRows(random, *table, 40));
    const Batch stored = Must(ScanAll(snapshot, key));
    for (OpenPart& part : snapshot.parts) SkipAtRandom(random, part, 0.2);

    std::vector<uint32_t> wanted(20);
    for (uint32_t& row : wanted) row = random.Below(stored.rows);
    const Batch keys = stored.Gather(wanted);
    const Batch live = Must(ScanAll(snapshot, key));
    const std::vector<int64_t> ids =
        IntegersOf(Must(ScanAll(snapshot, {catalog::kRowIdColumn})).columns[0]);
    std::vector<std::pair<uint32_t, int64_t>> expected;
    for (uint32_t i = 0; i < keys.rows; ++i) {
      for (size_t row = 0; row < live.rows && !HasNull(keys, i); ++row) {
        if (AreEqualKeys(keys, i, live, row)) expected.emplace_back(i, ids[row]);
      }
    }
    const KeyMatches matches =
        Must(FindKeys(snapshot, key, keys, std::array{catalog::kRowIdColumn}));
    std::vector<std::pair<uint32_t, int64_t>> found;
    for (size_t i = 0; i < matches.keys.size(); ++i) {
      found.emplace_back(matches.keys[i], matches.rows.columns[0].values<int64_t>()[i]);
    }
    ASSERT_EQ(found, expected) << seed;

    std::vector<ColumnFilter> filters;
    for (size_t i = 0; i < key.size(); ++i) {
      filters.push_back(ColumnFilter::In(key[i], {keys.columns[i].Get(0), keys.columns[i].Get(1)}));
    }
    ASSERT_NE(KeyForFilters(*table, filters), nullptr);
    const Batch by_index = Must(ScanAll(snapshot, {kSecond, catalog::kRowIdColumn}, filters));
    table->keys.clear();
    const Batch by_scan = Must(ScanAll(snapshot, {kSecond, catalog::kRowIdColumn}, filters));
    ASSERT_EQ(test::Difference(by_index, by_scan), "") << seed;
  }
}

TEST(Keys, OnlyKeysOutOfOrderTakeRoomForAnIndex) {
  for (const int64_t step : {3, 700'000'001}) {
    TableSnapshot snapshot = {KeyedTable()};
    AddSegment(snapshot, {Stepping(0, step, 20'000), Stepping(20'000 * step, step, 20'000)});
    const Segment& segment = *snapshot.parts[0].segment;
    EXPECT_EQ(segment.footer().key_indexes.size(), step != 3);
    Must(segment.Verify());
    Batch keys = Stepping(0, step, 41'000);
    keys.columns.pop_back();
    EXPECT_EQ(Must(FindKeys(snapshot, std::array{kFirst}, keys, {})).keys.size(), 40'000);
  }
}

TEST(Keys, DamageToAnIndexIsAnErrorAndNotAMiss) {
  TableSnapshot snapshot = {KeyedTable()};
  Buffer bytes = BuildSegment(*snapshot.table, {Stepping(5, 700'000'001, 100)});
  bytes.mutable_data()[Must(Segment::FromBuffer(bytes))->footer().key_indexes[0].pages[0].offset] ^=
      1;
  AddPart(snapshot, {.kind = catalog::PartKind::kSegment, .bytes = bytes});
  EXPECT_FALSE(snapshot.parts[0].segment->Verify().ok());
  EXPECT_EQ(test::CodeOf(ScanAll(snapshot, {}, {ColumnFilter::In(kFirst, {Value::Bigint(5)})})),
            "XX001");
}

TEST(Keys, DuplicatesAreFoundAmongNewRowsAndAgainstOldOnes) {
  constexpr int64_t kStep = 700'000'001;
  const std::array key = {kFirst};
  for (const size_t fresh : {10, 5000}) {
    TableSnapshot old = {KeyedTable()};
    AddSegment(old, {Stepping(0, kStep, 5000)});
    AddSegment(old, {Stepping(5000 * kStep, kStep, fresh)});
    EXPECT_FALSE(Must(FindDuplicateKey(old, key, 1)));
    for (const int64_t place : {7, 5003}) {
      const Batch repeat = Stepping(place * kStep, 1, 1);
      TableSnapshot snapshot = old;
      AddBatch(snapshot, repeat);
      EXPECT_EQ(Must(FindDuplicateKey(snapshot, key, 1)), std::vector{repeat.columns[0].Get(0)});
      EXPECT_FALSE(Must(FindDuplicateKey(snapshot, key, 3)));
      EXPECT_TRUE(Must(FindCommonKey(old, {old.table, {snapshot.parts[2]}}, key)));
      SkipRows(snapshot.parts[place / 5000], std::array{static_cast<uint32_t>(place % 5000)});
      EXPECT_FALSE(Must(FindDuplicateKey(snapshot, key, 1)));
    }
  }
}

TEST(SkippedRows, ScansLeaveThemOutAtEverySimdLevel) {
  const auto table = test::MakeTable(test::StorageTypes());
  const std::vector<ColumnId> ids = ColumnIdsOf(*table);
  Random random(1);
  TableSnapshot whole = {table};
  AddSegment(whole,
             {test::RandomRows(random, *table, 777), test::RandomRows(random, *table, 4500)});
  const Batch all = Must(ScanAll(whole, ids));
  for (const SimdLevel level : test::SimdLevels()) {
    const test::ScopedSimdLevel scope(level);
    for (const double share : {0.001, 0.1, 0.95}) {
      TableSnapshot snapshot = whole;
      SkipAtRandom(random, snapshot.parts[0], share);
      const ColumnId filtered = ids[random.Below(ids.size())];
      std::vector<uint32_t> kept;
      std::vector<uint32_t> passing;
      for (uint32_t row = 0; row < all.rows; ++row) {
        if (snapshot.parts[0].skipped != nullptr && snapshot.parts[0].skipped->Contains(row))
          continue;
        kept.push_back(row);
        if (!all.columns[Raw(filtered) - 1].IsNull(row)) passing.push_back(row);
      }
      ASSERT_EQ(test::Difference(Must(ScanAll(snapshot, ids)), all.Gather(kept)), "");
      ASSERT_EQ(Must(ScanAll(snapshot, {})).rows, kept.size());
      const Batch present = Must(ScanAll(snapshot, ids, {ColumnFilter::IsNotNull(filtered)}));
      ASSERT_EQ(test::Difference(present, all.Gather(passing)), "");
    }
  }
}

// Partitions over the second column, of two tablets each, with a gap from 20 to 29.
std::shared_ptr<catalog::Table> PartitionedTable(catalog::PartitionMethod method,
                                                 bool has_default) {
  const auto table = KeyedTable();
  table->distribution_key = {kFirst};
  table->partitioning = {method, kSecond};
  table->partitions.clear();
  for (const uint64_t from : {0, 10, 30, 40}) {
    if (from == 40 && !has_default) break;
    catalog::Partition& partition = table->partitions.emplace_back();
    partition.tablets = {{TabletId{from + 1}}, {TabletId{from + 2}, 20'000}};
    partition.is_default = from == 40;
    if (partition.is_default) break;
    if (method == catalog::PartitionMethod::kRange) {
      partition.from = Value::Bigint(from);
      partition.to = Value::Bigint(from + 10);
      continue;
    }
    for (int i = 0; i < 10; ++i) partition.values.push_back(Value::Bigint(from + i));
  }
  return table;
}

ColumnFilter RandomFilter(Random& random) {
  const auto some = [&] { return Value::Bigint(random.Between(-2, 42)); };
  const auto bound = [&]() -> std::optional<Bound> {
    if (random.Chance(0.2)) return std::nullopt;
    return Bound{random.Chance(0.5) ? some() : Value::Bigint(10 * random.Below(5)),
                 random.Chance(0.5)};
  };
  const ColumnId column = random.Chance(0.7) ? kSecond : kFirst;
  const uint64_t choice = random.Below(8);
  if (choice < 4) return ColumnFilter::Range(column, bound(), bound());
  if (choice < 6) return ColumnFilter::In(column, {some(), some()});
  return choice == 6 ? ColumnFilter::NotIn(column, {some()}) : ColumnFilter::IsNull(column);
}

TEST(Routing, PruningKeepsEveryTabletThatHasARow) {
  Random random(1);
  for (const auto method : {catalog::PartitionMethod::kRange, catalog::PartitionMethod::kList}) {
    for (const bool has_default : {false, true}) {
      TableSnapshot snapshot = {PartitionedTable(method, has_default)};
      Batch rows = {
          {Vector::Allocate(TypeId::kBigint, 2000), Vector::Allocate(TypeId::kBigint, 2000)}, 2000};
      for (Vector& column : rows.columns) {
        for (size_t row = 0; row < rows.rows; ++row) {
          random.Chance(0.02) ? column.SetNull(row)
                              : column.Set(row, Value::Bigint(random.Between(-2, 42)));
        }
      }
      size_t unplaced = 0;
      TableWriter writer(
          snapshot.table, 0, [&](const NewPart& part) { AddPart(snapshot, part); },
          {.on_unplaced = [&](const Batch& some, uint64_t) { unplaced += some.rows; }});
      Must(writer.Append(rows));
      writer.Finish();
      ASSERT_EQ(Must(ScanAll(snapshot, {})).rows + unplaced, rows.rows);
      ASSERT_EQ(unplaced == 0, has_default);

      // A table that says nothing of where its rows lie is scanned whole.
      const TableSnapshot unpruned = {KeyedTable(), snapshot.parts};
      for (int round = 0; round < 150; ++round) {
        const std::vector<ColumnFilter> filters = {RandomFilter(random), RandomFilter(random)};
        const std::vector<TabletId> selected = SelectTablets(*snapshot.table, filters).tablets;
        const Batch found = Must(ScanAll(unpruned, {catalog::kTabletColumn}, filters));
        ASSERT_EQ(Must(ScanAll(snapshot, {}, filters)).rows, found.rows);
        for (const int64_t tablet : IntegersOf(found.columns[0])) {
          ASSERT_EQ(std::ranges::count(selected, static_cast<TabletId>(tablet)), 1);
        }
      }
    }
  }
}

TEST(Routing, PrunesAllThatItCan) {
  const auto table = PartitionedTable(catalog::PartitionMethod::kRange, true);
  const auto days = [](int64_t from, int64_t to) {
    return ColumnFilter::Range(kSecond, Bound{Value::Bigint(from)},
                               Bound{Value::Bigint(to), false});
  };
  EXPECT_EQ(SelectTablets(*table, std::array{days(5, 20)}).partitions, 2);
  EXPECT_EQ(SelectTablets(*table, std::array{days(15, 21)}).partitions, 2);
  EXPECT_EQ(SelectTablets(*table, std::array{days(20, 30)}).partitions, 1);
  const ColumnFilter one_key = ColumnFilter::In(kFirst, {Value::Bigint(7)});
  EXPECT_EQ(SelectTablets(*table, std::array{one_key}).tablets.size(), 4);
  EXPECT_EQ(SelectTablets(*table, std::array{one_key, days(0, 10)}).tablets.size(), 1);
}

TEST(Routing, ARowWithNoPartitionIsRefused) {
  TableWriter writer(PartitionedTable(catalog::PartitionMethod::kRange, false), 0, [](NewPart) {});
  EXPECT_EQ(test::CodeOf(writer.Append(Stepping(19, 1, 2))), "23514");
}

}  // namespace
}  // namespace colonnade::tablet
