#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

using testing::HasSubstr;

class OneNode : public testing::Test {
 protected:
  OneNode() {
    EXPECT_EQ(Outcome(node_.Sql("CREATE TABLE t (n int, s text); INSERT INTO t VALUES (1, 'one')")),
              "200");
  }
  void ExpectUnchanged() { EXPECT_EQ(node_.Rows("SELECT * FROM t"), R"([[1,"one"]])"); }

  Cluster cluster_{1};
  NodeProcess& node_ = cluster_[0];
};

std::string ManyRows(int count) {
  std::string csv;
  for (int n = 0; n < count; ++n) csv += fmt::format("{},row {}\n", n, n);
  return csv;
}

TEST_F(OneNode, AnswersAsTheInterfaceSays) {
  const HttpReply insert = node_.Sql(
      R"json({"sql": "INSERT INTO t VALUES ($1, $2), (3, NULL)", "params": [2, "'); --"]})json");
  EXPECT_EQ(At(insert, "/row_count"), "2") << insert.body;
  const HttpReply select = node_.Sql(
      R"({"sql": "SELECT s, count(*) AS c, avg(n)::numeric(5,2) AS a FROM t WHERE n > $1 GROUP BY 1 ORDER BY 1", "params": [1]})");
  EXPECT_EQ(
      At(select, "/columns"),
      R"([{"name":"s","type":"text"},{"name":"c","type":"bigint"},{"name":"a","type":"numeric"}])");
  EXPECT_EQ(At(select, "/rows"), R"([["'); --",1,"2.00"],[null,1,"3.00"]])");
  EXPECT_EQ(At(select, "/row_count"), "2");
  EXPECT_GE(std::stoul(At(select, "/version")), std::stoul(At(insert, "/version")));
  EXPECT_EQ(node_.Post("/v1/sql?format=csv", "SELECT * FROM t WHERE n = 1").body, "n,s\n1,one\n");
}

TEST_F(OneNode, TakesBackAnyFloatThatItReturns) {
  const std::string sql =
      R"({"sql": "SELECT $1::float8, $2::float8", "params": [1.5e100, -5e-324]})";
  EXPECT_THAT(node_.Sql(sql).body, HasSubstr(R"("rows":[[1.5e+100,-5e-324]])"));
  EXPECT_EQ(Outcome(node_.Sql(R"({"sql": "SELECT $1::numeric", "params": [1.5e100]})")),
            "400 22003");
}

TEST_F(OneNode, KeepsDatabasesApart) {
  ASSERT_EQ(Outcome(node_.Sql("CREATE DATABASE other")), "200");
  ASSERT_EQ(Outcome(node_.Post("/v1/sql?database=other", "CREATE TABLE t (x int)")), "200");
  EXPECT_EQ(At(node_.Post("/v1/load/t?database=other", "x\n5\n"), "/rows_loaded"), "1");
  EXPECT_EQ(At(node_.Post("/v1/sql?database=other", "SELECT x FROM t"), "/rows"), "[[5]]");
  EXPECT_EQ(Outcome(node_.Post("/v1/sql?database=absent", "SELECT 1")), "400 3D000");
  ExpectUnchanged();
}

TEST_F(OneNode, BadSqlGetsACodeAndAPositionAndWritesNothing) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"SELEC 1", "400 42601", "1"},
      {"SELECT 'é€', n FROM tt", "400 42P01", "21"},
      {"SELECT nn FROM t", "400 42703", "8"},
      {"INSERT INTO t VALUES (2, 'a'), ('two', 'b')", "400 22P02", "33"},
      {"INSERT INTO t VALUES (2, 'a'), (3000000000, 'b')", "400 22003", nullptr},
      {"INSERT INTO t VALUES (2, 'a'); SELECT 2147483647 + n FROM t", "400 22003", nullptr},
      {"INSERT INTO t VALUES (2, 'a'); SELECT 1 / (n - 1) FROM t", "400 22012", nullptr},
      {"SELECT $1", "400 42P02", "8"},
      {R"json({"sql": "INSERT INTO t VALUES (2, 'a')")json", "400 22P02", nullptr},
  };
  for (const auto& [sql, outcome, position] : cases) {
    const HttpReply reply = node_.Sql(sql);
    EXPECT_EQ(Outcome(reply), outcome) << sql;
    if (position != nullptr) EXPECT_EQ(At(reply, "/error/position"), position) << sql;
  }
  EXPECT_EQ(
      Outcome(node_.Sql("SELECT " + std::string(100'000, '(') + "1" + std::string(100'000, ')'))),
      "413 54001");
  ExpectUnchanged();
}

