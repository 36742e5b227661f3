#include "tablet/table_writer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/checksum.h"
#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "tablet/merge.h"
#include "tablet/scan/statistics.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"
#include "test/tablet/parts.h"

namespace colonnade::tablet {
namespace {

using catalog::PartKind;
using test::Difference;
using test::Must;

Batch Counting(int64_t first, size_t count) {
  Vector column = Vector::Allocate(TypeId::kBigint, count);
  std::iota(column.mutable_values<int64_t>(), column.mutable_values<int64_t>() + count, first);
  return {{column}, count};
}

std::shared_ptr<catalog::Table> TableOf(Type type, size_t tablets) {
  return test::MakeTable({&type, 1}, tablets);
}

struct Written {
  explicit Written(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet = 0)
      : snapshot{table}, writer(table, first_tablet, [this](NewPart part) {
          const std::lock_guard lock(mutex);
          EXPECT_EQ(part.checksum, Crc32c(part.bytes.view()));
          EXPECT_LE(part.bytes.size(), kMaxPartBytes);
          const uint64_t before = CountRows(snapshot);
          AddPart(snapshot, part);
          EXPECT_EQ(CountRows(snapshot) - before, part.rows);
          parts.push_back(std::move(part));
        }) {}
  Batch Rows() const { return Must(ScanAll(snapshot, ColumnIdsOf(*snapshot.table))); }

  std::mutex mutex;
  TableSnapshot snapshot;
  std::vector<NewPart> parts;
  TableWriter writer;
};

TEST(TableWriter, AFewRowsBecomeABatchAndNoRowsNothing) {
  Written written(TableOf(TypeId::kBigint, 3), 4);
  Must(written.writer.Append(Counting(0, 0)));
  written.writer.Finish();
  EXPECT_TRUE(written.parts.empty());
  Must(written.writer.Append(Counting(0, 2)));
  Must(written.writer.Append(Counting(2, 1)));
  written.writer.Finish();
  ASSERT_EQ(written.parts.size(), 1);
  EXPECT_EQ(written.parts[0].kind, PartKind::kBatch);
  EXPECT_EQ(written.parts[0].tablet, TabletId{102});
  EXPECT_EQ(Difference(written.Rows(), Counting(0, 3)), "");
}

TEST(TableWriter, RestoresTheSourcesOrderAndRotatesTablets) {
  constexpr size_t kRows = 30'000;
  Written written(TableOf(TypeId::kBigint, 2), 1);
  for (uint64_t call = 0; call < 40; ++call) {
    const uint64_t order = call ^ 3;
    Must(written.writer.Append(Counting(order * kRows, kRows), order));
  }
  written.writer.Finish();
  ASSERT_EQ(written.parts.size(), 2);
  EXPECT_EQ(written.parts[0].tablet, TabletId{102});
  EXPECT_EQ(written.parts[1].tablet, TabletId{101});
  const Batch rows = written.Rows();
  ASSERT_EQ(rows.rows, 40 * kRows);
  EXPECT_TRUE(rows.columns[0].value_buffer().view() ==
              Counting(0, rows.rows).columns[0].value_buffer().view());
}

TEST(TableWriter, ThreadsLoseNoRow) {
  constexpr size_t kRows = 5000;
  Written written(TableOf(TypeId::kBigint, 3));
  std::atomic<uint64_t> next = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (uint64_t order = next++; order < 60; order = next++) {
        Must(written.writer.Append(Counting(order * kRows, kRows), order));
      }
    });
  }
  threads.clear();
  written.writer.Finish();
  Vector column = written.Rows().columns[0];
  std::sort(column.mutable_values<int64_t>(), column.mutable_values<int64_t>() + column.size());
  EXPECT_EQ(Difference(column, Counting(0, 60 * kRows).columns[0]), "");
}

