#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lz4.h>

#include <functional>
#include <string>

#include "base/random.h"
#include "sql/load/parquet/file_writer.h"
#include "sql/load/parquet/thrift_writer.h"
#include "test/load/compress.h"
#include "test/load/loader.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"

namespace colonnade::sql {
namespace {

using test::Must;
using testing::HasSubstr;
using testing::StartsWith;

std::string TypesFile() { return ReadFile("test/load/files/types.parquet").value(); }

std::string Written(const std::vector<ResultColumn>& columns, const Batch& rows) {
  std::string file(parquet::FileWriter::kMagic);
  parquet::FileWriter writer(columns);
  for (size_t first = 0; first < rows.rows; first += kBatchRows) {
    Must(writer.Append(rows.Slice(first, std::min(kBatchRows, rows.rows - first)), file));
  }
  writer.Finish(file);
  return file;
}

TEST(Parquet, ReadsEveryType) {
  Loader load("", {.create = true});
  const std::string rows = load(TypesFile());
  EXPECT_EQ(
      load.create_table,
      "CREATE TABLE t (tiny integer, u32 bigint, u64 numeric(20,0), small numeric(4,2), "
      "wide numeric(30,3), real_number real, word text, bytes bytea, yes boolean, day date, "
      "clock time without time zone, millis timestamp without time zone, "
      "nanos timestamp without time zone, utc timestamp with time zone, span interval, id uuid, "
      "doc text, list integer[], lists jsonb, struct jsonb, map jsonb)");
  EXPECT_EQ(
      rows,
      R"(1|4000000000|18446744073709551615|-1.25|-12345678901234567890.123|1.5|né|\x00ff|t|)"
      R"(1969-12-31|01:02:03.5|2024-02-29 10:00:00.123|1960-01-01 00:00:00.000001|)"
      R"(2024-01-01 00:00:00+00|1 mon 2 days 00:00:03|f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|)"
      R"({"a": 1}|{1,NULL,3}|[[1], [], null]|{"x": 1, "y": ["a", null]}|{"7": {"z": 0.5}};)"
      R"(NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|infinity|NULL|NULL|NULL|NULL|NULL|NULL|)"
      R"(NULL|{}|NULL|{"x": null, "y": null}|{})");
  EXPECT_EQ(load(Gzip(TypesFile())), rows);
}

TEST(Parquet, ConvertsToTheTablesTypes) {
  const auto load = [](std::string_view columns, uint64_t max_errors = 0) {
    return Loader(columns, {.max_errors = max_errors, .ignore_extra_columns = true})(TypesFile());
  };
  EXPECT_EQ(load("small float8, tiny text, other int DEFAULT 4, list bigint[]"),
            "-1.25|1|4|{1,NULL,3};NULL|NULL|4|{}");
  EXPECT_THAT(load("u32 int"), StartsWith("22003: row 1, column \"u32\""));
  EXPECT_EQ(load("u32 int, day date", 1), "NULL|infinity");
  EXPECT_THAT(load("word int"), StartsWith("22P02: row 1"));
  EXPECT_THAT(load("bytes text"), StartsWith("22021: row 1"));
  EXPECT_THAT(load("tiny int NOT NULL"), StartsWith("23502: row 2"));
  EXPECT_THAT(load("day int"), StartsWith("42804"));
  EXPECT_THAT(Loader("tiny int")(TypesFile()), StartsWith("42703: column \"u32\""));
}

TEST(Parquet, WhatIsWrittenReadsBack) {
  using enum TypeId;
  std::vector<Type> types = test::StorageTypes();
  types.push_back(kBytea);
  Loader load("");
  load.table = *test::MakeTable(types);
  std::vector<ResultColumn> columns;
  for (const catalog::Column& column : load.table.columns)
    columns.push_back({column.name, column.type});
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Batch rows =
        test::RandomRows(random, load.table, seed == 0 ? 20'000 : random.Between(1, 300));
    ASSERT_EQ(test::Difference(Must(load.Load(Written(columns, rows))).rows, rows), "") << seed;
  }
  EXPECT_EQ(load(Written(columns, {})), "");
}

TEST(Parquet, ALargePageCountsAgainstTheMemory) {
  const std::string text(size_t{24} << 20, 'x');
  const std::string file =
      Written({{"a", TypeId::kText}}, {{Vector::Constant(Value::Text(text), 1)}, 1});
  ASSERT_LT(file.size(), text.size() / 10);
  Loader load("a text");
  load.memory_limit = size_t{24} << 20;
  EXPECT_THAT(load(file), StartsWith("53200"));
  load.memory_limit = size_t{64} << 20;
  EXPECT_TRUE(load(file) == text);
}

TEST(Parquet, AFileThatIsKeptOnDiskCountsAsASpill) {
  const std::string file =
      Written({{"a", TypeId::kText}}, {{Vector::Constant(Value::Text("x"), 1)}, 1});
  Loader load("a text");
  load.memory_limit = size_t{24} << 20;  // Too little to keep any of it in memory.
  load.spill_limit = file.size() - 1;
  EXPECT_THAT(load(file), StartsWith("53100"));
  load.spill_limit = file.size();
  EXPECT_EQ(load(file), "x");
}

TEST(Parquet, WritesTheTypesThatItReads) {
  Loader load("", {.create = true});
  const Loader::Loaded original = Must(load.Load(TypesFile()));
  std::vector<ResultColumn> columns;
  for (const catalog::Column& column : load.table.columns)
    columns.push_back({column.name, column.type});
  // Enough rows for two row groups.
  const Batch many = {{Vector::Constant(Value::Integer(7), 140'000)}, 140'000};
  EXPECT_EQ(Must(load.Load(Written({{"n", TypeId::kInteger}}, many))).rows.rows, many.rows);
  EXPECT_EQ(load(Written(columns, original.rows)), original.Text());
  EXPECT_THAT(load.create_table, HasSubstr("utc timestamp with time zone, span text, id uuid"));
}

// A file with one page of a required INT64 field "v", as other programs might write it.
struct ForeignFile {
  std::string Bytes() const;

  std::function<void(parquet::ThriftWriter& element)> annotate = [](parquet::ThriftWriter&) {};
  parquet::Codec codec = parquet::Codec::kNone;
  std::string page = std::string(16, '\0');
  int32_t plain_bytes = 16;
  parquet::Repetition repetition = parquet::Repetition::kRequired;
};

std::string ForeignFile::Bytes() const {
  using parquet::ThriftWriter;
  constexpr int kRows = 2;
  tablet::ByteWriter out;
  out.Bytes("PAR1");
  ThriftWriter(out)
      .Int32(1, 0)
      .Int32(2, plain_bytes)
      .Int32(3, page.size())
      .Struct(5)
      .Int32(1, kRows);
  out.Bytes(page);
  const size_t footer = out.size();
  {
    ThriftWriter file(out);
    file.List(2, ThriftWriter::kStruct, 2);
    ThriftWriter(out).Binary(4, "schema").Int32(5, 1);
    annotate(ThriftWriter(out).Int32(1, 2).Int32(3, Raw(repetition)).Binary(4, "v"));
    file.Int64(3, kRows).List(4, ThriftWriter::kStruct, 1);
    ThriftWriter group(out);
    group.List(1, ThriftWriter::kStruct, 1);
    ThriftWriter(out)

        .Struct(3)
        .Int32(4, Raw(codec))
        .Int64(5, kRows)
        .Int64(9, 4);
    group.Int64(3, kRows);
  }
  out.Fixed<uint32_t>(out.size() - footer);
  out.Bytes("PAR1");
  return std::string(out.Finish().view());
}

TEST(Parquet, ATimestampWithOnlyTheOlderAnnotationIsAnInstant) {
  const ForeignFile file{.annotate = [](auto& element) { element.Int32(6, 9); }};
  EXPECT_THAT(Loader("", {.create = true})(file.Bytes()), StartsWith("1970-01-01 00:00:00+00;"));
}

TEST(Parquet, AFieldOfNullsGoesIntoAnyColumnAndYieldsToAnotherFilesType) {
  const ForeignFile nulls{.annotate = [](auto& element) { element.Struct(10).Struct(11); },
                          .page = std::string("\2\0\0\0\4\0", 6),
                          .plain_bytes = 6,
                          .repetition = parquet::Repetition::kOptional};
  for (const char* column : {"v date", "v boolean", "v int[]"})
    EXPECT_EQ(Loader(column)(nulls.Bytes()), "NULL;NULL") << column;
  const std::string head = "\r\n--cut\r\nContent-Disposition: form-data; filename=f\r\n\r\n";
  Loader load("", {.create = true, .boundary = "cut"});
  EXPECT_EQ(load(head + nulls.Bytes() + head + ForeignFile().Bytes() + head + nulls.Bytes() +
                 "\r\n--cut--"),
            "NULL;NULL;0;0;NULL;NULL");
  EXPECT_EQ(load.create_table, "CREATE TABLE t (v bigint)");
}

TEST(Parquet, ReadsAHadoopBlockOfSeveralChunks) {
  ForeignFile file{.codec = parquet::Codec::kHadoopLz4, .page = std::string("\0\0\0\x10", 4)};
  for (const int64_t value : {7, 8}) {
    char chunk[32];
    const int size = LZ4_compress_default(reinterpret_cast<const char*>(&value), chunk,
                                          sizeof value, sizeof chunk);
    file.page.append(3, '\0').append(1, static_cast<char>(size)).append(chunk, size);
  }
  EXPECT_EQ(Loader("v int")(file.Bytes()), "7;8");
  file.page.pop_back();
  EXPECT_THAT(Loader("v int")(file.Bytes()), StartsWith("22P04"));
}

TEST(Parquet, SaysWhatItDoesNotSupport) {
  Loader load("", {.create = true, .format = "parquet"});
  const ForeignFile new_unit{.annotate = [](auto& element) {
    element.Struct(10).Struct(8).Boolean(1, true).Struct(2).Struct(4);
  }};
  EXPECT_THAT(load(new_unit.Bytes()), HasSubstr("unknown unit"));
  EXPECT_THAT(load("PARE....????PARE"), HasSubstr("encrypted"));
}

// Without checksums a changed value cannot be seen, but nothing may crash.
void ExpectDamageIsHarmless(const std::string& file, int trials) {
  Random random(file.size());
  Loader load("", {.create = true, .format = "parquet"});
  for (int trial = 0; trial < trials; ++trial) {
    if (trial % 10 == 0)
      ASSERT_THAT(load(file.substr(0, random.Below(file.size()))), StartsWith("22P04"));
    std::string damaged = file;
    damaged[random.Below(file.size())] = random.Next();
    ASSERT_THAT(test::CodeOf(load.Load(damaged)), testing::Not(StartsWith("XX")));
  }
}

TEST(Parquet, RefusesOrSafelyReadsDamage) { ExpectDamageIsHarmless(TypesFile(), 500); }

TEST(Parquet, ReadsTheSharedSamples) {
  struct Sample {
    std::string name;
    size_t rows;
    std::string_view beginning;
  };
  const Sample samples[] = {
      {"alltypes_dictionary", 2, R"(0|t|0|0|0|0|0|0|\x30312f30312f3039|\x30|2009-01-01 00:00:00)"},
      {"alltypes_plain", 8, R"(4|t|0|0|0|0|0|0|\x30332f30312f3039|\x30|2009-03-01 00:00:00)"},
      {"alltypes_plain.snappy", 2,
       R"(6|t|0|0|0|0|0|0|\x30342f30312f3039|\x30|2009-04-01 00:00:00)"},
      {"binary", 12, R"(\x00;\x01;\x02;\x03;\x04;\x05)"},
      {"byte_array_decimal", 24, "1.00;2.00;3.00;4.00;5.00;6.00"},
      {"byte_stream_split.zstd", 300, "1.7640524|-1.3065268517353166"},
      {"concatenated_gzip_members", 513, "1;2;3;4;5;6;7;8;9;10;11;12"},
      {"datapage_v1-snappy-compressed-checksum", 5120, "50462976|1734763876;117835012|1802135912"},
      {"datapage_v2.snappy", 5,
       "abc|1|2|t|{1,2,3};abc|2|3|t|NULL;abc|3|4|t|NULL;NULL|4|5|f|{1,2,3}"},
      {"delta_length_byte_array", 1000, "apple_banana_mango0;apple_banana_mango1"},
      {"dict-page-offset-zero", 39, "1552;1552;1552;1552;1552;1552"},
      {"fixed_length_decimal", 24, "1.00;2.00;3.00;4.00;5.00;6.00"},
      {"int32_decimal", 24, "1.00;2.00;3.00;4.00;5.00;6.00"},
      {"list_columns", 3, "{1,2,3}|{abc,efg,hij};{NULL,1}|NULL;{4}|{efg,NULL,hij,xyz}"},
      {"lz4_raw_compressed", 4, R"(1593604800|\x616263|42;1593604800|\x646566|7.7)"},
      {"nan_in_stats", 2, "1;NaN"},
      {"nested_maps.snappy", 6,
       R"({"a": {"1": true, "2": false}}|1|1;{"b": {"1": true}}|1|1;{"c": null}|1|1;{"d": {}})"},
      {"nulls.snappy", 8, R"({"b_c_int": null};)"},
      {"page_v2_empty_compressed", 10, "NULL;NULL;NULL;NULL;NULL;NULL"},
      {"rle_boolean_encoding", 68, "t;f;NULL;t;t;f;f;t;t;t;f;f"},
      {"single_nan", 1, "NULL"},
  };
  for (const auto& [name, rows, beginning] : samples) {
    const std::optional<std::string> file = SharedFile("parquet/" + name + ".parquet");
    if (!file) GTEST_SKIP() << "no shared files";
    const Loader::Loaded loaded = Must(Loader("", {.create = true}).Load(*file));
    EXPECT_EQ(loaded.rows.rows, rows) << name;
    EXPECT_THAT(loaded.Text(), StartsWith(beginning)) << name;
    ExpectDamageIsHarmless(*file, 30);
  }
}

TEST(Parquet, DeltaEncodingsMatchTheirCsv) {
  for (const std::string name : {"parquet/delta_binary_packed", "parquet/delta_byte_array"}) {
    const std::optional<std::string> file = SharedFile(name + ".parquet");
    if (!file) GTEST_SKIP() << "no shared files";
    Loader load("", {.create = true});
    const Batch rows = Must(load.Load(*file)).rows;
    load.options.create = false;
    EXPECT_EQ(test::Difference(rows, Must(load.Load(*SharedFile(name + "_expect.csv"))).rows), "");
  }
}

TEST(Parquet, ChecksPageChecksums) {
  std::optional<std::string> file =
      SharedFile("parquet/datapage_v1-snappy-compressed-checksum.parquet");
  if (!file) GTEST_SKIP() << "no shared files";
  (*file)[100] ^= 1;
  EXPECT_THAT(Loader("a int, b int")(*file), HasSubstr("checksum is wrong"));
}

}  // namespace
}  // namespace colonnade::sql
