#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "net/socket/address.h"
#include "test/support/live_port.h"
#include "test/support/results.h"
#include "test/support/tcp_client.h"

namespace colonnade::net {
namespace {

using namespace std::string_literals;
using test::Must;
using testing::HasSubstr;

std::string Normal(std::string_view text) {
  const Result<Address> address = Address::Parse(text);
  return address.ok() ? address->ToString() : "invalid";
}

TEST(Address, IsParsedToOneSpelling) {
  EXPECT_EQ(Normal("DB-1.example"), "db-1.example:7400");
  EXPECT_EQ(Normal("10.0.0.1:80"), "10.0.0.1:80");
  EXPECT_EQ(Normal("::1"), "[::1]:7400");
  EXPECT_EQ(Normal("[::1]:7401"), "[::1]:7401");
  for (const char* bad : {"", ":80", "a:", "a:65536", "a:-1", "a:8x", "[::1", "[::1]80", "a b",
                          "a:b:c", "http://a"}) {
    EXPECT_EQ(Normal(bad), "invalid") << bad;
  }
}

TEST(Address, KnowsLoopbackAndWildcards) {
  const auto endpoint = [](std::string host) {
    return Must(NumericEndpoint({std::move(host), 1}));
  };
  EXPECT_TRUE(endpoint("127.9.9.9").is_loopback());
  EXPECT_TRUE(endpoint("::1").is_loopback());
  EXPECT_TRUE(endpoint("::ffff:127.0.0.1").is_loopback());
  EXPECT_FALSE(endpoint("::ffff:192.0.2.1").is_loopback());
  EXPECT_EQ(endpoint("::ffff:192.0.2.1").ToAddress().ToString(), "192.0.2.1:1");
  EXPECT_FALSE(endpoint("0.0.0.0").is_loopback());
  EXPECT_TRUE(endpoint("0.0.0.0").is_wildcard());
  EXPECT_TRUE(endpoint("::").is_wildcard());
  EXPECT_TRUE(endpoint("127.0.0.1").IsOnThisMachine());
}

TEST(Port, SaysWhenItIsTaken) {
  const test::LivePort first;
  EventLoop loop(1);
  const auto second = Port::Open(loop, Must(ResolveBlocking({"127.0.0.1", first.number()})));
  ASSERT_FALSE(second.ok());
  EXPECT_THAT(second.error().message(), HasSubstr("address already in use"));
}

TEST(Port, ClosesSilentConnectionsBeyondItsLimit) {
  test::LivePort port;
  port.Start(nullptr, {.connections = 1});
  test::TcpClient first(port.number());
  const test::TcpClient second(port.number());
  test::TcpClient third(port.number());
  third.Send("\x16");
  EXPECT_EQ(third.ReadToEnd(), "");
  first.Send("\x16");
  EXPECT_NE(first.ReadToEnd(), "");
}

TEST(Port, KnowsAPostgresClientByItsFirstByte) {
  test::LivePort port;
  port.Start(nullptr);
  test::TcpClient client(port.number());
  client.Send("\0\0\0\x08\x04\xd2\x16\x2f"s);
  EXPECT_EQ(client.ReadToEnd(), "PostgreSQL");
}

TEST(Port, AnswersATlsHandshakeWithAnAlert) {
  test::LivePort port;
  port.Start(nullptr);
  test::TcpClient client(port.number());
  client.Send("\x16\x03\x01");
  EXPECT_THAT(client.ReadToEnd(), testing::StartsWith("\x15\x03"));
}

}  // namespace
}  // namespace colonnade::net
