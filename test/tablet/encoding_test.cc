#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "tablet/batch_codec.h"
#include "tablet/encoding/bit_packing.h"
#include "tablet/encoding/chunk.h"
#include "tablet/row_batch.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"

namespace colonnade::tablet {
namespace {

using test::Difference;
using test::Must;

size_t RandomSize(Random& random) {
  constexpr size_t kEdges[] = {1, 2, 7, kBlockRows - 1, kBlockRows, kBlockRows + 1};
  return random.Chance(0.4) ? kEdges[random.Below(std::size(kEdges))] : random.Between(1, 5000);
}

Buffer Mutated(Random& random, const Buffer& bytes) {
  Buffer copy = Buffer::Copy(
      bytes.view().substr(0, random.Chance(0.1) ? random.Below(bytes.size()) : bytes.size()));
  for (int changes = random.Between(1, 3); changes > 0 && !copy.empty(); --changes) {
    const size_t reach = random.Chance(0.6) ? std::min<size_t>(copy.size(), 24) : copy.size();
    copy.mutable_data()[random.Below(reach)] = random.Next();
  }
  return copy;
}

template <typename T, typename Make>
EncodedChunk EncodeEach(Type type, size_t rows, Make make) {
  Vector column = Vector::Allocate(type, rows);
  for (size_t row = 0; row < rows; ++row) column.mutable_values<T>()[row] = make(row);
  return EncodeChunk(column, Packing::kTight);
}

TEST(BitPacking, RoundTripsEveryWidthAtEveryLevel) {
  Random random(1);
  for (const SimdLevel level : test::SimdLevels()) {
    const test::ScopedSimdLevel scope(level);
    for (unsigned width = 0; width <= 64; ++width) {
      if (!IsPackingWidth(width)) continue;
      std::vector<uint64_t> values(random.Between(1, 100));
      for (uint64_t& value : values) value = width == 0 ? 0 : random.Next() >> (64 - width);
      Buffer packed = Buffer::Allocate(PackedBytes(values.size(), width));
      PackBits(values.data(), values.size(), width, packed.mutable_data());
      BlockArray<uint32_t> narrow;
      if (width <= 32) UnpackBits(packed.data(), values.size(), width, narrow.values);
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(UnpackOne(packed.data(), i, width), values[i]) << width;
        if (width <= 32) ASSERT_EQ(narrow[i], values[i]) << width;
      }
    }
  }
}

TEST(PackedInts, AreLaidOutAsTheFormatsPageShows) {
  const int32_t values[] = {1000, 1060, 1180, 1120};
  ByteWriter out;
  PackInts(values, std::size(values), Packing::kTight, out);
  EXPECT_EQ(out.Finish().view(), std::string_view("\xD0\x0F\x03\x3C\x00\x02\xB4", 7));
}

TEST(Chunk, RoundTripsAlikeAtEveryLevel) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    for (const Type type : test::StorageTypes()) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", type " << Raw(type.id));
      const Vector column = test::RandomColumn(random, type, RandomSize(random));
      const Packing packing = seed % 4 == 0 ? Packing::kWholeBytes : Packing::kTight;
      const Buffer bytes = EncodeChunk(column, packing).bytes;

      const size_t block = random.Below(CountBlocks(column.size()));
      const size_t rows = RowsInBlock(column.size(), block);
      const double share = random.Chance(0.5) ? 0.02 : 0.7;
      std::vector<uint32_t> chosen = {0};
      for (uint32_t row = 1; row < rows; ++row) {
        if (random.Chance(share)) chosen.push_back(row);
      }
      for (const SimdLevel level : test::SimdLevels()) {
        const test::ScopedSimdLevel scope(level);
        ASSERT_TRUE(EncodeChunk(column, packing).bytes.view() == bytes.view());
        const auto chunk = Must(Chunk::Parse(type, column.size(), bytes));
        ASSERT_EQ(Difference(chunk->ReadAll(), column), "");
        ASSERT_EQ(Difference(chunk->Read(block, {chosen.size(), chosen.data()}),
                             column.Slice(block * kBlockRows, rows).Gather(chosen)),
                  "");
      }
    }
  }
}

TEST(Chunk, GivesAnOddFloatEachTimeThatItsRowIsSelected) {
  constexpr size_t kRows = 1000;
  const auto make = [](size_t row) { return row == 7 ? 1e300 : 0.25 * static_cast<double>(row); };
  const Buffer bytes = EncodeEach<double>(TypeId::kDouble, kRows, make).bytes;
  const auto chunk = Must(Chunk::Parse(TypeId::kDouble, kRows, bytes));
  ASSERT_EQ(chunk->encoding(), Encoding::kScaledFloats);
  const uint32_t rows[] = {6, 7, 7, 8};
  const Vector values = chunk->Read(0, {std::size(rows), rows});
  for (size_t i = 0; i < std::size(rows); ++i) EXPECT_EQ(values.values<double>()[i], make(rows[i]));
}