TEST(TableWriter, RoutesByTheHashOfTheKey) {
  const auto table = TableOf(TypeId::kBigint, 3);
  table->distribution_key = {ColumnId{1}};
  table->partitions[0].tablets[1].first_slot = 1000;
  const auto& ranges = table->partitions[0].tablets;
  for (const size_t count : {1, 1000, 250'000}) {
    Written written(table);
    Must(written.writer.Append(Counting(0, count)));
    written.writer.Finish();
    EXPECT_EQ(CountRows(written.snapshot), count);
    for (const OpenPart& part : written.snapshot.parts) {
      const Vector keys = Must(ScanAll({table, {part}}, {ColumnId{1}})).columns[0];
      for (size_t row = 0; row < keys.size(); row += 7) {
        const uint32_t slot = HashInteger(keys.values<int64_t>()[row]) >> 48;
        const auto after =
            std::ranges::upper_bound(ranges, slot, {}, &catalog::TabletRange::first_slot);
        ASSERT_EQ(part.tablet, after[-1].tablet);
      }
    }
  }
}

TEST(TableWriter, WideRowsMakeBoundedParts) {
  Written written(TableOf(TypeId::kBytea, 1));
  Random random(1);
  std::string noise(3 << 20, '\0');
  for (size_t i = 0; i < noise.size(); i += 8)
    *reinterpret_cast<uint64_t*>(&noise[i]) = random.Next();
  Vector column = Vector::Allocate(TypeId::kBytea, 20);
  for (size_t row = 0; row < column.size(); ++row) {
    column.mutable_values<StringRef>()[row] = StringRef(std::string_view(noise).substr(row));
  }
  column.mutable_heap();
  Must(written.writer.Append({{column}, column.size()}));
  EXPECT_GE(written.parts.size(), 3);
  written.writer.Finish();
  EXPECT_EQ(Difference(written.Rows().columns[0], column), "");

  const Value huge = Value::OfBytes(TypeId::kBytea, std::string(kMaxRowBytes + 1, 'x'));
  EXPECT_EQ(test::CodeOf(written.writer.Append({{Vector::Constant(huge, 1)}, 1})), "54000");
}

TEST(Merge, KeepsRowsWithTheirVersionsAndIds) {
  for (uint64_t seed = 0; seed < 14; ++seed) {
    Random random(seed);
    const auto table = test::MakeTable(test::StorageTypes());
    std::vector<ColumnId> ids = ColumnIdsOf(*table);
    if (seed < ids.size()) table->sort_key = {ids[seed], ids[(seed + 5) % ids.size()]};
    ids.insert(ids.end(), {catalog::kVersionColumn, catalog::kRowIdColumn});
    TableSnapshot inputs = {table};
    AddSegment(inputs, {test::RandomRows(random, *table, 700)});
    for (int i = 0; i < 5; ++i) AddBatch(inputs, test::RandomRows(random, *table, i * 9 + 1));

    const Batch before = Must(ScanAll(inputs, ids));
    std::vector<uint32_t> order(before.rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
      for (const ColumnId id : table->sort_key) {
        const Vector& key = before.columns[Raw(id) - 1];
        if (const int sign = CompareRows(key, a, key, b)) return sign < 0;
      }
      return false;
    });
    TableSnapshot merged = {table};
    AddPart(merged, Must(MergeParts(*table, inputs.parts)).at(0));
    ASSERT_EQ(Difference(Must(ScanAll(merged, ids)), before.Gather(order)), "") << seed;
  }
}

TEST(Merge, HiddenColumnsTakeAlmostNothing) {
  TableSnapshot inputs = {TableOf(TypeId::kBigint, 1)};
  for (int i = 0; i < 20; ++i) AddBatch(inputs, Counting(i * 5000, 5000));
  const NewPart merged = Must(MergeParts(*inputs.table, inputs.parts)).at(0);
  EXPECT_EQ(merged.rows, 100'000);
  EXPECT_LT(Must(Segment::FromBuffer(merged.bytes))->footer().data_bytes, 2000);
}

}  // namespace
}  // namespace colonnade::tablet
