#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "test/load/compress.h"
#include "test/load/loader.h"
#include "test/support/results.h"

// CSV as people and spreadsheets save it.
namespace colonnade::sql {
namespace {

using namespace std::string_literals;
using test::Must;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += {static_cast<char>(big_endian ? unit >> 8 : unit),
              static_cast<char>(big_endian ? unit : unit >> 8)};
  }
  return bytes;
}

TEST(SavedCsv, EachFormGivesTheSameTableAndIsReported) {
  Loader load("id int, name text, price numeric(8,2)");
  const std::string expected = "1|José, Jr.|1234.50;2|€|-0.25";
  EXPECT_THAT(Must(load.Load("id,name,price\n1,a,1.5\n")).summary.warnings, IsEmpty());
  const std::pair<std::string, std::string> forms[] = {
      {"id;name;price\n1;José, Jr.;1234.5\n2;€;-0.25\n", "\";\""},
      {"1\tJosé, Jr.\t1234.5\n2\t€\t-0.25\n", "tab"},
      {"1|José, Jr.|1234.5|\n2|€|-0.25|\n", "\"|\""},
      {"sep=!\r\nid!name!price\r\n1!José, Jr.!1.234,50\r\n2!€!-0,25\r\n", "decimal commas"},
      {"id, name, price\n1, \"José, Jr.\", 1234.5\n2, €, -0.25\n", "spaces"},
      {"id, name, price\n1,\"José, Jr.\", 1234.5\n2, €, -0.25\n", "spaces"},
      {"Prices,,\nMade by,me\n\nid,name,price\n1,\"José, Jr.\",1234.5\n2,€,-0.25\n", "line 4"},
      {"id,name,price,\n1,\"José, Jr.\",1234.5,\n\n  \n2,€,-0.25,\n,,,\n", "3 empty rows"},
      {"1.0,\"José, Jr.\",\"1,234.5\"\n2,€,(0.25)\n", "thousands"},
      {"1;José, Jr.;1\u00A0234,5\n2;€;0,25-\n", "decimal commas"},
      {"1,\"Jos\xE9, Jr.\",1234.5\n2,\x80,-0.25\n", "Windows-1252"},
      {Utf16(u"\uFEFF1,\"José, Jr.\",1234.5\r\n2,€,-0.25", false), "UTF-16"},
      {Utf16(u"1,\"José, Jr.\",1234.5\n2,€,\u22120.25\n", true), "UTF-16"},
  };
  for (const auto& [file, report] : forms) {
    ASSERT_EQ(load(file), expected) << file;
    EXPECT_THAT(Must(load.Load(file)).summary.warnings, testing::Contains(HasSubstr(report)))
        << file;
  }
}

TEST(SavedCsv, TheCommaWinsUnlessTheTypesRuleItOut) {
  for (const std::string other : {";", "|", "\t"}) {
    const std::string file = "red" + other + "blue,Ann\ngreen" + other + "red,Bob\n";
    const std::string expected = "red" + other + "blue|Ann;green" + other + "red|Bob";
    EXPECT_EQ(Loader("tags text, name text")(file), expected);
    EXPECT_EQ(Loader("", {.create = true, .header = false})(file), expected);
  }
  EXPECT_EQ(Loader("a int, b text")("1;x,y\n"), "1|x,y");
  EXPECT_EQ(Loader("a text, b int")("x;1,5\n"), "x;1|5");
  EXPECT_EQ(Loader("", {.create = true})("1,5;2,5\n"), "1.5|2.5");
  EXPECT_THAT(Loader("a text, b float8")("x;1,5\n"), StartsWith("22P04: both"));
}

TEST(SavedCsv, NoGuessChangesWhatIsWellFormed) {
  EXPECT_EQ(Loader("a text, b text")("x, y\nz, w\n"), "x| y;z| w");
  EXPECT_EQ(Loader("k text, v text, w text")("p,,\nk,v,\n"), "p|NULL|NULL;k|v|NULL");
  const std::string mixed = "5,1.234\n6,\"12,5\"\n";
  EXPECT_THAT(Loader("k int, n numeric")(mixed), StartsWith("22P02: line 1"));
  EXPECT_THAT(Loader("", {.create = true})(mixed), StartsWith("22P02: line 1"));
  EXPECT_EQ(Loader("k int, n numeric", {.decimal_mark = ','})(mixed), "5|1234;6|12.5");
}

TEST(SavedCsv, NumbersThatCouldMeanTwoThingsAreRefused) {
  Loader load("a float8, b int");
  EXPECT_EQ(load("1.234,\"5,678\"\n"), "1.234|5678");
  EXPECT_EQ(load("1,234;5.678\n2,5;1\n"), "1.234|5678;2.5|1");
  EXPECT_EQ(load("\"1,234\",1\n2.5,1\n"), "1234|1;2.5|1");
  EXPECT_EQ(load("\"12,34,567.5\",1\n"), "1234567.5|1");
  for (const char* file : {"1.234;1\n", "1,234;1\n", "\"1,234\",1\n"}) {
    EXPECT_EQ(load.Load(file).error().hint(), "Add decimal=point or decimal=comma.") << file;
  }
  for (const char* file :
       {"1,1.000\n", "1.5;1\n1,5;1\n", "1,5;1\n1.5;1\n", "1 2;1\n", "1.2.3;1\n"}) {
    EXPECT_THAT(load(file), StartsWith("22P02")) << file;
  }
  load.options.decimal_mark = ',';
  EXPECT_EQ(load("1.234;1\n1,234;1\n"), "1234|1;1.234|1");
}

