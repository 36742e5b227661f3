#include "node/api/api.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <optional>
#include <string>

#include "base/async/promise.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "node/api/result_stream.h"
#include "test/support/json_reply.h"
#include "test/support/live_port.h"

namespace colonnade::node {
namespace {

using test::At;
using test::Eventually;
using test::HttpReply;
using test::Outcome;
using test::TcpClient;
using testing::HasSubstr;

constexpr size_t kEndless = SIZE_MAX;

// Answers every statement with `batches` batches of one row of 10 kB, and then `failure` if set.
// Set its fields before the first request.
class ScriptedNode final : public Node {
 public:
  explicit ScriptedNode(Executor& executor) : executor_(executor) {}

  Task<Result<Response>> Execute(SqlRequest request, ResultSink& sink) override {
    statement = request;
    sink.Begin({{"t", TypeId::kText}}, {});
    const Batch batch{{Vector::Constant(Value::Text(std::string(10'000, 'x')), 1)}, 1};
    Status status;
    for (produced = 0; produced < batches && status.ok(); ++produced) {
      if (sink.IsFull()) {
        ++stalls;
        const Promise<bool> room(executor_);
        sink.WhenNotFull([room] { room.SetFromAnyThread(true); });
        co_await room.Wait();
      }
      status = co_await Offload(executor_, Pool::kCompute,
                                [&] { return sink.Consume(batch, produced); });
    }
    cancelled = request.options.cancelled->load();
    CO_TRY(status);
    if (failure) co_return *failure;
    co_return Response{.row_count = produced, .version = 42};
  }

  Task<Result<Response>> Load(LoadRequest request, sql::ByteSource& file) override {
    load = request;
    ++loads_begun;
    Response response{.version = 43, .warnings = {"a \"b\"", "c"}};
    while (const size_t size = CO_TRY(co_await file.Next()).size()) response.row_count += size;
    co_return response;
  }

  Task<Result<std::unique_ptr<Connection>>> Connect(RequestOptions, sql::Session) override {
    UNREACHABLE();
  }
  Services& services() override { UNREACHABLE(); }
  NodeStatus status() const override { return {.id = NodeId{255}, .address = "a:1", .term = 3}; }
  catalog::CatalogPtr catalog() const override { return std::make_shared<catalog::Catalog>(); }
  Task<Status> CheckReady() override { co_return failure ? Status(*failure) : Ok(); }
  Task<> PrepareToStop() override { co_return; }

  size_t batches = 0;
  std::optional<Error> failure;
  SqlRequest statement;
  LoadRequest load;
  std::atomic<size_t> produced = 0;
  std::atomic<size_t> stalls = 0;
  std::atomic<size_t> loads_begun = 0;
  std::atomic<bool> cancelled = false;

 private:
  Executor& executor_;
};

class ApiTest : public testing::Test {
 protected:
  ApiTest() { port_.Start(&api_); }
  void TearDown() override { port_.Stop(); }

  void Script(size_t batches, std::optional<Error> failure = {}) {
    port_.Run([&] {
      node_.batches = batches;
      node_.failure = failure;
    });
  }
  HttpReply Post(std::string_view target, std::string_view body, std::string_view headers = "") {
    HttpReply reply = TcpClient(port_.number()).Request("POST", target, body, headers);
    port_.CatchUp();
    return reply;
  }
  HttpReply Get(std::string_view target, std::string_view headers = "") {
    return TcpClient(port_.number()).Request("GET", target, "", headers);
  }
  void BeginEndlessQuery(TcpClient& client, std::string_view target) {
    Script(kEndless);
    client.Send(test::RequestHead("POST", target, 1) + "x");
  }

  test::LivePort port_;
  ScriptedNode node_{port_.loop()};
  Authenticator authenticator_{port_.loop(), port_.loop(), node_};
  Api api_{port_.loop(), port_.loop(), node_, authenticator_, {"db.example"}};
  TaskScope tasks_;
};

TEST_F(ApiTest, TakesOptionsFromTheBodyAndTheQueryString) {
  const HttpReply reply = Post(
      "/v1/sql?database=d%20b&consistency=stale&min_version=7",
      R"( {"sql": "SELECT \u00e9", "label": "jan", "timeout_ms": 60000, "max_staleness_ms": "5", "format": null} )",
      "Content-Type: application/x-www-form-urlencoded\r\n");
  ASSERT_EQ(Outcome(reply), "200") << reply.body;
  EXPECT_EQ(At(reply, "/columns"), R"([{"name":"t","type":"text"}])");
  EXPECT_EQ(At(reply, "/rows"), "[]");
  EXPECT_EQ(At(reply, "/version"), "42");
  const RequestOptions& options = node_.statement.options;
  EXPECT_EQ(node_.statement.sql, "SELECT é");
  EXPECT_EQ(options.database, "d b");
  EXPECT_EQ(options.label, "jan");
  EXPECT_EQ(options.timeout, 60s);
  EXPECT_TRUE(options.stale);
  EXPECT_EQ(options.max_staleness, 5ms);
  EXPECT_EQ(options.min_version, 7);
}

TEST_F(ApiTest, KeepsEveryDigitOfAParameter) {
  ASSERT_EQ(
      Outcome(Post(
          "/v1/sql",
          R"({"params": [1, -9007199254740993 , 0.10, 123456789012345678901234567890, true, null,
                                                   "it's", [1, null, "a\"b"], {"k": [1]} ], "sql": "x"})")),
      "200");
  std::vector<std::string> seen;
  for (const Value& value : node_.statement.parameters)
    seen.push_back(TypeName(value.type()) + " " + ToText(value));
  EXPECT_THAT(seen, testing::ElementsAre("integer 1", "bigint -9007199254740993", "numeric 0.10",
                                         "numeric 123456789012345678901234567890", "boolean t",
                                         "unknown NULL", "unknown it's",
                                         R"(unknown {"1",NULL,"a\"b"})", R"(unknown {"k": [1]})"));
}

TEST_F(ApiTest, RefusesMalformedBodies) {
  for (const char* body :
       {"{", R"({"sql": "x")", R"({"sql": "x",})", R"({"sql": "x"} y)", R"({"sql": "x"}})",
        R"({"sql": "x"} {})", R"({sql: "x"})", R"({"sql": "\q"})",
        R"({"sql": "x", "params": [01]})", R"({"sql": "x", "params": [tru]})",
        R"({"sql": "x", "params": nul})", R"({"sql": "x", "params": [1 2]})",
        R"({"sql": "x", "params": [{"a" 1}]})", "{\"sql\": \"\xff\"}"}) {
    EXPECT_EQ(Outcome(Post("/v1/sql", body)), "400 22P02") << body;
  }
  for (const char* body : {"", " \n", "{}", "[]", R"({"sql": 1})", R"({"sql": "x", "sql": "y"})",
                           R"({"sql": "x", "params": 1})", R"({"sql": "x", "params": [[[1]]]})",
                           R"({"sql": "x", "lable": "a"})", R"({"sql": "x", "label": {}})"}) {
    EXPECT_EQ(Outcome(Post("/v1/sql", body)), "400 22023") << body;
  }
  EXPECT_EQ(Outcome(Post("/v1/sql", "SELECT '\xff'")), "400 22021");
  EXPECT_EQ(Outcome(Post("/v1/sql", R"({"sql": "\u0000"})")), "400 22021");
}

TEST_F(ApiTest, RefusesBadOptions) {
  for (const std::string query :
       {"x=1", "%ff=1", "label=", "label=a&label=b", "label=%00", "timeout_ms=-1", "timeout_ms=1.5",
        "timeout_ms=99999999999999", "consistency=maybe", "format=xml", "bigint_as_string=2",
        "transaction=", "transaction=new&format=csv"}) {
    EXPECT_EQ(Outcome(Post("/v1/sql?" + query, "x")), "400 22023") << query;
  }
  for (const std::string query : {"x=1", "header=maybe", "delimiter=ab", "delimiter=%22",
                                  "max_errors=x", "on_conflict=x", "null.%ff=x"}) {
    EXPECT_EQ(Outcome(Post("/v1/load/t?" + query, "x")), "400 22023") << query;
  }
  EXPECT_EQ(Outcome(Post("/v1/load/t", "x", "Content-Type: multipart/form-data\r\n")), "400 08P01");
}

TEST_F(ApiTest, GivesEachErrorItsStatus) {
  const std::pair<const char*, int> statuses[] = {{"42P01", 400}, {"23505", 409}, {"40001", 409},
                                                  {"54000", 413}, {"53000", 429}, {"57P03", 503},
                                                  {"53100", 503}, {"40003", 504}, {"XX001", 500}};
  for (const auto& [code, status] : statuses) {
    Script(3, Error(SqlState(code), "failed"));
    const HttpReply reply = Post("/v1/sql", "x");
    EXPECT_EQ(Outcome(reply), fmt::format("{} {}", status, code));
    EXPECT_EQ(reply.headers.contains("retry-after"), status == 429 || status == 503);
    EXPECT_EQ(At(reply, "/rows"), "<absent>");
  }
}

TEST_F(ApiTest, CountsAnErrorsPositionInCharacters) {
  Script(0, Error(sqlstate::kSyntaxError, "near \xff").At(9).WithHint("hint"));
  EXPECT_EQ(At(Post("/v1/sql", "'é€' here"), "/error"),
            "{\"code\":\"42601\",\"message\":\"near \uFFFD\",\"position\":6,\"hint\":\"hint\"}");
}

TEST_F(ApiTest, StreamsALargeResult) {
  Script(2000);
  HttpReply reply = Post("/v1/sql", "x");
  EXPECT_EQ(Outcome(reply), "200");
  EXPECT_EQ(reply.headers["transfer-encoding"], "chunked");
  EXPECT_EQ(At(reply, "/rows/1999/0").size(), 10'000);
  EXPECT_EQ(At(reply, "/rows/2000"), "<absent>");
  EXPECT_EQ(At(reply, "/row_count"), "2000");
}

TEST_F(ApiTest, ALateFailureEndsWithAnErrorAndBreaksTheTransfer) {
  Script(200, Error(sqlstate::kDivisionByZero, "division by zero"));
  const HttpReply reply = Post("/v1/sql", "x");
  EXPECT_FALSE(reply.complete);
  EXPECT_EQ(Outcome(reply), "200 22012");
  EXPECT_EQ(At(reply, "/row_count"), "<absent>");
}

TEST_F(ApiTest, AClientThatDoesNotReadHoldsTheQueryBackAndCancelsItByLeaving) {
  {
    TcpClient client(port_.number());
    BeginEndlessQuery(client, "/v1/sql");
    ASSERT_TRUE(Eventually([&] { return node_.stalls > 0; }));
    EXPECT_LT(node_.produced * 10'000, 10 * ResultStream::kFullBytes);
  }
  EXPECT_TRUE(Eventually([&] { return node_.cancelled.load(); }));
}

TEST_F(ApiTest, ATimeoutEndsAWaitForTheClient) {
  TcpClient reader(port_.number());
  BeginEndlessQuery(reader, "/v1/sql?timeout_ms=200");
  ASSERT_TRUE(Eventually([&] { return node_.cancelled.load(); }));
  EXPECT_EQ(At(reader.ReadReply(), "/error/code"), "57014");

  TcpClient uploader(port_.number());
  uploader.Send(test::RequestHead("POST", "/v1/load/t?timeout_ms=10", 100));
  EXPECT_EQ(Outcome(uploader.ReadReply()), "400 57014");
}

TEST_F(ApiTest, PassesALoadOn) {
  const HttpReply reply = Post(
      "/v1/load/%22My%20T%22?label=jan&header=false&delimiter=tab&null=NA&max_errors=3", "12345");
  EXPECT_THAT(
      reply.body,
      testing::StartsWith(
          R"({"rows_loaded":5,"rows_rejected":0,"version":43,"label":"jan","duplicate":false,"warnings":["a \"b\"","c"],)"));
  EXPECT_EQ(node_.load.table, "\"My T\"");
  EXPECT_EQ(node_.load.file.header, false);
  EXPECT_EQ(node_.load.file.delimiter, '\t');
  EXPECT_EQ(node_.load.file.null, "NA");
  EXPECT_EQ(node_.load.file.max_errors, 3);
}

TEST_F(ApiTest, ReportsStatusHealthAndReadiness) {
  EXPECT_THAT(
      Get("/v1/status").body,
      HasSubstr(R"("node":"a:1","node_id":"00000000000000ff","role":"follower","leader":null)"));
  EXPECT_THAT(Get("/v1/status").body, HasSubstr(R"("feature_level":1,)"));
  EXPECT_EQ(Outcome(Get("/ready")), "200");
  Script(0, Error(sqlstate::kUnavailable, "no leader"));
  EXPECT_EQ(Outcome(Get("/ready")), "503 57P03");
  EXPECT_EQ(Outcome(Get("/health")), "200");
  EXPECT_EQ(Get("/nothing").status, 404);
  EXPECT_EQ(Post("/v1/load/", "x").status, 404);
  EXPECT_EQ(Get("/v1/sql").headers["allow"], "POST");
  EXPECT_EQ(Get("/v1/load/t").headers["allow"], "POST, PUT");
}

TEST_F(ApiTest, RefusesOtherSitesPages) {
  for (const char* own : {"Host: 127.0.0.1:7400\r\n", "Host: [::1]:1\r\n", "Host: DB.example\r\n",
                          "Host: localhost:7400\r\nOrigin: http://localhost:7400\r\n"}) {
    EXPECT_EQ(Outcome(Post("/v1/sql", "x", own)), "200") << own;
  }
  for (const char* foreign :
       {"Host: other.example\r\n", "Host: other.example\r\nOrigin: http://other.example\r\n",
        "Origin: http://other.example\r\n", "Origin: null\r\n",
        "Host: localhost:7400\r\nOrigin: http://localhost:8000\r\n"}) {
    EXPECT_EQ(Outcome(Post("/v1/sql", "x", foreign)), "403 42501") << foreign;
  }
}

TEST_F(ApiTest, DrainingTurnsWorkAwayAndCancelsWhatOutlastsTheGrace) {
  TcpClient uploader(port_.number());
  uploader.Send(test::RequestHead("POST", "/v1/load/t", 100));
  ASSERT_TRUE(Eventually([&] { return node_.loads_begun == 1; }));
  port_.Run([&] { tasks_.Spawn(api_.Drain(1ms)); });
  EXPECT_EQ(Outcome(uploader.ReadReply()), "503 57P01");
  EXPECT_EQ(Outcome(Post("/v1/sql", "x")), "503 57P01");
  EXPECT_EQ(Get("/ready").status, 503);
  EXPECT_EQ(Get("/health").status, 200);
}

}  // namespace
}  // namespace colonnade::node
