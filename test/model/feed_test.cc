#include <fmt/format.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "node/api/changes.h"
#include "test/support/results.h"
#include "test/support/sim/cluster.h"
#include "test/support/sim/feed_client.h"

namespace colonnade::model {
namespace {

using test::CodeOf;
using test::Must;

std::string JsonOf(const sim::FeedCall& call) {
  std::string lines;
  for (const node::FeedBatch& batch : call.batches) node::EncodeChanges(batch, {}, lines);
  return lines;
}

class Feed : public testing::Test {
 protected:
  Version Run(const std::string& sql, size_t node = 0) {
    return Must(cluster.Sql(node, sql)).response.version;
  }
  // The lines of the one version that the statement makes, without the version and the commit.
  std::string LinesOf(const std::string& sql) {
    const Version version = Run(sql);
    std::string lines = JsonOf(*ReadFeed(cluster, 1, {"t", version - 1, version}));
    const std::string prefix = fmt::format(R"("version":{},)", version);
    for (size_t at = 0; (at = lines.find(prefix)) != std::string::npos;) {
      lines.erase(at, prefix.size());
    }
    const std::string commit = "{\"op\":\"commit\"}\n";
    EXPECT_TRUE(lines.empty() || lines.ends_with(commit)) << lines;
    return lines.substr(0, lines.rfind("\n" + commit));
  }
  void CatchUp(sim::FeedCall& call) {
    for (const node::FeedBatch& batch : call.batches) Must(replica.Apply(batch, [](Version) {}));
    call.batches.clear();
  }

