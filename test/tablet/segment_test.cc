#include "tablet/segment/segment.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/checksum.h"
#include "base/runtime/posix_disk.h"
#include "base/types/composite.h"
#include "base/vector/hash.h"
#include "tablet/segment/bloom_filter.h"
#include "tablet/segment/footer.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"
#include "test/support/scratch_directory.h"
#include "test/tablet/parts.h"

namespace colonnade::tablet {
namespace {

using test::CodeOf;
using test::Must;
using testing::HasSubstr;

class SegmentTest : public testing::Test {
 protected:
  SegmentTest() {
    table_->indexes.push_back({"i", {ColumnId{1}}});
    for (size_t row = 0; row < rows_.rows; ++row) {
      rows_.columns[0].Set(row, Value::Bigint(row * row * 2));
      rows_.columns[1].SetString(row, fmt::format("the same long beginning {}", row));
    }
    bytes_ = BuildSegment(*table_, {rows_.Slice(0, 60), rows_.Slice(60, 40)});
  }

  Buffer Flipped(size_t offset) const {
    Buffer copy = Buffer::Copy(bytes_.view());
    copy.mutable_data()[offset] ^= 1 << offset % 8;
    return copy;
  }
  std::shared_ptr<Segment> Store(const Buffer& bytes, ChunkCache& cache) {
    Must(ReplaceFile(*disk_, "a.seg", bytes.view()));
    return Must(Segment::Open(*disk_, "a.seg", bytes.size(), cache));
  }
  Result<Batch> Scan(std::shared_ptr<Segment> segment, std::vector<ColumnFilter> filters = {}) {
    return ScanAll({table_, {{.segment = segment}}}, ColumnIdsOf(*table_), std::move(filters));
  }

