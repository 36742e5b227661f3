#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <string>
#include <string_view>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

using testing::HasSubstr;

class Changes : public testing::Test {
 protected:
  Changes() { Commit("CREATE TABLE t (id bigint PRIMARY KEY, s text)"); }

  std::string Commit(std::string_view sql) { return At(node_.Sql(sql), "/version"); }

  Cluster cluster_{1};
  NodeProcess& node_ = cluster_[0];
};

std::string ReadThrough(TcpClient& client, std::string_view ending) {
  std::string text;
  for (std::string next; !text.ends_with(ending) && !(next = client.Read(1)).empty();) text += next;
  return text;
}

TEST_F(Changes, ARangeIsJsonLines) {
  const std::string inserted = Commit("INSERT INTO t VALUES (1, 'one')");
  const std::string updated = Commit("UPDATE t SET s = 'uno'");
  Commit("DELETE FROM t");
  const HttpReply reply = node_.Get(
      fmt::format("/v1/changes/t?after={}&until={}&bigint_as_string=true", inserted, updated));
  EXPECT_TRUE(reply.complete);
  EXPECT_EQ(reply.headers.at("content-type"), "application/x-ndjson");
  EXPECT_EQ(reply.body,
            fmt::format(R"({{"version":{0},"op":"update","row":{{"id":"1","s":"uno"}},)"
                        R"("old":{{"id":"1","s":"one"}}}}{1}{{"version":{0},"op":"commit"}}{1})",
                        updated, '\n'));
}

TEST_F(Changes, BadRequestsHaveTheirOwnErrors) {
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/absent")), "400 42P01");
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/t?after=-1")), "400 22023");
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/t?after=18446744073709551615")), "400 22023");
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/t?since=1")), "400 22023");
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/t?database=absent")), "400 3D000");
  Commit("CREATE VIEW v AS SELECT 1");
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/v")), "400 42809");

  Commit(
      "CREATE TABLE p (a int) PARTITION BY LIST (a); ALTER TABLE p ADD PARTITION one FOR VALUES IN "
      "(1)");
  const std::string inserted = Commit("INSERT INTO p VALUES (1)");
  Commit("ALTER TABLE p DROP PARTITION one FORCE");
  EXPECT_EQ(Outcome(node_.Get("/v1/changes/p?after=" + inserted)), "410 72000");
}

TEST_F(Changes, AFollowerSeesEachCommitAndIsToldWhenTheNodeStops) {
  TcpClient follower(node_.port());
  follower.Send(RequestHead("GET", "/v1/changes/t?follow=true", 0));
  ASSERT_EQ(follower.ReadReplyHead().status, 200);
  for (int id = 1; id <= 3; ++id) {
    Commit(fmt::format("INSERT INTO t VALUES ({})", id));
    EXPECT_THAT(ReadThrough(follower, "\"commit\"}"), HasSubstr(fmt::format("\"id\":{},", id)));
  }
  EXPECT_EQ(node_.Stop(SIGTERM), 0);
  EXPECT_THAT(follower.ReadToEnd(), HasSubstr("57P01"));
}

TEST_F(Changes, AClientThatLeavesEndsItsFeed) {
  Commit("INSERT INTO t SELECT n, repeat('x', 4000) FROM generate_series(1, 5000) n");
  for (const std::string_view after : {"0", ""}) {
    {
      TcpClient follower(node_.port());
      const std::string from = after.empty() ? Commit("SELECT 1") : std::string(after);
      follower.Send(RequestHead("GET", "/v1/changes/t?follow=true&after=" + from, 0));
      ASSERT_EQ(follower.ReadReplyHead().status, 200);
      EXPECT_EQ(At(node_.Get("/v1/status"), "/running_requests"), "1");
    }
    EXPECT_TRUE(
        Eventually([&] { return At(node_.Get("/v1/status"), "/running_requests") == "0"; }));
  }
}

}  // namespace
}  // namespace colonnade::test
