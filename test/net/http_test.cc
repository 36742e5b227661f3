#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <string>
#include <utility>

#include "base/async/signal.h"
#include "base/random.h"
#include "net/http/client.h"
#include "net/http/server.h"
#include "test/support/live_port.h"
#include "test/support/results.h"
#include "test/support/tcp_client.h"

namespace colonnade::net {
namespace {

using test::Eventually;
using test::HttpReply;
using test::RequestHead;
using test::TcpClient;
using testing::HasSubstr;

class Http : public testing::Test, HttpHandler {
 protected:
  void TearDown() override { port_.Stop(); }

  uint16_t Start(HttpLimits limits = {}) {
    port_.Start(this, limits);
    return port_.number();
  }
  void Release() {
    port_.Run([this] { released_.Set(true); });
  }

  test::LivePort port_;
  std::atomic<int> waiting_ = 0;
  std::atomic<int> clients_gone_ = 0;

 private:
  static void Reply(HttpExchange& exchange, int status, std::string_view text) {
    exchange.Respond({status, "text/plain"}, std::array{Buffer::Copy(text)});
  }
  void Refuse(HttpExchange& exchange, int status, const Error& error) override {
    Reply(exchange, status, error.ToString());
  }
  Task<> Handle(HttpExchange& exchange) override {
    const std::string_view path = exchange.request().path();
    if (path == "/refuse") co_return Reply(exchange, 403, "no");
    if (path == "/wait") {
      exchange.OnClientGone([this] { ++clients_gone_; });
      ++waiting_;
      co_await released_.Wait();
    }
    const Result<Buffer> body = co_await exchange.ReadWholeBody(size_t{100} << 20);
    if (!body.ok()) co_return Refuse(exchange, 400, body.error());
    if (path != "/stream" && path != "/break") co_return Reply(exchange, 200, body->view());
    exchange.Begin({200, "text/plain"});
    exchange.Write(Buffer::Copy("body:"));
    exchange.Write(*body);
    if (path == "/stream") exchange.End();
  }

