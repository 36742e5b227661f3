#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/load/compress.h"
#include "test/load/loader.h"
#include "test/support/results.h"

namespace colonnade::sql {
namespace {

using test::Must;
using testing::HasSubstr;

std::string Form(const std::vector<std::string>& files) {
  std::string body;
  for (size_t i = 0; i < files.size(); ++i) {
    body += fmt::format(
        "--cut\r\nContent-Disposition: form-data; name=\"f\"; filename=\"{}.csv\"\r\n\r\n{}\r\n", i,
        files[i]);
  }
  return body + "--cut--\r\n";
}

TEST(Upload, EachFileIsReadByItsOwnHeaderAndFormatInPiecesOfAnySize) {
  Loader load("a int, b text", {.boundary = "cut"});
  const std::string form = Form({"a,b\r\n1,--cu\r\n", "B;A\ny;2", "", R"({"b": "z", "a": 3})"});
  for (const size_t piece_bytes : {1, 2, 3, 7, 8, 50, 1000}) {
    load.piece_bytes = piece_bytes;
    EXPECT_EQ(load(form), "1|--cu;2|y;3|z") << piece_bytes;
  }
}

TEST(Upload, AFormThatIsCutAnywhereIsRefused) {
  Loader load("a int", {.boundary = "cut"});
  const std::string form = Form({"a\n1\n", "a\n2\n"});
  for (size_t size = 0; size < form.size() - 2; ++size) {
    ASSERT_THAT(load(form.substr(0, size)), HasSubstr("22P04")) << size;
  }
  EXPECT_THAT(load(Form({})), HasSubstr("has no file"));
  EXPECT_THAT(load(Form({"a\r\n1\r\n--cutlery\r\n2\r\n"})), HasSubstr("boundary inside a file"));
  EXPECT_THAT(load("--cut\r\nContent-Disposition: form-data; name=\"x\"\r\n\r\n1\r\n--cut--"),
              HasSubstr("not a file"));
}

TEST(Upload, TheTableIsInferredFromAllFiles) {
  Loader load("", {.create = true, .boundary = "cut"});
  EXPECT_EQ(load(Form({"n,day,code\n1,03/04/2024,\n", "N,Day,Code\n2.5,25/04/2024,7\n"})),
            "1|2024-04-03|NULL;2.5|2024-04-25|7");
  EXPECT_EQ(load.create_table, "CREATE TABLE t (n double precision, day date, code bigint)");
  EXPECT_EQ(load(Form({R"({"a": 1})", R"({"b": [2], "a": "x"})"})), "1|NULL;x|[2]");
  EXPECT_THAT(load(Form({"a,b\n1,2\n", "b,a\n1,2\n"})), HasSubstr("1.csv: its columns are not"));
  EXPECT_THAT(load(Form({"a\n1\n", R"({"a": 1})"})), HasSubstr("1.csv: its format is not"));
}

TEST(Upload, EmptyFilesHaveNoSayInTheTable) {
  Loader load("", {.create = true, .boundary = "cut"});
  EXPECT_EQ(load(Form({"", "a;b\n1;03/04/2024\n", "\r\n", "a;b\n2;25/04/2024\n", Gzip("")})),
            "1|2024-04-03;2|2024-04-25");
  EXPECT_EQ(load(Form({"[]", "", R"([{"a": 1}])", "[]", ""})), "1");
  EXPECT_THAT(load(Form({"", "[]"})), HasSubstr("no columns"));
}

TEST(Upload, KnowsEverySignatureOfZstdAndBzip2) {
  Loader load("a int");
  EXPECT_EQ(load(std::string("\x5E\x2A\x4D\x18\1\0\0\0x", 9) + Zstd("a\n1\n")), "1");
  EXPECT_THAT(load("BZh11AY&SY"), HasSubstr("bzip2"));
}

TEST(Upload, NoFileIsReadByAnothersSpellingOrOrder) {
  Loader load("", {.create = true, .boundary = "cut"});
  EXPECT_EQ(load(Form({"id,w\n1,1.234\n", "id;w\n3;1,5\n"})), "1|1.234;3|1.5");
  EXPECT_THAT(load(Form({"id,Change $,Change %\n1,2,3\n", "id,Change %,Change $\n1,3,2\n"})),
              HasSubstr("1.csv: its columns are not"));
}

TEST(Upload, WhatMayBeAMisreadIsReported) {
  Loader load("name text, city text");
  EXPECT_THAT(Must(load.Load("Nom,Ville\nAnn,Par")).summary.warnings,
              testing::IsSupersetOf({HasSubstr("first row as data"), HasSubstr("no line end")}));
}

TEST(Upload, RejectedRowsAreKeptWithTheirText) {
  Loader load("a int, b text", {.max_errors = 9, .boundary = "cut"});
  const std::string form = Form({"a,b\n1,x\nno,\"two\nlines\"\n3,y,z\r\n4,w",
                                 "{\"a\": 5}\n{\"a\": \"six\"}\n{\"b\": \"\xff\"}\n"});
  load.options.encoding = TextEncoding::kUtf8;
  std::vector<std::string> rejected;
  const LoadSummary summary = Must(load.Load(form)).summary;
  for (const RejectedRow& row : summary.rejected) {
    rejected.push_back(fmt::format("{} {} {} {}", row.file, row.place, row.column, row.record));
  }
  EXPECT_THAT(rejected, testing::ElementsAre(
                            "0.csv line 3 a no,\"two\nlines\"", "0.csv line 5  3,y,z",
                            "1.csv line 2 a {\"a\": \"six\"}", "1.csv line 3  {\"b\": \"?\"}"));
}

TEST(Upload, OnlySoManyRejectedRowsAreKept) {
  Loader load("a int", {.header = false, .max_errors = 1'000'000});
  std::string file;
  for (size_t row = 0; row < kMaxKeptRejects + 5; ++row) file += "x\n";
  const LoadSummary summary = Must(load.Load(file)).summary;
  EXPECT_EQ(summary.rows_rejected, kMaxKeptRejects + 5);
  EXPECT_EQ(summary.rejected.size(), kMaxKeptRejects);
  EXPECT_EQ(summary.rejected.back().place, fmt::format("line {}", kMaxKeptRejects));
}

}  // namespace
}  // namespace colonnade::sql
