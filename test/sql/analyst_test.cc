// An analyst's queries over real data, with PostgreSQL's answers in the encoding of the HTTP API.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/types/composite.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "test/sql/scattered_tables.h"
#include "test/support/files.h"
#include "test/support/memory_database.h"
#include "test/support/node_session.h"
#include "test/support/results.h"

namespace colonnade::test {
namespace {

namespace dom = simdjson::dom;

const std::filesystem::path kShared = "../shared";

bool Matches(const Value& value, dom::element expected) {
  const Type type = value.type();
  if (value.is_null() || expected.is_null()) return value.is_null() && expected.is_null();
  if (type.array) {
    const ArrayView elements(value.bytes());
    size_t i = 0;
    for (const dom::element one : dom::array(expected)) {
      if (i == elements.size() || !Matches(ValueOf(type.element(), elements[i++]), one))
        return false;
    }
    return i == elements.size();
  }
  if (expected.is_array() && !type.is(TypeId::kJsonb) && !type.is(TypeId::kJson)) return false;
  const std::string text = ToText(value);
  if (type.is(TypeId::kBoolean)) return value == Value::Boolean(bool(expected));
  if (expected.is_string()) return text == std::string_view(expected);
  if (IsFloat(type)) return std::stod(text) == double(expected);
  dom::parser parser;
  return simdjson::minify(parser.parse(text).value()) == simdjson::minify(expected);
}

void Compare(const QueryAnswer& answer, dom::element query) {
  std::vector<std::string> actual;
  std::vector<std::string> expected;
  // The file names an array by its elements' type; Matches tells the two apart.
  for (const sql::ResultColumn& column : answer.columns)
    actual.push_back(column.name + " " + TypeName(column.type.element()));
  for (const dom::element column : dom::array(query["columns"])) {
    expected.push_back(
        fmt::format("{} {}", std::string_view(column["name"]), std::string_view(column["type"])));
  }
  ASSERT_EQ(actual, expected);
  ASSERT_EQ(answer.rows.size(), dom::array(query["rows"]).size());
  auto row = answer.rows.begin();
  for (const dom::element values : dom::array(query["rows"])) {
    for (size_t i = 0; i < row->size(); ++i) {
      ASSERT_TRUE(Matches((*row)[i], values.at(i)))
          << actual[i] << " is " << ToText((*row)[i]) << " in " << simdjson::minify(values);
    }
    ++row;
  }
}

std::map<std::string, std::string> ReadTables() {
  std::map<std::string, std::string> files;
  for (const std::string table : {"airports", "birdstrikes", "seattle_weather", "zipcodes"}) {
    std::string file = table + ".csv";
    std::ranges::replace(file, '_', '-');
    files[table] = ReadFile(kShared / "data" / file);
  }
  return files;
}

void AskAll(auto& database) {
  dom::parser parser;
  const std::vector<Paragraph> queries = ReadParagraphs(kShared / "analyst/queries.jsonl");
  for (const std::string& line : queries.at(0).lines) {
    const dom::element query = parser.parse(line);
    SCOPED_TRACE(std::string_view(query["name"]));
    const Result<QueryAnswer> answer = database.Run(std::string_view(query["sql"]));
    if (answer.ok()) {
      Compare(*answer, query);
    } else {
      ADD_FAILURE() << answer.error().ToString();
    }
  }
}

TEST(Analyst, GetsPostgresqlsAnswers) {
  if (!exists(kShared / "analyst")) GTEST_SKIP() << kShared << " is absent";
  MemoryDatabase database;
  Must(database.Run(ReadFile(kShared / "analyst/schema.sql")));
  for (const auto& [table, file] : ReadTables()) Must(database.Load(table, file));
  AskAll(database);
}

TEST(Analyst, GetsThemFromFiveNodesWithOneReplica) {
  if (!exists(kShared / "analyst")) GTEST_SKIP() << kShared << " is absent";
  sim::Cluster cluster(5);
  NodeSession session(cluster, 0);
  Must(session.Run(WithScatteredTables(ReadFile(kShared / "analyst/schema.sql"))));
  for (const auto& [table, file] : ReadTables()) Must(cluster.Load(0, table, file));
  Must(session.Run("SET distribution = always"));
  AskAll(session);
}

}  // namespace
}  // namespace colonnade::test