  Promise<bool> released_{port_.loop()};
};

std::string Noise(size_t size) {
  Random random(size);
  std::string noise(size, '\0');
  for (char& c : noise) c = static_cast<char>(random.Next());
  return noise;
}

constexpr std::string_view kChunkedHead = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST_F(Http, KeepsAConnectionForBodiesOfEverySize) {
  TcpClient client(Start());
  for (const size_t size : {0, 1, 5000, 131'072, 131'073, 1'048'576, 5'000'001, 0}) {
    const std::string body = Noise(size);
    EXPECT_TRUE(client.Request("POST", "/", body).body == body) << size;
    const HttpReply streamed = client.Request("POST", "/stream", body);
    EXPECT_TRUE(streamed.complete && streamed.body == "body:" + body) << size;
  }
}

TEST_F(Http, AnswersPipelinedRequestsInOrderHoweverTheyAreCut) {
  const std::string requests = RequestHead("POST", "/", 3) + "one" +
                               "GET / HTTP/1.1\r\nEmpty:\r\n\r\n" + std::string(kChunkedHead) +
                               "2\r\ntw\r\n1;x=y\r\no\r\n0\r\nTrailer: 1\r\n\r\n" +
                               RequestHead("POST", "/", 5) + "three";
  TcpClient client(Start());
  for (size_t cut = 0; cut < requests.size(); ++cut) {
    client.Send(requests.substr(0, cut));
    port_.Run([] {});
    client.Send(requests.substr(cut));
    for (const char* expected : {"one", "", "two", "three"}) {
      const HttpReply reply = client.ReadReply();
      ASSERT_EQ(reply.status, 200) << cut;
      ASSERT_EQ(reply.body, expected) << cut;
    }
  }
}

TEST_F(Http, ReadsALargeChunkedBody) {
  TcpClient client(Start());
  const std::string body = Noise(3'000'000);
  Random random(2);
  std::string request(kChunkedHead);
  for (size_t sent = 0; sent < body.size();) {
    const std::string chunk = body.substr(sent, 1 + random.Below(1 << random.Below(19)));
    request += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
    sent += chunk.size();
  }
  client.Send(request + "0\r\n\r\n");
  EXPECT_TRUE(client.ReadReply().body == body);
}

TEST_F(Http, SaysContinueOnlyIfItWantsTheBody) {
  TcpClient client(Start());
  client.Send(RequestHead("POST", "/", 2, "Expect: 100-Continue\r\n"));
  EXPECT_EQ(client.ReadReply().status, 100);
  client.Send("hi");
  EXPECT_EQ(client.ReadReply().body, "hi");
  client.Send(RequestHead("POST", "/refuse", 2, "Expect: 100-continue\r\n"));
  HttpReply refusal = client.ReadReply();
  EXPECT_EQ(refusal.status, 403);
  EXPECT_EQ(refusal.headers["connection"], "close");
}

TEST_F(Http, AnEarlyRefusalReachesAClientThatFirstFinishesItsUpload) {
  TcpClient client(Start());
  const std::string body(size_t{30} << 20, 'x');
  EXPECT_TRUE(client.Send(RequestHead("POST", "/refuse", body.size()) + body));
  EXPECT_EQ(client.ReadReply().status, 403);
}

TEST_F(Http, ASmallUnreadBodyIsSkipped) {
  TcpClient client(Start());
  client.Send(RequestHead("POST", "/refuse", 3) + "abc");
  EXPECT_EQ(client.ReadReply().status, 403);
  EXPECT_EQ(client.Request("POST", "/", "next").body, "next");
}

TEST_F(Http, AnUploadWaitsForItsReader) {
  TcpClient client(Start());
  const std::string body(size_t{48} << 20, 'x');
  client.Send(RequestHead("POST", "/wait", body.size()));
  size_t sent = 0;
  for (int turn = 0; turn < 500; ++turn) {
    sent += client.TrySend(std::string_view(body).substr(sent));
    port_.Run([] {});
  }
  EXPECT_LT(sent, body.size() / 2);
  Release();
  client.Send(std::string_view(body).substr(sent));
  EXPECT_EQ(client.ReadReply().body.size(), body.size());
}

TEST_F(Http, AnUploadCutShortIsAnError) {
  Start();
  for (const std::string& request :
       {RequestHead("POST", "/", 10) + "abc", std::string(kChunkedHead) + "3\r\nabc\r\n"}) {
    TcpClient client(port_.number());
    client.Send(request);
    client.EndOutput();
    EXPECT_THAT(client.ReadReply().body, HasSubstr("cut short"));
  }
}

TEST_F(Http, AResponseThatIsNotEndedIsBrokenOff) {
  const HttpReply reply = TcpClient(Start()).Request("POST", "/break", "part");
  EXPECT_EQ(reply.body, "body:part");
  EXPECT_FALSE(reply.complete);
}

TEST_F(Http, NoticesAClientThatHasGone) {
  {
    TcpClient client(Start());
    client.Send(RequestHead("POST", "/wait", 0));
    ASSERT_TRUE(Eventually([&] { return waiting_ == 1; }));
  }
  EXPECT_TRUE(Eventually([&] { return clients_gone_ == 1; }));
}

TEST_F(Http, AClientThatOnlyEndsItsOutputIsAnswered) {
  TcpClient client(Start());
  client.Send(RequestHead("POST", "/wait", 2) + "hi");
  client.EndOutput();
  EXPECT_EQ(client.Read(1), "H");
  Release();
  EXPECT_THAT(client.ReadToEnd(), testing::MatchesRegex("TTP/1.1 200 OK.*hi"));
  EXPECT_EQ(clients_gone_, 0);
}

TEST_F(Http, SpeaksToOldClientsAndDeclinesUpgrades) {
  TcpClient client(Start());
  EXPECT_EQ(client.Request("POST", "/", "hi", "Connection: Upgrade\r\nUpgrade: h2c\r\n").body,
            "hi");
  client.Send(RequestHead("HEAD", "/refuse", 0));
  EXPECT_EQ(client.ReadReplyHead().headers["content-length"], "2");
  client.Send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  EXPECT_EQ(client.ReadReply().headers["connection"], "keep-alive");
  client.Send("POST /stream HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi");
  EXPECT_EQ(client.ReadReply().body, "body:hi");
}

TEST_F(Http, DatesItsResponses) {
  EXPECT_THAT(
      TcpClient(Start()).Request("GET", "/").headers["date"],
      testing::MatchesRegex("[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT"));
}

TEST_F(Http, TakesATargetInFullAndAnEmptyLineAfterABody) {
  TcpClient client(Start());
  client.Send(RequestHead("POST", "HTTPS://host/refuse?a", 2) + "hi\r\n");
  EXPECT_EQ(client.ReadReply().status, 403);
  client.EndOutput();
  EXPECT_EQ(client.ReadToEnd(), "");
}

TEST_F(Http, MalformedInputEndsThatConnectionAlone) {
  TcpClient bystander(Start());
  const std::string malformed[] = {
      "nonsense\r\n\r\n",
      "GET /\r\n\r\n",
      "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
      "GET / HTTP/1.1\r\nno colon\r\n\r\n",
      "POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
      "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
      "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
      "POST / HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
      std::string(kChunkedHead) + "zz\r\n",
      "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
      "GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n",
      "PUT / HTTP/1.1\r\nContent-Range: bytes 5-5/6\r\nContent-Length: 1\r\n\r\na",
  };
  for (const std::string& request : malformed) {
    TcpClient client(port_.number());
    client.Send(request);
    EXPECT_EQ(client.ReadReply().status, 400) << request;
    EXPECT_EQ(client.ReadToEnd(), "");
    EXPECT_EQ(bystander.Request("POST", "/", "alive").body, "alive");
  }
}

TEST_F(Http, LimitsHeadersBodiesAndConnections) {
  TcpClient first(Start({.head_bytes = 1000, .connections = 2}));
  TcpClient second(port_.number());
  EXPECT_EQ(first.Request("GET", "/").status, 200);
  EXPECT_EQ(second.Request("GET", "/").status, 200);
  EXPECT_THAT(TcpClient(port_.number()).Request("GET", "/").body, HasSubstr("53300"));
  EXPECT_EQ(first.Request("GET", "/" + std::string(1000, 'x')).status, 431);
  second.Send(RequestHead("POST", "/", size_t{1} << 40));
  EXPECT_THAT(second.ReadReply().body, HasSubstr("54000"));
}

TEST_F(Http, GivesUpOnAStalledClient) {
  Start({.idle = 20ms, .head = 20ms, .stall = 20ms});
  const auto reply_to = [&](const std::string& request) {
    TcpClient client(port_.number());
    client.Send(request);
    return client.ReadToEnd();
  };
  EXPECT_THAT(reply_to(RequestHead("GET", "/", 0)), HasSubstr("200 OK"));
  EXPECT_THAT(reply_to("GET / HT"), HasSubstr("408"));
  EXPECT_THAT(reply_to(RequestHead("POST", "/", 5)), HasSubstr("nothing arrived"));
}

// What the client makes of a server that sends these bytes and closes.
std::string HeardAs(std::string_view answer) {
  struct Canned {
    static Task<> Serve(Stream& stream, std::string_view answer) {
      stream.Write(Buffer::Copy(answer));
      co_await stream.CloseGently();
    }
  };
  EventLoop loop(1);
  const auto port = test::Must(Port::Open(loop, test::Must(ResolveBlocking({"127.0.0.1", 0}))));
  port->Serve({.http = [answer](Stream& stream) { return Canned::Serve(stream, answer); }}, 1);
  const Thread server("server", [&loop] { loop.Run(); });
  const std::atomic<bool> interrupted = false;
  std::string_view body = "hi";
  const auto read = [&]() -> Result<std::string_view> { return std::exchange(body, {}); };
  const Result<HttpAnswer> heard =
      Send({"127.0.0.1", port->number()}, {.target = "/", .size = 2, .read = read}, interrupted);
  loop.Stop();
  return heard.ok() ? fmt::format("{} {}", heard->status, heard->body) : test::CodeOf(heard);
}

TEST(HttpClient, FindsTheEndOfAnAnswerInEachWayAndNotInACutOne) {
  EXPECT_EQ(HeardAs("HTTP/1.0 200 OK\r\n\r\nto the end"), "200 to the end");
  EXPECT_EQ(HeardAs("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n"
                    "HTTP/1.1 201 Created\r\nContent-Length: 2\r\n\r\nok and more"),
            "201 ok");
  for (const char* cut : {"", "HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 200 OK\r\n",
                          "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok",
                          "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n"}) {
    EXPECT_EQ(HeardAs(cut), "08006") << cut;
  }
}

TEST(QueryString, IsDecoded) {
  EXPECT_EQ(test::Must(ParseQueryString("a=x+y%2B%26&&b&c=1=2")),
            (NameValues{{"a", "x y+&"}, {"b", ""}, {"c", "1=2"}}));
  for (const char* bad : {"a=%", "a=%4", "a=%4g", "%zz=1"}) {
    EXPECT_EQ(test::CodeOf(ParseQueryString(bad)), "08P01") << bad;
  }
}

}  // namespace
}  // namespace colonnade::net