TEST(SavedCsv, DatesFollowTheEvidenceOrAreRefused) {
  Loader load("d date, t timestamp");
  EXPECT_EQ(load("03/04/2024,1/2/2024 10:30\n13/04/2024,\n"),
            "2024-04-03|2024-02-01 10:30:00;2024-04-13|NULL");
  EXPECT_EQ(load("03/04/24,4/13/2024 1:30 PM\n"), "2024-03-04|2024-04-13 13:30:00");
  EXPECT_EQ(load("03.04.2024,2024/01/31\n31 Jan 2024,\n"),
            "2024-04-03|2024-01-31 00:00:00;2024-01-31|NULL");
  EXPECT_THAT(load.Load("03/04/2024,\n").error().hint(), HasSubstr("date_order=dmy"));
  EXPECT_THAT(load("13-04-12,\n"), StartsWith("22007"));
  EXPECT_THAT(load("13/04/2024,\n04/13/2024,\n"), StartsWith("22008: line 2"));

  std::string late;
  for (int i = 0; i < 500; ++i) late += "01/02/2024,\n";
  EXPECT_THAT(load(late + "01/13/2024,\n"), StartsWith("2024-01-02|"));
  load.options.date_order = DateOrder::kDayFirst;
  EXPECT_EQ(load("03/04/2024,\n"), "2024-04-03|NULL");
}

TEST(SavedCsv, NullMarkers) {
  const std::string marked = "1,x\nNA,NA\n\"\",None\n\\N,x\n";
  EXPECT_EQ(Loader("", {.create = true})(marked), "1|x;NULL|NA;NULL|None;NULL|x");
  EXPECT_THAT(Loader("a int, b text").Load(marked).error().hint(),
              HasSubstr("null=NA or null.a=NA"));
  Loader load("a int, b text", {.null = "\\N"});
  EXPECT_EQ(load("\\N,\\N\n1,\"\\N\"\n,x\n2,\n"), "NULL|NULL;1|\\N;NULL|x;2|");
  EXPECT_THAT(load("NA,x\n"), StartsWith("22P02"));
  load.options.null_by_column = {{"a", "-999"}};
  EXPECT_EQ(load("-999,-999\n"), "NULL|-999");
  load.options.null_by_column = {{"c", "?"}};
  EXPECT_THAT(load("1,x\n"), StartsWith("42703"));
}

TEST(SavedCsv, OptionsOverrideGuesses) {
  const char* columns = "a text, b text";
  EXPECT_EQ(Loader(columns, {.keep_empty_rows = true})("x,y\n,\n\n"), "x|y;NULL|NULL;NULL|NULL");
  EXPECT_EQ(Loader(columns, {.trim = false})("a, b\nx, y\n"), "x| y");
  EXPECT_EQ(Loader(columns, {.trim = true})("x , \"y\"\n"), "x|y");
  EXPECT_EQ(Loader(columns, {.quoting = false})("\"x\" y,\"z\n"), "\"x\" y|\"z");
  EXPECT_EQ(Loader(columns, {.skip_lines = 2})("p,q\n\"\nx,y\n"), "x|y");
  EXPECT_EQ(Loader(columns, {.delimiter = ';'})("x,y;z\n"), "x,y|z");
  EXPECT_EQ(Loader(columns, {.encoding = TextEncoding::kWindows1252})("\xFE,é\n"), "þ|Ã©");
  EXPECT_THAT(Loader(columns, {.encoding = TextEncoding::kUtf8})("caf\xE9,x\n"),
              StartsWith("22021"));
  EXPECT_THAT(Loader(columns, {.format = "xml"})("x,y\n"), StartsWith("22023"));
}

TEST(SavedCsv, OtherEncodingsAreNotMistakenForWindows1252) {
  Loader load("a text, b text");
  EXPECT_THAT(load("x,\xCC\xEE\xF1\xEA\xE2\xE0\n"), StartsWith("22021"));  // Cyrillic.
  EXPECT_THAT(load("é,caf\xE9\n"), StartsWith("22021"));
  EXPECT_EQ(load(Utf16(u"\uFEFFx,\U0001F600\n", true)), "x|\U0001F600");
  EXPECT_THAT(load(Utf16(u"\uFEFFx,\xD83Dy\n", true)), StartsWith("22021: line 1"));
  EXPECT_THAT(load(Utf16(u"\uFEFFx,y\n", true) + "z"), StartsWith("22021"));
}

TEST(SavedCsv, CompressedFilesMustBeWhole) {
  Loader load("a int, b text");
  load.piece_bytes = 7;
  for (const auto compress : {Gzip, Zstd}) {
    const std::string file = compress("a,b\n1,x\n2,");
    EXPECT_EQ(load(file + compress("y\n")), "1|x;2|y");
    for (size_t size = 4; size < file.size(); ++size) {
      ASSERT_THAT(load(file.substr(0, size)), StartsWith("22P04")) << size;
    }
    EXPECT_THAT(load(file + "rubbish"), StartsWith("22P04"));
    EXPECT_EQ(Must(load.Load(compress("1," + std::string(3 << 20, 'x')))).Text().size(),
              (3 << 20) + 2);
  }
  EXPECT_THAT(load("\xFD"
                   "7zXZ\0\0"s),
              StartsWith("0A000"));
}

}  // namespace
}  // namespace colonnade::sql