  sim::Cluster cluster{3};
  const Version created = Run("CREATE TABLE t (id int PRIMARY KEY, note text)");
  sim::FeedCopy replica;
};

TEST_F(Feed, TellsEachKindOfChange) {
  EXPECT_EQ(LinesOf(R"(INSERT INTO t VALUES (1, E'a\nb'))"),
            R"({"op":"insert","row":{"id":1,"note":"a\nb"}})");
  EXPECT_EQ(LinesOf("UPDATE t SET id = 2, note = NULL"),
            R"({"op":"update","row":{"id":2,"note":null},"old":{"id":1,"note":"a\nb"}})");
  EXPECT_EQ(LinesOf("UPDATE t SET note = 'x'; UPDATE t SET note = 'y'"),
            R"({"op":"delete","row":{"id":2,"note":null}})"
            "\n"
            R"({"op":"insert","row":{"id":2,"note":"y"}})");
  EXPECT_EQ(LinesOf("INSERT INTO t VALUES (2, 'z') ON CONFLICT (id) DO UPDATE SET note = 'z'"),
            R"({"op":"update","row":{"id":2,"note":"z"},"old":{"id":2,"note":"y"}})");
  EXPECT_EQ(LinesOf("INSERT INTO t VALUES (3); DELETE FROM t WHERE id = 3"), "");
  EXPECT_EQ(LinesOf("ALTER TABLE t SET (tablets = 5)"), "");
  EXPECT_EQ(LinesOf("ALTER TABLE t ADD n int DEFAULT 7, DROP note"),
            R"({"op":"alter","columns":[{"name":"id","type":"integer","was":"id"},)"
            R"({"name":"n","type":"integer","fill":7}]})");
  EXPECT_EQ(LinesOf("DELETE FROM t"), R"({"op":"delete","row":{"id":2,"n":7}})");
  EXPECT_EQ(LinesOf("TRUNCATE t"), R"({"op":"truncate"})");
}

TEST_F(Feed, ADeleteBetweenTwoRewritesIsNotLost) {
  Run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
  EXPECT_EQ(LinesOf("ALTER TABLE t SET (tablets = 2); DELETE FROM t WHERE id = 1; "
                    "ALTER TABLE t SET (tablets = 3)"),
            R"({"op":"truncate"})"
            "\n"
            R"({"op":"insert","row":{"id":2,"note":"b"}})");
}

TEST_F(Feed, AFollowerResumesElsewhereWithNoGapAndNoRepeat) {
  size_t server = 0;
  auto call = StartFeed(cluster, server, {.table = "t", .follow = true});
  for (int id = 1; id <= 30; ++id) {
    const Version version = Run(fmt::format("INSERT INTO t VALUES ({})", id), id % 3);
    if (id % 10 == 5) {
      Must(cluster.Restart(server, sim::Crash::kPowerCut));
      Must(cluster.WaitUntilReady());
      CatchUp(*call);
      replica.Disconnect();
      server = (server + 1) % 3;
      call = StartFeed(cluster, server, {.table = "t", .after = replica.version(), .follow = true});
    }
    ASSERT_TRUE(cluster.world().RunUntil([&] {
      CatchUp(*call);
      return replica.version() >= version;
    }));
    ASSERT_EQ(replica.rows().size(), id);
  }
  Run("DROP TABLE t");
  ASSERT_TRUE(cluster.world().RunUntil([&] { return call->outcome.has_value(); }));
  CatchUp(*call);
  EXPECT_EQ(CodeOf(*call->outcome), "42P01");
  EXPECT_TRUE(replica.rows().empty());
}

TEST_F(Feed, AFollowerOnANodeWithoutAQuorumSeesNothingAndIsTold) {
  const size_t leader = *cluster.Leader();
  const auto call = StartFeed(cluster, leader, {.table = "t", .follow = true});
  ASSERT_TRUE(cluster.world().RunUntil([&] { return call->has_begun; }));
  for (size_t node = 0; node < 3; ++node) {
    if (node != leader) cluster.host(node).End(sim::Crash::kKill);
  }
  EXPECT_FALSE(cluster.Sql(leader, "INSERT INTO t VALUES (1)").ok());
  ASSERT_TRUE(cluster.world().RunUntil([&] { return call->outcome.has_value(); }));
  EXPECT_EQ(call->outcome->error().code(), sqlstate::kUnavailable);
  EXPECT_EQ(JsonOf(*call), "");
}

TEST_F(Feed, ASlowClientHoldsTheFeedBackWhileMergesGoOn) {
  Run("ALTER SYSTEM SET retired_part_grace = '1s'");
  Run("INSERT INTO t SELECT i, 'a' FROM generate_series(1, 10000) i");
  Run("UPDATE t SET note = 'b' WHERE id % 2 = 0");
  const auto call = StartFeed(cluster, 2, {"t"});
  call->is_stalled = true;
  ASSERT_TRUE(cluster.world().RunUntil([&] { return !call->batches.empty(); }));
  Run("OPTIMIZE TABLE t");
  cluster.world().RunFor(5s);
  EXPECT_EQ(call->batches.size(), 1);
  call->is_stalled = false;
  ASSERT_TRUE(cluster.world().RunUntil([&] { return call->outcome.has_value(); }));
  CatchUp(*call);
  EXPECT_EQ(CodeOf(*call->outcome), "ok");
  EXPECT_EQ(replica.rows().size(), 10000);
  EXPECT_EQ(replica.rows().count("9998|b"), 1);
}

TEST_F(Feed, RefusesWhatItCannotTellInFull) {
  const auto outcome = [&](node::FeedRequest request) {
    const auto call = ReadFeed(cluster, 1, std::move(request));
    EXPECT_EQ(call->has_begun, call->outcome->ok());
    return CodeOf(*call->outcome);
  };
  Run("INSERT INTO t VALUES (1)");
  const Version last = Run("UPDATE t SET note = 'a'");
  EXPECT_EQ(outcome({"nothing"}), "42P01");
  EXPECT_EQ(outcome({"t", last + 1000}), "22023");
  EXPECT_EQ(outcome({"t", last, created}), "22023");

  Run("ALTER SYSTEM SET history_retention = '1s'");
  Run("CREATE TABLE busy (a int)");
  while (cluster.node(1)->catalog()->past.horizon <= last) {
    Run("INSERT INTO busy VALUES (1)");
    cluster.world().RunFor(1s);
  }
  EXPECT_EQ(outcome({"t"}), "72000");
  EXPECT_EQ(outcome({"t", last - 1}), "72000");
  EXPECT_EQ(outcome({"t", last}), "ok") << "it has missed nothing";
  Run("CREATE TABLE young AS SELECT 1 AS a");
  EXPECT_EQ(outcome({"young"}), "ok");
}

}  // namespace
}  // namespace colonnade::model
