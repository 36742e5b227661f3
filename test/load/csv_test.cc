#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/types/json.h"
#include "base/types/text_input.h"
#include "base/types/text_output.h"
#include "sql/load/text/block_reader.h"
#include "test/load/loader.h"
#include "test/support/random_columns.h"
#include "test/support/results.h"

namespace colonnade::sql {
namespace {

using namespace std::string_literals;
using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string AsField(std::string_view text, bool quote) {
  if (!quote && !text.empty() && text[0] != '"' &&
      text.find_first_of(",\r\n") == std::string::npos) {
    return std::string(text);
  }
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

TEST(Csv, ReadsRfc4180) {
  Loader load("a int, b text");
  EXPECT_EQ(load("1,x\n2,y\n"), "1|x;2|y");
  EXPECT_EQ(load("1,x\r\n2,y\r3,z"), "1|x;2|y;3|z");
  EXPECT_EQ(load("\xEF\xBB\xBF"
                 "a,b\n1,x"),
            "1|x");
  EXPECT_EQ(load("\"1\",\"x,\"\"y\"\"\r\nz\"\r\n"), "1|x,\"y\"\r\nz");
  EXPECT_EQ(load("1,\n2,\"\"\n,x\n"), "1|NULL;2|;NULL|x");
  EXPECT_EQ(load("1, x \n2,y\n"), "1| x ;2|y");
  EXPECT_EQ(load("1,12\" pizza\n2,5\"\n"), "1|12\" pizza;2|5\"");
  EXPECT_EQ(load(""), "");
  EXPECT_EQ(load("a,b"), "");
}

TEST(Csv, RecognisesAHeaderByItsNames) {
  Loader load("order_id int, cost_total text DEFAULT 'free', note text");
  EXPECT_EQ(load("Note, COST Total $ ,orderId\nn,c,1\n"), "1|c|n");
  EXPECT_EQ(load("order_id\n7\n"), "7|free|NULL");
  EXPECT_THAT(load("order_id,note,other\n1,n,o\n"),
              StartsWith("42703: in the header: column \"other\""));
  EXPECT_THAT(load("note,Note\na,b\n"), StartsWith("42701"));
  EXPECT_THAT(load("x,y,z\n1,c,n\n"), StartsWith("22P02: line 1"));

  load.options.header = true;
  EXPECT_EQ(load("x,y,z\n1,c,n\n"), "1|c|n");
  EXPECT_EQ(load("x,y,note\n1,c,n\n"), "1|c|n");
  EXPECT_THAT(load("x,note,y\n1,n,c\n"), StartsWith("42703"));
  load.options.ignore_extra_columns = true;
  EXPECT_EQ(load("x,note,order_id\nx,n,1\n"), "1|free|n");

  EXPECT_EQ(Loader("a text, b text", {.header = false})("a,b\n"), "a|b");
}

TEST(Csv, SaysWhereAndWhatTheFirstFaultIs) {
  Loader load("a int NOT NULL, b varchar(3)");
  EXPECT_EQ(load("a,b\n1,\"x\ny\"\noops,z\n3,toolong\n"),
            "22P02: line 4, column \"a\": invalid input syntax for type integer: \"oops\"");
  EXPECT_EQ(
      load("1,toolong\noops,z\n"),
      "22001: line 1, column \"b\": value too long for type character varying(3): \"toolong\"");
  EXPECT_THAT(load("1,a\n,b\noops,c\n"), StartsWith("23502: line 2, column \"a\""));
  EXPECT_THAT(load("2147483648,a\n"), StartsWith("22003: line 1"));
  EXPECT_THAT(load("1.5,a\n"), StartsWith("22P02: line 1"));
  EXPECT_THAT(load("1,a\r\n2\r\n"), StartsWith("22P04: line 2: missing data for column \"b\""));
  EXPECT_THAT(load("1,a\n2,b,\n"), StartsWith("22P04: line 2: extra data"));
  EXPECT_THAT(load("1,a\n2,\"b\n3,c\n"), StartsWith("22P04: line 2: unterminated"));
  EXPECT_THAT(load("1,\"a\"b\n"), StartsWith("22P04: line 1, column \"b\": text follows"));
  EXPECT_THAT(load("1,a\n2,\xFF\xFE\n"), StartsWith("22021: line 2, column \"b\""));
  EXPECT_THAT(load("1,\xC3\x28\n"), StartsWith("22021: line 1"));
  EXPECT_THAT(load("1,a\0b\n"s), StartsWith("22021: line 1"));
}

TEST(Csv, TheFirstFaultWinsAcrossBlocksAndStopsTheReading) {
  Loader load("a int, b text");
  const std::string good = Repeated("1,\"" + std::string(1000, 'x') + "\nmore\"\n", 1000);
  const std::string file = good + good + "first,x\n" + good + "second,x\n" + Repeated(good, 12);
  EXPECT_THAT(load(file), StartsWith("22P02: line 4001, "));
  EXPECT_LT(load.bytes_read, file.size());
}

TEST(Csv, RejectsUpToMaxErrors) {
  Loader load("a int NOT NULL, b int", {.max_errors = 5});
  load.table.checks.push_back({"small", "10 / a > 1"});
  const std::string file = "1,1\nx,y\n,3\n4\n9,5\n0,6\n2,7\n";
  const Loader::Loaded loaded = Must(load.Load(file));
  EXPECT_EQ(loaded.Text(), "1|1;2|7");
  EXPECT_EQ(loaded.summary.rows_rejected, 5);
  EXPECT_THAT(loaded.summary.warnings,
              ElementsAre(HasSubstr("line 2, column \"a\""),
                          HasSubstr("line 3, column \"a\": null"), HasSubstr("line 4: missing"),
                          HasSubstr("line 5: new row"), HasSubstr("line 6: division by zero")));
  EXPECT_THAT(load("1,1\n2,\"2\n3,3\n"), StartsWith("22P04: line 2: unterminated"));
  load.options.max_errors = 4;
  EXPECT_THAT(load(file), StartsWith("22P02: more than 4 bad rows, the first at: line 2"));
}

TEST(Csv, StaysWithinItsLimits) {
  Loader load("a text");
  load.memory_limit = 3 << 20;
  EXPECT_EQ(Must(load.Load(Repeated(std::string(999, 'x') + "\n", 12'000))).rows.rows, 12'000);
  EXPECT_THAT(load(std::string(4 << 20, 'x')), StartsWith("53200"));
  load.memory_limit = MemoryAccount::kUnlimited;
  EXPECT_THAT(load("x\n\"" + std::string(2 * load::kMaxRecordBytes, 'x')),
              StartsWith("54000: line 2"));
  EXPECT_LT(load.bytes_read, load::kMaxRecordBytes * 3 / 2);
  load.end_of_upload = Error(sqlstate::kConnectionFailure, "cut short");
  EXPECT_EQ(load("x\ny\n"), "08006: cut short");
}

// Awkward strings put quotes, delimiters and line ends at every place in a word, strip and piece.
TEST(Csv, RoundTripsAnyTextInAnyPieces) {
  const std::vector<SimdLevel> levels = test::SimdLevels();
  for (uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const test::ScopedSimdLevel scope(levels[seed % levels.size()]);
    constexpr std::string_view kParts[] = {"\"", ",", "\n", "\r",         "\r\n",
                                           "é",  " ", "a",  "longer text"};
    const bool is_large = seed < 3;
    Batch rows = {.rows = static_cast<size_t>(is_large ? 5000 : random.Between(1, 900))};
    rows.columns = {Vector::Allocate(TypeId::kText, rows.rows),
                    Vector::Allocate(TypeId::kText, rows.rows)};
    std::string file = "a,b\n";
    for (size_t row = 0; row < rows.rows; ++row) {
      for (size_t i = 0; i < 2; ++i) {
        std::string text(is_large ? random.Below(random.Chance(0.001) ? 100'000 : 250) : 0, 'x');
        for (size_t n = random.Below(6); n > 0; --n)
          text += kParts[random.Below(std::size(kParts))];
        rows.columns[i].SetString(row, text);
        file += AsField(text, random.Chance(0.2)) +
                (i == 0 ? "," : std::string(kParts[random.Between(2, 4)]));
      }
    }
    Loader load("a text, b text");
    load.piece_bytes = random.Between(1, is_large ? 9000 : 100);
    ASSERT_EQ(test::Difference(Must(load.Load(file)).rows, rows), "") << seed;
    ASSERT_THAT(load(file + "x"),
                StartsWith(fmt::format("22P04: line {}:", load::CountLineEnds(file) + 1)));
  }
}

TEST(Csv, RoundTripsEveryType) {
  Loader load("");
  load.table = *test::MakeTable(test::StorageTypes());
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Batch rows = test::RandomRows(random, load.table, 100);
    std::string file;
    for (size_t row = 0; row < rows.rows; ++row) {
      for (const Vector& column : rows.columns) {
        if (!column.IsNull(row)) file += AsField(ToText(column.Get(row)), false);
        file += &column == &rows.columns.back() ? '\n' : ',';
      }
    }
    ASSERT_EQ(test::Difference(Must(load.Load(file)).rows, rows), "") << seed;
  }
}

TEST(Csv, QuickPathsAgreeWithTheGeneralParser) {
  Random random(1);
  for (const char* column :
       {"a smallint", "a bigint", "a numeric(6,2)", "a numeric(30,12)", "a float8", "a real"}) {
    Loader load(column, {.null = "?", .max_errors = UINT64_MAX, .decimal_mark = '.'});
    const Type type = load.table.columns[0].type;
    std::string file;
    std::vector<Value> expected;
    for (int i = 0; i < 3000; ++i) {
      std::string text = random.Chance(0.3) ? "-" : "";
      for (size_t n = random.Between(1, 11); n > 0; --n)
        text += "0123456789001.:/"[random.Below(random.Chance(0.7) ? 10 : 16)];
      const Result<Value> value = ParseValue(text, type);
      if (value.ok()) expected.push_back(*value);
      if (value.ok() || !text.ends_with('0'))
        file += text + "\n";  // 12.0 is allowed as an integer.
    }
    EXPECT_EQ(
        test::Difference(Must(load.Load(file)).rows.columns[0], Vector::FromValues(type, expected)),
        "")
        << column;
  }
}

TEST(Csv, ReadsTheSharedSamples) {
  for (const std::string name :
       {"comma_in_quotes", "empty", "empty_crlf", "escaped_quotes", "json", "newlines",
        "newlines_crlf", "quotes_and_newlines", "simple", "simple_crlf", "utf8"}) {
    const std::optional<std::string> json = SharedFile("csv/" + name + ".json");
    if (!json) GTEST_SKIP() << "no shared files";
    std::string columns;
    std::string expected;
    for (const JsonView::Member& row : JsonView(*json).Members()) {
      columns.clear();
      for (const auto& [key, value] : row.value.Members()) {
        expected += (!columns.empty() ? "|" : expected.empty() ? "" : ";") + value.Unquoted();
        columns += (columns.empty() ? "" : ", ") + key + " text";
      }
    }
    // The files named crlf may have lost their CRs on the way here, so they are put back.
    std::string file;
    for (const char c : SharedFile("csv/" + name + ".csv").value_or("")) {
      if (c == '\n' && name.ends_with("crlf") && !file.ends_with('\r')) file += '\r';
      file += c;
    }
    EXPECT_EQ(Loader(columns)(file), expected) << name;
  }
}

}  // namespace
}  // namespace colonnade::sql