  const std::shared_ptr<catalog::Table> table_ =
      test::MakeTable({{TypeId::kBigint, TypeId::kText}});
  Batch rows_ = {{Vector::Allocate(TypeId::kBigint, 100), Vector::Allocate(TypeId::kText, 100)},
                 100};
  Buffer bytes_;
  test::ScratchDirectory directory_;
  const std::unique_ptr<Disk> disk_ = Must(OpenPosixDisk(directory_.path()));
  ChunkCache cache_{1 << 20};
};

TEST_F(SegmentTest, EveryByteIsUnderAChecksum) {
  EXPECT_EQ(CodeOf(Must(Segment::FromBuffer(bytes_))->Verify()), "ok");
  for (size_t offset = 0; offset < bytes_.size(); ++offset) {
    const auto segment = Segment::FromBuffer(Flipped(offset));
    ASSERT_EQ(segment.ok() ? CodeOf((*segment)->Verify()) : CodeOf(segment), "XX001") << offset;
    ASSERT_EQ(CodeOf(Segment::FromBuffer(bytes_.Slice(0, offset))), "XX001") << offset;
  }
}

TEST_F(SegmentTest, AWrongFooterWithARightChecksumIsHarmless) {
  const size_t checksum_at = bytes_.size() - sizeof(uint32_t);
  const size_t footer_at = Must(Segment::FromBuffer(bytes_))->footer().data_bytes;
  size_t refused = 0;
  for (size_t offset = footer_at; offset < checksum_at; ++offset) {
    Buffer bytes = Flipped(offset);
    const uint32_t checksum = Crc32c(bytes.view().substr(footer_at, checksum_at - footer_at));
    std::memcpy(bytes.mutable_data() + checksum_at, &checksum, sizeof checksum);
    const auto segment = Segment::FromBuffer(bytes);
    refused += !segment.ok() || !(*segment)->Verify().ok();
    if (offset == bytes.size() - 12) EXPECT_EQ(CodeOf(segment), "0A000");  // The format's version.
  }
  EXPECT_GT(refused, 50);
}

TEST(Footer, AColumnListedTwiceIsRefused) {
  Footer footer = {.columns = {{.id = ColumnId{1}, .type = Type(TypeId::kText)},
                               {.id = ColumnId{2}, .type = Type(TypeId::kText)}}};
  EXPECT_TRUE(ParseFooter(SerializeFooter(footer), 0).ok());
  footer.columns.push_back(footer.columns[0]);
  EXPECT_EQ(CodeOf(ParseFooter(SerializeFooter(footer), 0)), "XX001");
}

TEST(Footer, ABoundWithMalformedInsidesIsLeftOut) {
  const auto is_kept = [](Type type, std::string_view bound) {
    Footer footer = {.columns = {{.type = type}}};
    footer.row_groups.push_back({.rows = 1, .chunks = {{.zone = {.min = std::string(bound)}}}});
    footer.row_groups.push_back(footer.row_groups[0]);
    return Must(ParseFooter(SerializeFooter(footer), 0)).row_groups[1].chunks[0].zone.min == bound;
  };
  ArrayBuilder builder;
  builder.Add("one");
  builder.Add(std::nullopt);
  const std::string array = builder.Finish();
  const Type texts = Type(TypeId::kText).WithArray();
  EXPECT_TRUE(is_kept(texts, array));
  EXPECT_TRUE(is_kept(texts, ""));
  EXPECT_FALSE(is_kept(texts, array.substr(1)));
  EXPECT_FALSE(is_kept(texts, "no frame"));
  EXPECT_FALSE(is_kept(Type(TypeId::kBigint).WithArray(), array));
  EXPECT_TRUE(is_kept(TypeId::kJsonb, "[1, 2]"));
  EXPECT_FALSE(is_kept(TypeId::kJsonb, "[1, "));
  EXPECT_TRUE(is_kept(TypeId::kNumeric, BytesOf(Numeric{.coefficient = 15, .scale = 1})));
  EXPECT_FALSE(is_kept(TypeId::kNumeric, BytesOf(Numeric{.coefficient = Int128{1} << 127})));
}

TEST_F(SegmentTest, DamageNamesTheFileAndMarksTheSegment) {
  const auto segment = Store(Flipped(3), cache_);
  EXPECT_FALSE(segment->damaged());
  const Result<Batch> rows = Scan(segment);
  ASSERT_EQ(CodeOf(rows), "XX001");
  EXPECT_THAT(rows.error().message(), HasSubstr("a.seg is damaged: checksum mismatch"));
  EXPECT_TRUE(segment->damaged());
}

TEST_F(SegmentTest, TheCacheServesScansButNotVerify) {
  auto segment = Store(bytes_, cache_);
  EXPECT_EQ(cache_.used_bytes(), 0);
  EXPECT_EQ(test::Difference(Must(Scan(segment)), rows_), "");
  Must(disk_->Remove("a.seg"));
  EXPECT_EQ(test::Difference(Must(Scan(segment)), rows_), "");
  EXPECT_EQ(CodeOf(segment->Verify()), "XX001");
  EXPECT_TRUE(segment->damaged());
  segment.reset();
  EXPECT_EQ(cache_.used_bytes(), 0);
}

TEST_F(SegmentTest, TheCacheStaysWithinItsBound) {
  ChunkCache small(2500);
  const auto segment = Store(bytes_, small);
  for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(test::Difference(Must(Scan(segment)), rows_), "");
  EXPECT_GT(small.used_bytes(), 0);
  EXPECT_LE(small.used_bytes(), 2500);
}

TEST_F(SegmentTest, ABloomFilterSavesReadingTheChunk) {
  const auto segment = Store(Flipped(3), cache_);
  EXPECT_EQ(Must(Scan(segment, {ColumnFilter::In(ColumnId{1}, {Value::Bigint(51)})})).rows, 0);
  EXPECT_EQ(CodeOf(Scan(segment, {ColumnFilter::In(ColumnId{1}, {Value::Bigint(50)})})), "XX001");
}

TEST_F(SegmentTest, DescribesItsColumns) {
  const std::string text = Must(Must(Segment::FromBuffer(bytes_))->Describe());
  EXPECT_THAT(text, HasSubstr("100 rows in 2 row groups"));
  EXPECT_THAT(text,
              testing::ContainsRegex("column 1, bigint: [0-9]+ bytes \\(Bloom filter, packed"));
}

TEST(BloomFilter, HasEveryMemberAndFewOthers) {
  std::vector<uint64_t> hashes(10'000);
  for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = HashInteger(i);
  const Buffer filter = BuildBloomFilter(hashes, hashes.size());
  size_t strangers = 0;
  for (size_t i = 0; i < hashes.size(); ++i) {
    ASSERT_TRUE(MayContain(filter.view(), hashes[i]));
    strangers += MayContain(filter.view(), HashInteger(-1 - i));
  }
  EXPECT_LT(strangers, 200);
}

}  // namespace
}  // namespace colonnade::tablet
