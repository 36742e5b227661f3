#include "base/types/json.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "test/load/loader.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"

namespace colonnade::sql {
namespace {

using test::Must;
using testing::StartsWith;

TEST(Json, ReadsLinesArraysAndSequencesInAnyPieces) {
  Loader load("id int, full_name text");
  for (const char* file : {
           "{\"id\":1,\"fullName\":\"a}\\\"\\u00e9\"}\r\n\r\n{\"full_name\":null,\"id\":\"2\"}",
           " [ {\"id\": 1, \"Full Name\": \"a}\\\"é\"},\n{\"id\": 2} ]\n",
           "{\n \"id\": 1,\n \"full_name\": \"a}\\\"é\"\n}\n{\n \"id\": 2\n}\n",
           "{\"id\":1,\"full_name\":\"a}\\\"é\"}{\"id\":2}\n",
       }) {
    for (load.piece_bytes = 1; load.piece_bytes < 100; load.piece_bytes *= 3) {
      EXPECT_EQ(load(file), "1|a}\"é;2|NULL") << file;
    }
  }
  EXPECT_EQ(load("[ ]"), "");
  for (const char* file : {"{}\n{\"id\":2}\n", "[{}, {\"id\":2}]"})
    EXPECT_EQ(load(file), "NULL|NULL;2|NULL") << file;
}

TEST(Json, OnlyAnAbsentKeyGetsTheDefault) {
  EXPECT_EQ(Loader("a int DEFAULT 7, b int")("{\"b\":1}\n{\"a\":null}\n{\"a\":2}\n{}\n"),
            "7|1;NULL|NULL;2|NULL;7|NULL");
}

TEST(Json, KeepsNestedValuesAndEveryDigit) {
  EXPECT_EQ(
      Loader("j jsonb, s jsonb, t text, a text[], n numeric")(
          R"({"j": {"b": [1, {}], "a": 2}, "s": "x", "t": [1, 2] , "a": ["p,q", null], "n": 12345678901234567890.5})"),
      R"({"a": 2, "b": [1, {}]}|"x"|[1, 2]|{"p,q",NULL}|12345678901234567890.5)");
}

TEST(Json, RefusesWhatIsMalformed) {
  Loader load("a text", {.format = "json"});
  for (const std::string bad :
       {R"({"a": 01})", R"({"a": tru})", R"({"a": [1,]})", R"({"a": 1,})", R"({"a" 1})",
        R"({"a": "x)", R"({"a": "\q"})", R"({"a": "\u0000"})", R"({"a": 1} x)", R"({"a": 1}})",
        R"({"a": 1}{"a": 2})", R"({"a": 1 2})", R"({"a": "x" "y"})", R"({"a":})", "[1]", "7"}) {
    EXPECT_THAT(load("{\"a\":1}\n" + bad + "\n"), StartsWith("22P04: line 2")) << bad;
  }
  EXPECT_THAT(load("{\"a\":1}\n{\"b\":1}"), StartsWith("42703: line 2"));
  EXPECT_THAT(load("{\"a\":1,\"A\":2}"), StartsWith("42701: line 1"));
  const std::string array = R"([{"a": 1}, {"a": {"b": 2}}])";
  for (size_t size = 1; size < array.size(); ++size) {
    EXPECT_THAT(load(array.substr(0, size)), StartsWith("22P04")) << size;
  }
  for (const char* bad : {"[{},]", "[{} {}]", "[,{}]", "[{}, 1]", "[{}] x", "[{}], {}"}) {
    EXPECT_THAT(load(bad), StartsWith("22P04")) << bad;
  }
  load.options.max_errors = 1;
  EXPECT_EQ(load("{\"a\":1}\n{\"a\":\n{\"a\":3}\n"), "1;3");
}

TEST(Json, RoundTripsEveryType) {
  Loader load("");
  load.table = *test::MakeTable(test::StorageTypes());
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Batch rows = test::RandomRows(random, load.table, seed < 2 ? 4000 : 50);
    const bool as_array = seed % 2 == 0;
    std::string file;
    for (size_t row = 0; row < rows.rows; ++row) {
      file += !as_array ? "\n" : row == 0 ? "[" : ",";
      for (size_t i = 0; i < rows.columns.size(); ++i) {
        file += fmt::format("{}\"c{}\":", i == 0 ? '{' : ',', i + 1);
        AppendAsJson(rows.columns[i].type(), DatumAt(rows.columns[i], row), file);
      }
      file += '}';
    }
    ASSERT_EQ(test::Difference(Must(load.Load(as_array ? file + "]" : file)).rows, rows), "")
        << seed;
  }
}

}  // namespace
}  // namespace colonnade::sql
