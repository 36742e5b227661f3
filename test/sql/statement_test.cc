// What scripts cannot show: positions, hints, parameters, and the parts of a Statement.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "catalog/edit.pb.h"
#include "sql/plan/plan.h"
#include "test/support/memory_database.h"
#include "test/support/results.h"

namespace colonnade::test {
namespace {

using testing::HasSubstr;

class Statements : public testing::Test {
 protected:
  Statements() {
    Must(db_.Run(R"(CREATE TABLE flights (origin text, delay int NOT NULL, "Day" date))"));
  }

  Error ErrorOf(std::string_view sql) { return db_.Run(sql).error(); }
  static Value Unknown(std::string text) {
    return Value::OfBytes(TypeId::kUnknown, std::move(text));
  }

  MemoryDatabase db_;
};

TEST_F(Statements, ErrorsPointAtTheirCause) {
  for (std::string sql : {"SELECT 1 + ^FROM flights",
                          "SELECT (1^",
                          "SELECT 1; SELECT ^'open",
                          "SELECT 'é', ^1x",
                          "SELECT ^orgin FROM flights",
                          "SELECT * FROM ^flihgts",
                          "SELECT origin ^+ 1 FROM flights",
                          "SELECT * FROM flights WHERE delay = ^'soon'",
                          "SELECT * FROM flights WHERE ^delay",
                          "SELECT sum(delay), ^delay FROM flights WHERE delay > 0",
                          "SELECT 1::^nothing",
                          "SELECT ^nothing(1)",
                          "SELECT 1 ORDER BY ^2",
                          "SELECT ^$1",
                          "INSERT INTO flights (delay, ^dealy) VALUES (1, 2)",
                          "INSERT INTO flights VALUES ('a', 1), ('b', ^'x')",
                          "INSERT INTO flights VALUES ('a', ^true)",
                          "CREATE TABLE t (a int) ^INHERITS (flights)",
                          "CREATE TABLE t (a int, ^a int)",
                          "CREATE TABLE t (a int) WITH (^tablets = 0)",
                          "UPDATE flights SET delay = 1, ^dealy = 2",
                          "UPDATE flights SET delay = ^origin",
                          "INSERT INTO flights VALUES ('a', 1) ^ON CONFLICT (delay) DO NOTHING",
                          "COPY flights TO STDOUT (header, ^colour)",
                          "SET ^statement_timeout = 'long'",
                          "DROP TABLE flights, ^other",
                          "SELECT 'a^\xff'"}) {
    const size_t place = sql.find('^');
    EXPECT_EQ(ErrorOf(sql.erase(place, 1)).position(), place + 1) << sql;
  }
}

TEST_F(Statements, RefusesBytesThatAreNotText) {
  EXPECT_EQ(db_.Query("SELECT '\xc3\x28'"), "ERROR 22021");
  EXPECT_EQ(db_.Query(std::string_view("SELECT 1\0", 9)), "ERROR 22021");
}

TEST_F(Statements, HintsAtMisspeltNames) {
  EXPECT_EQ(ErrorOf("SELECT * FROM flihgts").hint(), R"(did you mean "flights"?)");
  EXPECT_EQ(ErrorOf("SELECT * FROM nodes").hint(), R"(did you mean "system.nodes"?)");
  EXPECT_EQ(ErrorOf("SELECT f.dealy FROM flights f").hint(), R"(did you mean "f.delay"?)");
  EXPECT_EQ(ErrorOf("SELECT uper(origin) FROM flights").hint(), R"(did you mean "upper"?)");
  EXPECT_THAT(ErrorOf("SELECT Day FROM flights").hint(), HasSubstr("double quotes"));
  EXPECT_EQ(ErrorOf("SELECT altitude FROM flights").hint(), "");
}

TEST_F(Statements, NamesWhatIsNotSupported) {
  EXPECT_EQ(ErrorOf("merge INTO flights").message(), "MERGE is not supported");
  EXPECT_EQ(ErrorOf("DELETE FROM flights WHERE CURRENT OF c").message(),
            "CURRENT OF is not supported");
}

TEST_F(Statements, ReadsParametersLikeLiterals) {
  const std::vector<Value> row = {Unknown("O'Hare; --"), Unknown("12"), Value()};
  Must(db_.Run("INSERT INTO flights VALUES ($1, $2, $3)", row));
  EXPECT_EQ(db_.Query("SELECT *, $2 FROM flights WHERE delay = $2 LIMIT $2", row),
            "O'Hare; --|12|NULL|12");
  EXPECT_EQ(db_.Query("SELECT delay + $1 FROM flights", row), "ERROR 22P02");
  EXPECT_EQ(db_.Query("SELECT $4", row), "ERROR 42P02");
  EXPECT_EQ(db_.Query("CREATE VIEW v AS SELECT $1", row), "ERROR 42P02");
  EXPECT_EQ(db_.Query("CREATE TABLE t (a text DEFAULT $1)", row), "ERROR 42P02");
  const std::vector<Value> typed = {Value::Double(0.5), Unknown("{11,12}")};
  EXPECT_EQ(db_.Query("SELECT delay * $1 FROM flights WHERE delay = ANY ($2)", typed), "6");
}

TEST_F(Statements, LiteralRowsNeedNoComputing) {
  const sql::Statement insert =
      Must(db_.Bind("INSERT INTO flights (delay, origin) VALUES (-1, 'a'), (2.0, NULL)"));
  const auto* values = insert.query->plan.as<sql::op::Values>();
  ASSERT_NE(values, nullptr);
  EXPECT_EQ(values->ready.rows, 2U);
  EXPECT_EQ(insert.query->outputs.size(), 3U);
  EXPECT_TRUE(insert.write.has_value());
  EXPECT_TRUE(insert.tables_read.empty());
}

TEST_F(Statements, ExplainChangesNothing) {
  Must(db_.Run("EXPLAIN INSERT INTO flights VALUES ('a', 1); EXPLAIN CREATE TABLE t AS SELECT 1"));
  EXPECT_EQ(db_.Query("SELECT count(*) FROM flights"), "0");
  EXPECT_EQ(db_.Query("TABLE t"), "ERROR 42P01");
}

TEST_F(Statements, CommandsGoToTheNode) {
  using enum sql::Command::Kind;
  const auto command = [&](std::string_view sql) { return Must(db_.Bind(sql)).command.value(); };
  EXPECT_EQ(command("START TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE").kind, kBegin);
  EXPECT_EQ(command("END").kind, kCommit);
  EXPECT_EQ(command("ROLLBACK WORK").kind, kRollback);
  EXPECT_EQ(command("CHECKPOINT").kind, kCheckpoint);
  EXPECT_EQ(command("CHECK TABLE flights").kind, kCheckTable);
  EXPECT_EQ(command("OPTIMIZE TABLE flights").table,
            Must(db_.Bind("TABLE flights")).tables_read.at(0));
  EXPECT_EQ(command("ALTER SYSTEM SET replace_dead_after = '10s'").value, "10s");
  EXPECT_EQ(command("ALTER SYSTEM RESET replace_dead_after").value, std::nullopt);
  EXPECT_EQ(command("ALTER SYSTEM DROP NODE 'a:1'").kind, kDropNode);
  EXPECT_EQ(command("ALTER SYSTEM DECOMMISSION NODE 'a:1'").kind, kDecommissionNode);
  EXPECT_EQ(command("ALTER SYSTEM TRANSFER LEADER TO 'a:1'").name, "a:1");
}

TEST_F(Statements, LoadsNameTheirTableAsSqlDoes) {
  Must(db_.Run(
      R"(CREATE SCHEMA sales; CREATE TABLE sales."Q1" (n int); CREATE TABLE "my-data" (n int))"));
  EXPECT_EQ(CodeOf(db_.Load(R"(Sales."Q1")", "1\n")), "ok");
  EXPECT_EQ(CodeOf(db_.Load("my-data", "1\n")), "ok");
  EXPECT_EQ(CodeOf(db_.Load("sales.Q1", "1\n")), "42P01");
  EXPECT_EQ(CodeOf(db_.Load("system.nodes", "1\n")), "42501");
}

}  // namespace
}  // namespace colonnade::test
