// `node recover`, on whole nodes.
#include "node/cli/recover.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/support/results.h"
#include "test/support/sim/cluster.h"

namespace colonnade::node {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;
using testing::HasSubstr;
using testing::StartsWith;

// What it printed, or its error.
std::string RecoverNode(sim::Cluster& cluster, size_t node, RecoverOptions options) {
  std::string output;
  options.print = [&](std::string_view line) { output += fmt::format("{}\n", line); };
  const Status done = Recover(cluster.host(node).disk(), cluster.world().random(), options);
  cluster.host(node).disk().Heal();
  cluster.host(node).End(Crash::kPowerCut);
  return done.ok() ? output : done.error().ToString();
}

void StopAll(sim::Cluster& cluster) {
  cluster.world().RunFor(1s);
  for (size_t node = 0; node < cluster.size(); ++node) cluster.host(node).End(Crash::kKill);
}

// Node 0 knows of the second row, and does not hold it.
void WriteARowThatOnlyOthersHold(sim::Cluster& cluster) {
  Must(cluster.Sql(0, "ALTER SYSTEM SET inline_write_bytes = '0B'"));
  Must(cluster.Sql(0, "CREATE TABLE t (a int); INSERT INTO t VALUES (1)"));
  cluster.world().RunFor(1s);
  cluster.host(0).End(Crash::kKill);
  Must(cluster.Sql(1, "INSERT INTO t VALUES (2)"));
  const Version version = cluster.node(1)->status().version;
  Must(cluster.Start(0));
  ASSERT_TRUE(
      cluster.world().RunUntil([&] { return cluster.node(0)->status().version >= version; }));
  cluster.world().RunFor(20ms);
  for (size_t node = 0; node < 3; ++node) cluster.host(node).End(Crash::kKill);
}

TEST(Recover, FoundsANewClusterAndFencesTheOld) {
  sim::Cluster cluster(3);
  Must(cluster.Sql(0, "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2)"));
  StopAll(cluster);
  const std::string report = RecoverNode(cluster, 1, {});
  EXPECT_THAT(report, HasSubstr("n2:7400 is shut out"));
  EXPECT_THAT(report, HasSubstr("holds every row"));
  Must(cluster.Start(1));
  EXPECT_THAT(cluster.Query(1, "SELECT sum(a) FROM t"), StartsWith("ERROR 57P03"));

  StopAll(cluster);
  EXPECT_THAT(RecoverNode(cluster, 1, {.confirm = true}), HasSubstr("Done."));
  Must(cluster.Start(1));
  Must(cluster.Start(2));
  Must(cluster.Sql(1, "INSERT INTO t VALUES (4)"));
  EXPECT_THAT(cluster.Query(2, "SELECT sum(a) FROM t"), StartsWith("ERROR 57P03"));

  cluster.host(2).End(Crash::kKill);
  for (const size_t node : {0, 2}) {
    cluster.host(node).disk().Wipe();
    Must(cluster.Start(node));
  }
  Must(cluster.WaitUntilReady());
  EXPECT_EQ(cluster.Query(0, "SELECT sum(a) FROM t"), "7");
}

TEST(Recover, ASurvivorThatWasBeingDecommissionedStays) {
  sim::Cluster cluster(3);
  Must(cluster.Sql(0, "CREATE TABLE t (a int) WITH (replicas = 2); INSERT INTO t SELECT 1"));
  cluster.host(2).End(Crash::kKill);  // So the drain cannot end.
  Must(cluster.Sql(0, "ALTER SYSTEM DECOMMISSION NODE 'n1:7400'"));
  const std::string state = "SELECT state FROM system.nodes WHERE address = 'n1:7400'";
  ASSERT_EQ(cluster.Query(1, state), "decommissioning");
  StopAll(cluster);
  EXPECT_THAT(RecoverNode(cluster, 1, {.confirm = true}), HasSubstr("Done."));
  Must(cluster.Start(1));
  Must(cluster.Sql(1, "CREATE TABLE u (a int)"));
  EXPECT_EQ(cluster.Query(1, state), "alive");
}

TEST(Recover, CanBeRunAgainAfterAPowerCut) {
  for (uint64_t operations = 0; operations < 45; operations += 2) {
    sim::Cluster cluster(3);
    Must(cluster.Sql(0, "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2)"));
    StopAll(cluster);
    cluster.host(0).disk().HaltAfter(operations);
    RecoverNode(cluster, 0, {.confirm = true});
    EXPECT_THAT(RecoverNode(cluster, 0, {.confirm = true}), HasSubstr("Done.")) << operations;
    Must(cluster.Start(0));
    EXPECT_EQ(cluster.Query(0, "SELECT sum(a) FROM t"), "3") << operations;
  }
}

TEST(Recover, NamesMissingRowsAndDiscardsThemOnlyOnRequest) {
  sim::Cluster cluster(3);
  WriteARowThatOnlyOthersHold(cluster);
  EXPECT_THAT(RecoverNode(cluster, 0, {.confirm = true}),
              HasSubstr("Table main.public.t: 1 of 2 rows are not on this node."));
  Must(cluster.Start(0));
  EXPECT_THAT(cluster.Query(0, "SELECT sum(a) FROM t"), StartsWith("ERROR"));
  StopAll(cluster);
  RecoverNode(cluster, 0, {.confirm = true, .discard_missing = true});
  Must(cluster.Start(0));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*), sum(a) FROM t"), "1|1");
}

TEST(Recover, AKeptSurvivorBringsItsRows) {
  sim::Cluster cluster(3);
  WriteARowThatOnlyOthersHold(cluster);
  EXPECT_THAT(RecoverNode(cluster, 0, {.confirm = true, .keep = {"n9:7400"}}), StartsWith("42704"));
  RecoverNode(cluster, 0, {.confirm = true, .keep = {"n1:7400"}});
  RecoverNode(cluster, 1, {.confirm = true, .rejoin = true});
  EXPECT_EQ(CodeOf(cluster.Start(1)), "22023");
  cluster.options(1).join = {"n0:7400"};
  for (const size_t node : {0, 1}) Must(cluster.Start(node));
  Must(cluster.WaitUntilReady());
  EXPECT_EQ(cluster.Query(0, "SELECT sum(a) FROM t"), "3");
}

TEST(Recover, RevivesALoneNodeThatLostAFile) {
  for (const char* path : {"identity", "catalog/ballot"}) {
    sim::Cluster cluster(1);
    Must(cluster.Sql(0, "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2)"));
    StopAll(cluster);
    Must(cluster.host(0).disk().Remove(path));
    const Status started = cluster.Start(0);
    const Error refusal =
        started.ok() ? cluster.Sql(0, "SELECT 1 FROM t").error() : started.error();
    EXPECT_THAT(refusal.hint(), HasSubstr("node recover")) << path;
    StopAll(cluster);
    RecoverNode(cluster, 0, {.confirm = true});
    Must(cluster.Start(0));
    EXPECT_EQ(cluster.Query(0, "SELECT sum(a) FROM t"), "3") << path;
  }
}

}  // namespace
}  // namespace colonnade::node