TEST_F(OneNode, ABadFileGetsItsLineAndColumnAndWritesNothing) {
  const std::string good = "n,s\n" + ManyRows(300'000);
  const HttpReply wrong_type = node_.Post("/v1/load/t", good + "x,y\n" + ManyRows(300'000));
  EXPECT_EQ(Outcome(wrong_type), "400 22P02");
  EXPECT_THAT(At(wrong_type, "/error/message"),
              testing::AllOf(HasSubstr("line 300002"), HasSubstr("column")));
  const std::pair<const char*, const char*> endings[] = {{"3000000000,y\n", "400 22003"},
                                                         {"1,2,3\n", "400 22P04"},
                                                         {"1\n", "400 22P04"},
                                                         {"1,\"open\n", "400 22P04"},
                                                         {"1,\xff\n", "400 22021"}};
  for (const auto& [ending, outcome] : endings) {
    const HttpReply reply =
        node_.Post("/v1/load/t?header=true", "n,s\n1,a\n" + std::string(ending));
    EXPECT_EQ(Outcome(reply), outcome) << ending;
    EXPECT_THAT(reply.body, HasSubstr("line 3"));
  }
  EXPECT_EQ(Outcome(node_.Post("/v1/load/absent", good)), "400 42P01");
  ExpectUnchanged();
}

TEST_F(OneNode, AnUploadCutShortWritesNothingAndLeavesItsLabelFree) {
  const std::string csv = ManyRows(300'000);
  const std::string sized = RequestHead("POST", "/v1/load/t?label=cut", csv.size() + 1) + csv;
  const std::string chunked = fmt::format(
      "POST /v1/load/t?label=cut HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n",
      csv.size(), csv);
  for (const std::string& request : {sized, chunked}) {
    TcpClient(node_.port()).Send(request);
    TcpClient waiting(node_.port());
    waiting.Send(request);
    waiting.EndOutput();
    EXPECT_EQ(Outcome(waiting.ReadReply()), "400 08P01");
  }
  ASSERT_TRUE(Eventually([&] { return At(node_.Get("/v1/status"), "/running_requests") == "0"; }));
  ExpectUnchanged();
  EXPECT_EQ(At(node_.Post("/v1/load/t?label=cut", csv), "/duplicate"), "false");
  EXPECT_EQ(node_.Rows("SELECT count(*) FROM t"), "[[300001]]");
}

TEST_F(OneNode, MalformedHttpEndsItsConnectionAlone) {
  for (const char* request :
       {"garbage\r\n\r\n", "POST /v1/sql HTTP/1.1\r\nContent-Length: x\r\n\r\n"}) {
    TcpClient client(node_.port());
    client.Send(request);
    EXPECT_EQ(Outcome(client.ReadReply()), "400 08P01");
  }
  ExpectUnchanged();
}

TEST_F(OneNode, ALabelTakesEffectOnceOnBothRoutes) {
  const std::tuple<const char*, const char*, const char*, const char*> routes[] = {
      {"/v1/sql?label=a", "INSERT INTO t VALUES (2, 'b')", "INSERT INTO t VALUES (3, 'c')",
       "/row_count"},
      {"/v1/load/t?label=b", "4,d\n", "5,e\n", "/rows_loaded"}};
  for (const auto& [target, content, other_content, count] : routes) {
    const HttpReply first = node_.Post(target, content);
    const HttpReply again = node_.Post(target, content);
    EXPECT_EQ(At(first, "/duplicate"), "false");
    EXPECT_EQ(At(again, "/duplicate"), "true");
    EXPECT_EQ(At(again, "/version"), At(first, "/version"));
    EXPECT_EQ(At(again, count), "1");
    EXPECT_EQ(node_.Post(target, other_content).status, 409);
  }
  EXPECT_EQ(node_.Rows("SELECT n FROM t ORDER BY n"), "[[1],[2],[4]]");
}

TEST_F(OneNode, StreamsALargeResultAndForgetsAClientThatLeaves) {
  ASSERT_EQ(Outcome(node_.Post("/v1/load/t", ManyRows(200'000))), "200");
  EXPECT_TRUE(
      node_.Post("/v1/sql?format=csv&header=false", "SELECT * FROM t WHERE s <> 'one' ORDER BY n")
          .body == ManyRows(200'000));
  {
    const std::string sql = "SELECT repeat(s, 100) FROM t";
    TcpClient client(node_.port());
    client.Send(RequestHead("POST", "/v1/sql", sql.size()) + sql);
    EXPECT_EQ(client.ReadReplyHead().status, 200);
  }
  EXPECT_TRUE(Eventually([&] { return At(node_.Get("/v1/status"), "/running_requests") == "0"; }));
}

TEST_F(OneNode, CurlGetsAnErrorWhileItIsStillUploading) {
  const Finished curl = RunToEnd(
      {"curl", "-sS", "--noproxy", "*", "-T", "-", "http://" + node_.address() + "/v1/load/t"},
      "1,a\nx,b\n" + ManyRows(3'000'000));
  EXPECT_EQ(curl.exit_code, 0);
  EXPECT_THAT(curl.output, HasSubstr("line 2"));
}

TEST_F(OneNode, ALoadsMemoryDoesNotGrowWithTheFile) {
  const std::string piece = ManyRows(200'000);
  const auto peak_after_loading = [&](size_t pieces) {
    TcpClient client(node_.port());
    client.Send(RequestHead("POST", "/v1/load/t", pieces * piece.size()));
    for (size_t i = 0; i < pieces; ++i) client.Send(piece);
    EXPECT_EQ(At(client.ReadReply(), "/rows_loaded"), std::to_string(pieces * 200'000));
    return node_.PeakMemory();
  };
  const size_t small = peak_after_loading(30);
  const size_t large = peak_after_loading(120);
  // Holding on to even the raw bytes would add all of the difference.
  EXPECT_LT(large - small, 90 * piece.size() / 3);
}

}  // namespace
}  // namespace colonnade::test