TEST(Chunk, TakesAboutTheBitsThatThePatternNeeds) {
  constexpr size_t kRows = 16 * kBlockRows;
  Random random(2);
  const auto bits = [](const EncodedChunk& chunk) { return 8.0 * chunk.bytes.size() / kRows; };
  const auto bigints = [&](auto make) {
    return bits(EncodeEach<int64_t>(TypeId::kBigint, kRows, make));
  };
  const auto doubles = [&](auto make) {
    return bits(EncodeEach<double>(TypeId::kDouble, kRows, make));
  };
  EXPECT_LT(bigints([](size_t) { return 42; }), 0.02);
  EXPECT_LT(bigints([](size_t row) { return 1'000'000 + row; }), 0.06);
  EXPECT_LT(bigints([](size_t row) { return row / 100 * 60'000'000; }), 0.2);
  EXPECT_LT(bigints([&](size_t) { return 7 + random.Below(16) * 86'400; }), 4.1);
  EXPECT_LT(bigints([&](size_t) { return Random(random.Below(16)).Next(); }), 4.2);
  EXPECT_LT(doubles([&](size_t) { return random.Below(10'000) / 100.0; }), 14.1);
  EXPECT_LT(doubles([&](size_t row) { return row % 500 == 0 ? NAN : random.Below(1000) / 10.0; }),
            10.4);
  EXPECT_LT(
      bits(EncodeEach<StringRef>(
          TypeId::kText, kRows,
          [&](size_t) { return StringRef(random.Chance(0.5) ? "a rather long answer" : "no"); })),
      1.1);
}

TEST(Chunk, SpendsBitsOnlyOnTheRareValuesAboveTheLeast) {
  Random random(3);
  for (const size_t rows : {size_t{300}, kBlockRows, 8 * kBlockRows + 1}) {
    Vector column = Vector::Allocate(TypeId::kBigint, rows);
    for (size_t row = 0; row < rows; ++row) {
      const bool is_rare = row == 0 || row == rows - 1 || random.Chance(0.04);
      column.mutable_values<int64_t>()[row] = is_rare ? random.Between(1, 1 << 20) * 3 : -3;
    }
    const Buffer bytes = EncodeChunk(column, Packing::kTight).bytes;
    EXPECT_LT(bytes.size() * 8, rows * 2 + 250);
    EXPECT_EQ(Difference(Must(Chunk::Parse(column.type(), rows, bytes))->ReadAll(), column), "");
  }
}

TEST(Chunk, RefusesOrSafelyReadsAnyBytes) {
  size_t refused = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    for (const Type type : test::StorageTypes()) {
      const Vector column =
          test::RandomColumn(random, type, random.Between(1, seed % 5 == 0 ? 2500 : 200));
      const Buffer bytes = EncodeChunk(column, Packing::kTight).bytes;
      for (int trial = 0; trial < 20; ++trial) {
        const auto chunk = Chunk::Parse(type, column.size(), Mutated(random, bytes));
        refused += !chunk.ok();
        if (!chunk.ok()) continue;
        const Batch read = {{(*chunk)->ReadAll()}, column.size()};
        ASSERT_EQ(Difference(Must(DecodeBatch(EncodeBatch(read).view())), read), "");
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(BatchCodec, RoundTripsEveryTypeAndShape) {
  const auto table = test::MakeTable(test::StorageTypes());
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Batch batch = test::RandomRows(random, *table, seed < 3 ? seed : random.Between(1, 300));
    for (Vector& column : batch.columns) {
      if (batch.rows == 0 || random.Chance(0.5)) continue;
      Buffer rows = Buffer::Allocate(batch.rows * sizeof(uint32_t));
      std::generate_n(rows.mutable_as<uint32_t>(), batch.rows,
                      [&] { return random.Below(batch.rows); });
      column = random.Chance(0.5) ? column.Select(rows, batch.rows) : column.Repeat(0, batch.rows);
    }
    ASSERT_EQ(Difference(Must(DecodeBatch(EncodeBatch(batch).view())), batch), "") << seed;
  }
  EXPECT_EQ(Must(DecodeBatch(EncodeBatch({.rows = 5}).view())).rows, 5);
}

TEST(BatchCodec, KeepsOneRowSmall) {
  const RowBatch row = {
      {ColumnId{1}, ColumnId{7}},
      {{Vector::Constant(Value::Bigint(9), 1), Vector::Constant(Value::Text("hello"), 1)}, 1}};
  const Buffer bytes = EncodeRowBatch(row);
  EXPECT_EQ(bytes.size(), 24);
  const RowBatch read = Must(DecodeRowBatch(bytes.view()));
  EXPECT_EQ(read.column_ids, row.column_ids);
  EXPECT_EQ(Difference(read.batch, row.batch), "");
}

TEST(BatchCodec, RefusesOrSafelyReadsAnyBytes) {
  Random random(3);
  const auto table = test::MakeTable(test::StorageTypes());
  RowBatch rows = {.batch = test::RandomRows(random, *table, 4)};
  rows.column_ids.resize(table->columns.size());
  const Buffer bytes = EncodeRowBatch(rows);
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_EQ(test::CodeOf(DecodeRowBatch(bytes.view().substr(0, size))), "XX001");
  }
  for (int trial = 0; trial < 3000; ++trial) {
    const Result<RowBatch> read = DecodeRowBatch(Mutated(random, bytes).view());
    if (read.ok()) ASSERT_TRUE(DecodeRowBatch(EncodeRowBatch(*read).view()).ok());
  }
}

}  // namespace
}  // namespace colonnade::tablet
