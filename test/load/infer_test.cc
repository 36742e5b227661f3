#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/types/type_name.h"
#include "test/load/loader.h"
#include "test/support/results.h"
#include "test/support/sim/cluster.h"

namespace colonnade::sql {
namespace {

using test::Must;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// The columns as "name type", and then the rows.
std::string Created(std::string_view file, LoadOptions options = {}) {
  options.create = true;
  Loader load("", options);
  const Result<Loader::Loaded> loaded = load.Load(file);
  if (!loaded.ok()) return loaded.error().ToString();
  std::string text;
  for (const catalog::Column& column : load.table.columns) {
    text += fmt::format("{} {}, ", column.name, ShortTypeName(column.type));
  }
  return text + loaded->Text();
}

TEST(Infer, PicksATypeThatLosesNothing) {
  const std::pair<std::string, std::string> cases[] = {
      {"1\n-2\nNA", "int8, 1;-2;NULL"},
      {"1\n2.5\n1.5e3\nNaN", "float8, 1;2.5;1500;NaN"},
      {"0.0e-1", "float8, 0"},
      {"0.30000000000000004", "float8, 0.30000000000000004"},
      {"9007199254740993\n0.5", "numeric, 9007199254740993;0.5"},
      {"9223372036854775808", "numeric, 9223372036854775808"},
      {std::string(39, '7'), "text, " + std::string(39, '7')},
      {"12\n007", "text, 12;007"},
      {"12\n0E8\n1e5", "text, 12;0E8;1e5"},
      {"+4930123", "text, +4930123"},
      {"555 123 456", "text, 555 123 456"},
      {"None\nNA", "text, None;NA"},
      {"1\nNA\nx", "text, 1;NA;x"},
      {"nan\ninf", "text, nan;inf"},
      {"TRUE\nfalse", "bool, t;f"},
      {"true\n1", "text, true;1"},
      {"\"1,234,567\"\n\"1,000\"", "int8, 1234567;1000"},
      {"2024-01-31\n2024/02/01\n3 Mar 2024", "date, 2024-01-31;2024-02-01;2024-03-03"},
      {"2024-01-31\n2024-01-31T10:00", "timestamp, 2024-01-31 00:00:00;2024-01-31 10:00:00"},
      {"2024-01-31T10:00:00+01:00", "timestamptz, 2024-01-31 09:00:00+00"},
      {"2024-01-31 10:00Z\n2024-01-31 10:00", "text, 2024-01-31 10:00Z;2024-01-31 10:00"},
      {"2024-01-31 10:00:00.123456789", "text, 2024-01-31 10:00:00.123456789"},
      {"2024-02-30", "text, 2024-02-30"},
      {"3/4/2024\n13/4/2024", "date, 2024-04-03;2024-04-13"},
      {"13/4/2024\n4/13/2024", "text, 13/4/2024;4/13/2024"},
      {"1.2.10\n1.3.11", "text, 1.2.10;1.3.11"},
      {"May 2024", "text, May 2024"},
      {"10:11:12", "time, 10:11:12"},
      {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "uuid, a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
  };
  for (const auto& [values, expected] : cases) EXPECT_EQ(Created("a\n" + values), "a " + expected);
}

TEST(Infer, AsksWhereTheFileIsAmbiguous) {
  EXPECT_THAT(Created("a\n03/04/2024\n"), StartsWith("22007: line 2"));
  EXPECT_EQ(Created("a\n03/04/2024\n", {.date_order = DateOrder::kMonthFirst}),
            "a date, 2024-03-04");
  EXPECT_THAT(Created("a,b\n\"1,234\",x\n"), StartsWith("22P02: line 2"));
  EXPECT_THAT(Created("a;b\n1.234;x\n"), StartsWith("22P02: line 2"));
  EXPECT_EQ(Created("a,b\n1.234,x\n"), "a float8, b text, 1.234|x");
  EXPECT_EQ(Created("a;b\n1.234;0,5\n"), "a int8, b float8, 1234|0.5");
  EXPECT_EQ(Created("a,b\n\"1,2\",0.5\n"), "a text, b float8, 1,2|0.5");
}

TEST(Infer, WarnsOfAColumnThatIsMostlyNumbers) {
  EXPECT_THAT(Must(Loader("", {.create = true}).Load("a,b\n1,2\n3,4\nTotal,6\n")).summary.warnings,
              testing::ElementsAre(StartsWith("column \"a\": made text")));
}

TEST(Infer, NamesColumnsInSnakeCase) {
  Loader load("", {.create = true});
  EXPECT_EQ(load("Cost Total $,orderID,HTTPStatus,,2019,order,Größe,a b,a_b\n1,2,3,4,5,6,7,8,9\n"),
            "1|2|3|4|5|6|7|8|9");
  EXPECT_EQ(
      load.create_table,
      "CREATE TABLE t (cost_total bigint, order_id bigint, http_status bigint, column_4 bigint, "
      "_2019 bigint, \"order\" bigint, \"größe\" bigint, a_b bigint, a_b_2 bigint)");
}

TEST(Infer, FindsTheHeaderOrItsAbsence) {
  EXPECT_EQ(Created("1,x\n2,y\n"), "column_1 int8, column_2 text, 1|x;2|y");
  EXPECT_EQ(Created("a,b\nx,y\n"), "a text, b text, x|y");
  EXPECT_EQ(Created("a,b\nx,y\n", {.header = false}), "column_1 text, column_2 text, a|b;x|y");
  EXPECT_EQ(Created("a,,c\nx,y,z\n"), "a text, column_2 text, c text, x|y|z");
  EXPECT_EQ(Created("Report;;\n;;\na;b;c;\n1;2,5;x;\n"), "a int8, b float8, c text, 1|2.5|x");
  EXPECT_EQ(Created("sep=|\na|b"), "a text, b text, ");
  EXPECT_THAT(Created(""), StartsWith("22P04"));
  EXPECT_THAT(Created("a,b\n1,2\n3,4\n5\n"), StartsWith("22P04: line 4"));
}

TEST(Infer, ALateValueWidensTheTypeAlsoFromDisk) {
  std::string file = "a,b,c,filler\n";
  while (file.size() < 3'500'000) file += "1,2,01/02/2024," + std::string(2000, 'x') + "\n";
  Loader load("", {.create = true});
  load.memory_limit = size_t{34} << 20;
  load.piece_bytes = 70'001;
  const std::string rows = load(file + "1.5,two,13/02/2024,\n");
  EXPECT_THAT(rows.substr(0, 100), StartsWith("1|2|2024-02-01|xx"));
  EXPECT_THAT(rows.substr(rows.size() - 40), EndsWith("x;1.5|two|2024-02-13|NULL"));
}

TEST(Infer, ReadsJsonKeys) {
  EXPECT_EQ(
      Created(R"([{"userId": 1, "zip": "007", "n": "12", "at": "2024-01-31"},
                        {"userId": 2.5, "tags": ["a"], "ok": true, "n": 3}, {"tags": "b", "user_id": null}])"),
      R"(user_id float8, zip text, n text, at date, tags jsonb, ok bool, user_id_2 text, )"
      R"(1|007|12|2024-01-31|NULL|NULL|NULL;2.5|NULL|3|NULL|["a"]|t|NULL;NULL|NULL|NULL|NULL|"b"|NULL|NULL)");
}

TEST(Infer, ReadsTheSharedData) {
  const std::optional<std::string> zipcodes = SharedFile("data/zipcodes.csv");
  if (!zipcodes) GTEST_SKIP() << "no shared files";
  EXPECT_THAT(Created(*zipcodes).substr(0, 200),
              StartsWith("zip_code text, latitude float8, longitude float8, city text, state text, "
                         "county text, 00501|40.922326|-72.637078|Holtsville|NY|Suffolk;"));
  const std::string strikes = Created(*SharedFile("data/birdstrikes.csv")).substr(0, 600);
  EXPECT_THAT(strikes, HasSubstr("flight_date date,"));
  EXPECT_THAT(
      strikes,
      HasSubstr(
          "cost_total int8, speed_ias_in_knots int8, BARKSDALE AIR FORCE BASE ARPT|T-38A|None|"));
  EXPECT_THAT(Created(*SharedFile("data/airports.csv")), HasSubstr(";0E8|"));
}

TEST(Infer, TheTableIsCreatedWithItsRowsOrNotAtAll) {
  sim::Cluster cluster(1, 1);
  const auto load = [&](std::string file, LoadOptions options) {
    return cluster.world().Await(
        cluster.Send(0, sim::Upload{{"my-data", std::move(options)}, std::move(file)}));
  };
  const std::string query = "SELECT sum(a) FROM \"my-data\"";
  EXPECT_EQ(test::CodeOf(load("a,b\n1,03/04/2024\n", {.create = true})), "22007");
  const node::Response dry = Must(load("a,b\n1,x\n", {.create = true, .dry_run = true})).response;
  EXPECT_EQ(dry.create_table, "CREATE TABLE \"my-data\" (a bigint, b text)");
  EXPECT_EQ(dry.first_rows, R"([{"a": 1, "b": "x"}])");
  EXPECT_THAT(cluster.Query(0, query), StartsWith("ERROR 42P01"));
  Must(load("a,b\n1,x\n", {.create = true}));
  Must(load("b,a\ny,2\n", {.create = true}));
  EXPECT_EQ(cluster.Query(0, query), "3");
}

}  // namespace
}  // namespace colonnade::sql
