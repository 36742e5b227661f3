// What a connection learns of a statement without running it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>
#include <string>

#include "base/types/type_name.h"
#include "sql/binder/session_settings.h"
#include "sql/session_statement.h"
#include "sql/statement.h"
#include "test/support/memory_database.h"
#include "test/support/results.h"

namespace colonnade::test {
namespace {

class ClientStatements : public testing::Test {
 protected:
  ClientStatements() {
    Must(db_.Run(R"(CREATE TABLE t (id int PRIMARY KEY, name varchar(9), price numeric(6,2));
                    CREATE TABLE s (id bigint, day date); CREATE VIEW v AS TABLE s)"));
  }

  static std::shared_ptr<const sql::ast::Statement> Parsed(std::string_view sql) {
    return Must(sql::Parse(sql)).at(0);
  }
  static sql::SessionStatement ForSession(std::string_view sql) {
    return Must(sql::AsSessionStatement(Parsed(sql))).value();
  }

  std::string ParametersOf(std::string_view sql, std::vector<Type> given = {}) {
    const auto bound = sql::BindWithoutValues(*Parsed(sql), std::move(given), db_.Binding());
    if (!bound.ok()) return CodeOf(bound);
    std::vector<std::string> names;
    for (const Type type : bound->parameter_types) names.push_back(TypeNameWithModifiers(type));
    return fmt::format("{}", fmt::join(names, ", "));
  }

  // In PostgreSQL's letters: a for INSERT, r for SELECT, w for UPDATE and d for DELETE.
  std::string NeedsOf(std::string_view sql) {
    const auto name = [&](ObjectId id) { return db_.Binding().catalog.objects.at(id).name; };
    std::set<std::string> needs;
    for (const catalog::Need& need : Must(db_.Bind(sql)).needs) {
      std::string text = name(need.object) + ":";
      for (int bit = 0; bit < 4; ++bit) {
        if (need.privileges >> bit & 1) text += "arwd"[bit];
      }
      needs.insert(need.through_view == ObjectId{} ? text : text + "@" + name(need.through_view));
    }
    return fmt::format("{}", fmt::join(needs, " "));
  }

  MemoryDatabase db_;
};

TEST_F(ClientStatements, InfersTheTypesOfParameters) {
  EXPECT_EQ(ParametersOf("INSERT INTO t VALUES ($1, $2, $3)"),
            "integer, character varying, numeric");
  EXPECT_EQ(ParametersOf("SELECT $1 FROM t WHERE name = $2 AND id + $3 = ANY ($4) LIMIT $5"),
            "text, text, integer, integer[], bigint");
  EXPECT_EQ(ParametersOf("UPDATE t SET price = price * $1 WHERE id IN ($2, $3) RETURNING $4::date"),
            "numeric, integer, integer, date");
  EXPECT_EQ(ParametersOf("DELETE FROM s WHERE day IS DISTINCT FROM $1 OR $2"), "date, boolean");
  EXPECT_EQ(ParametersOf("INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET price = $1"),
            "numeric");
  EXPECT_EQ(ParametersOf("SELECT * FROM s FOR VERSION AS OF $1"), "bigint");
  EXPECT_EQ(ParametersOf("SELECT set_config($1, $2, $3)"), "text, text, boolean");
  EXPECT_EQ(ParametersOf("SELECT $1 + $2", {TypeId::kSmallint}), "smallint, smallint");
  EXPECT_EQ(ParametersOf("SELECT $2::int"), "42P18");
  EXPECT_EQ(ParametersOf("SELECT $1::int, upper($1)"), "42883");
  EXPECT_EQ(ParametersOf("SELECT $65536"), "42P02");
}

TEST_F(ClientStatements, ResultColumnsKnowTheirTable) {
  const sql::Statement select = Must(db_.Bind("SELECT price, id + 1 FROM (TABLE t) x"));
  EXPECT_EQ(select.columns[0].table, select.tables_read.at(0));
  EXPECT_EQ(select.columns[0].column_number, 3);
  EXPECT_EQ(select.columns[1].table, ObjectId{});
}

TEST_F(ClientStatements, ListsThePrivilegesThatAreNeeded) {
  EXPECT_EQ(NeedsOf("SELECT FROM t WHERE EXISTS (TABLE v)"), "s:r@v t:r v:r");
  EXPECT_EQ(NeedsOf("UPDATE t SET name = 'x'"), "t:w");
  EXPECT_EQ(NeedsOf("UPDATE t SET name = (SELECT name)"), "t:r t:w");
  EXPECT_EQ(NeedsOf("DELETE FROM t USING s WHERE day IS NULL RETURNING day"), "s:r t:d");
  EXPECT_EQ(NeedsOf("DELETE FROM t WHERE _version = 1"), "t:d t:r");
  EXPECT_EQ(NeedsOf("DELETE FROM t RETURNING t"), "t:d t:r");
  EXPECT_EQ(NeedsOf("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING RETURNING 1"), "t:a");
  EXPECT_EQ(
      NeedsOf("INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET id = (SELECT 1 FROM s)"),
      "s:r t:a t:r t:w");
  EXPECT_EQ(NeedsOf("WITH gone AS (DELETE FROM s) TABLE t"), "s:d t:r");
  EXPECT_EQ(NeedsOf("SELECT FROM v FOR UPDATE"), "s:r@v s:w@v v:r");
  EXPECT_EQ(NeedsOf("EXPLAIN DELETE FROM t"), "t:d");
  EXPECT_EQ(NeedsOf("COPY t FROM STDIN"), "t:a");
  EXPECT_EQ(NeedsOf("COPY t (id) TO STDOUT"), "t:r");
  EXPECT_EQ(NeedsOf("LOCK t"), "t:wd");
}

TEST_F(ClientStatements, LocksRowsOneByOneOnlyWhereEachComesOnce) {
  EXPECT_TRUE(Must(db_.Bind("SELECT id FROM t FOR UPDATE")).write.has_value());
  const sql::Statement join = Must(db_.Bind("SELECT FROM t, s FOR UPDATE OF s"));
  EXPECT_FALSE(join.write.has_value());
  EXPECT_EQ(join.tables_guarded, Must(db_.Bind("TABLE s")).tables_read);
}

TEST_F(ClientStatements, ReadsBothFormsOfCopyOptions) {
  for (const std::string_view options :
       {"WITH DELIMITER AS ';' CSV HEADER QUOTE '''' FORCE NOT NULL id",
        "(format csv, header true, delimiter ';', quote '''', force_not_null (id), freeze)"}) {
    const sql::Copy copy =
        Must(db_.Bind(fmt::format("COPY t (price, id) FROM STDIN {}", options))).copy.value();
    EXPECT_EQ(copy.format, sql::Copy::Format::kCsv);
    EXPECT_EQ(copy.header, sql::Copy::Header::kPresent);
    EXPECT_EQ(fmt::format("{}{}{}{}", copy.delimiter, copy.quote, copy.escape, copy.null), ";''");
    EXPECT_EQ(copy.columns, (std::vector<size_t>{2, 0}));
    EXPECT_EQ(copy.force_not_null, (std::vector{false, true}));
  }
}

TEST_F(ClientStatements, RefusesCopiesThatMakeNoSense) {
  for (const auto& [sql, code] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"COPY t FROM '/etc/passwd'", "0A000"},
           {"COPY t TO PROGRAM 'cat'", "0A000"},
           {"COPY t TO STDOUT (format xml)", "22023"},
           {"COPY t TO STDOUT (colour red)", "42601"},
           {"COPY t TO STDOUT (header, header)", "42601"},
           {"COPY t TO STDOUT (delimiter 'ab')", "0A000"},
           {"COPY t TO STDOUT (delimiter 'n')", "22023"},
           {"COPY t TO STDOUT (quote '*')", "0A000"},
           {"COPY t TO STDOUT (format csv, quote ',')", "22023"},
           {"COPY t TO STDOUT (format binary, null '')", "42601"},
           {"COPY t FROM STDIN (format csv, force_quote *)", "0A000"},
           {"COPY t FROM STDIN (encoding 'latin1')", "0A000"},
           {"COPY t (id, id) FROM STDIN", "42701"},
           {"COPY v TO STDOUT", "42809"},
           {"COPY (DELETE FROM t) TO STDOUT", "0A000"},
           {"COPY (TABLE t) FROM STDIN", "42601"}}) {
    EXPECT_EQ(CodeOf(db_.Bind(sql)), code) << sql;
  }
}

TEST_F(ClientStatements, ReadsCursorMovements) {
  using enum sql::SessionStatement::Direction;
  const auto movement = [](std::string_view sql) {
    const sql::SessionStatement fetch = ForSession(sql);
    return std::tuple(fetch.name, fetch.direction, fetch.count);
  };
  EXPECT_EQ(movement("FETCH next"), std::tuple("next", kForward, 1));
  EXPECT_EQ(movement("FETCH FORWARD 20 FROM \"C\""), std::tuple("C", kForward, 20));
  EXPECT_EQ(movement("FETCH ALL IN c"), std::tuple("c", kForward, INT64_MAX));
  EXPECT_EQ(movement("MOVE BACKWARD 2 c"), std::tuple("c", kForward, -2));
  EXPECT_EQ(movement("MOVE ABSOLUTE 7 FROM c"), std::tuple("c", kAbsolute, 7));
  EXPECT_TRUE(ForSession("DECLARE c NO SCROLL CURSOR WITH HOLD FOR TABLE t").with_hold);
  EXPECT_EQ(CodeOf(sql::Parse("DECLARE c SCROLL CURSOR FOR TABLE t")), "0A000");
}

TEST_F(ClientStatements, ComputesTheArgumentsOfExecute) {
  const std::vector<Type> types = ForSession("PREPARE p (int, text) AS SELECT").parameter_types;
  const auto arguments = [&](std::string_view sql) {
    return sql::EvaluateArguments(*Parsed(sql), types, sql::Session(), {});
  };
  EXPECT_EQ(Must(arguments("EXECUTE p (1.4 + 1, 'a' || 1)")),
            (std::vector{Value::Integer(2), Value::Text("a1")}));
  EXPECT_EQ(CodeOf(arguments("EXECUTE p (1)")), "42601");
  EXPECT_EQ(CodeOf(arguments("EXECUTE p (true, '')")), "42804");
  EXPECT_EQ(CodeOf(arguments("EXECUTE p ((SELECT 1), '')")), "0A000");
}

TEST_F(ClientStatements, ResetGoesBackToWhatTheClientConnectedWith) {
  sql::Session session;
  Must(sql::ApplyStartupSetting("TimeZone", "Asia/Tokyo", session));
  Must(sql::ChangeSetting("timezone", "UTC", false, session));
  Must(sql::ResetSetting("TIMEZONE", false, session));
  EXPECT_EQ(session.time_zone, "Asia/Tokyo");
}

}  // namespace
}  // namespace colonnade::test
