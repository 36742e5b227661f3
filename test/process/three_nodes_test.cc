#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

// Writes numbered batches of rows (writer, batch, n) through the nodes in turn, each under a label
// and again until it is acknowledged.
class Writer {
 public:
  Writer(Cluster& cluster, int id, int batch_rows)
      : cluster_(cluster),
        id_(id),
        batch_rows_(batch_rows),
        thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested() && WriteBatch()) ++acknowledged_;
        }) {}

  void AwaitProgress() const {
    const int goal = acknowledged_ + 2;
    EXPECT_TRUE(Eventually([&] { return acknowledged_ >= goal; })) << "writer " << id_;
  }

  // Every batch that is visible is whole, and none that was acknowledged is missing.
  void Verify(const NodeProcess& node) const {
    const int at_least = acknowledged_;
    HttpReply reply;
    ASSERT_TRUE(Eventually([&] {
      reply = node.Post(
          "/v1/sql?format=csv&header=false",
          fmt::format(
              "SELECT batch, count(*), sum(n) FROM t WHERE writer = {} GROUP BY 1 ORDER BY 1",
              id_));
      return reply.status != 503;
    }));
    const int visible = static_cast<int>(std::ranges::count(reply.body, '\n'));
    std::string expected;
    for (int batch = 0; batch < visible; ++batch) {
      expected += fmt::format("{},{},{}\n", batch, batch_rows_,
                              int64_t{batch_rows_} * (batch_rows_ - 1) / 2);
    }
    EXPECT_EQ(reply.body, expected) << "writer " << id_ << " on " << node.address();
    EXPECT_GE(visible, at_least);
    EXPECT_LE(visible, acknowledged_ + 1);
  }

 private:
  bool WriteBatch() {
    const int batch = acknowledged_;
    const bool load = batch_rows_ > 100;
    std::string body = load ? "" : "INSERT INTO t VALUES ";
    for (int n = 0; n < batch_rows_; ++n) {
      const std::string row = fmt::format("{},{},{}", id_, batch, n);
      body += load ? row + "\n" : fmt::format("{}({})", n > 0 ? "," : "", row);
    }
    const std::string target =
        fmt::format("{}?label={}-{}", load ? "/v1/load/t" : "/v1/sql", id_, batch);
    HttpReply reply;
    Eventually([&] {
      reply = cluster_[attempts_++].Post(target, body);
      return reply.complete && reply.status != 429 && reply.status != 503 && reply.status != 504;
    });
    EXPECT_EQ(Outcome(reply), "200") << reply.body;
    return reply.status == 200;
  }

  Cluster& cluster_;
  const int id_;
  const int batch_rows_;
  size_t attempts_ = 0;
  std::atomic<int> acknowledged_ = 0;
  std::jthread thread_;
};

class ThreeNodes : public testing::Test {
 protected:
  ThreeNodes() {
    EXPECT_EQ(Outcome(cluster_[1].Sql("CREATE TABLE t (writer int, batch int, n int)")), "200");
  }

  void StartWriters() {
    for (const int batch_rows : {1, 20, 20, 60'000})
      writers_.emplace_back(cluster_, writers_.size(), batch_rows);
    AwaitProgress();
  }
  void AwaitProgress() const {
    for (const Writer& writer : writers_) writer.AwaitProgress();
  }
  void Verify() {
    for (const NodeProcess& node : cluster_) {
      for (const Writer& writer : writers_) {
        if (node.running()) writer.Verify(node);
      }
    }
  }

  Cluster cluster_{3};
  std::deque<Writer> writers_;
};

TEST_F(ThreeNodes, AgreeOnTheLeaderAndReadEachOthersWrites) {
  for (size_t i = 0; i < 9; ++i) {
    ASSERT_EQ(Outcome(cluster_[i].Sql("INSERT INTO t VALUES (0, 0, 0)")), "200");
    EXPECT_EQ(cluster_[i + 1].Rows("SELECT count(*) FROM t"), fmt::format("[[{}]]", i + 1));
  }
  for (const NodeProcess& node : cluster_) {
    EXPECT_TRUE(Eventually(
        [&] { return At(node.Get("/v1/status"), "/leader") == cluster_.Leader().address(); }));
    EXPECT_EQ(At(node.Get("/v1/status"), "/node"), node.address());
    for (const char* sql :
         {"SELECT count(*) = 3 FROM system.nodes WHERE state = 'alive'",
          "SELECT bool_and(health = 'healthy') FROM system.tablets WHERE table_name = 't'",
          "SELECT count(DISTINCT node) = 3 AND sum(rows) = 27 FROM system.replicas WHERE "
          "table_name = 't'"}) {
      EXPECT_TRUE(Eventually([&] { return node.Rows(sql) == "[[true]]"; }))
          << sql << ": " << node.Rows(sql);
    }
  }
}

TEST_F(ThreeNodes, KeepEveryAcknowledgedRowOnceWhenTheLeaderIsKilled) {
  StartWriters();
  for (int round = 0; round < 2; ++round) {
    cluster_.Leader().Kill();
    AwaitProgress();
    Verify();
    cluster_.StartAll();
    Verify();
  }
}

TEST_F(ThreeNodes, KeepEveryAcknowledgedRowOnceWhenAllAreKilled) {
  StartWriters();
  for (int round = 0; round < 2; ++round) {
    for (const NodeProcess& node : cluster_) node.process().Signal(SIGKILL);
    for (NodeProcess& node : cluster_) node.Kill();
    cluster_.StartAll();
    Verify();
    AwaitProgress();
  }
  Verify();
}

TEST_F(ThreeNodes, RestartOneByOneUnderWrites) {
  StartWriters();
  for (NodeProcess& node : cluster_) {
    EXPECT_EQ(node.Stop(SIGTERM), 0);
    cluster_.StartAll();
    AwaitProgress();
  }
  Verify();
}

TEST_F(ThreeNodes, AFrozenLeaderWakesToTheNewState) {
  NodeProcess& frozen = cluster_.Leader();
  NodeProcess& other = &cluster_[0] == &frozen ? cluster_[1] : cluster_[0];
  frozen.process().Signal(SIGSTOP);
  EXPECT_TRUE(Eventually([&] {
    return other.Post("/v1/sql?label=a", "INSERT INTO t VALUES (0, 0, 0)").status == 200;
  }));
  const std::string sql = "SELECT count(*) FROM t";
  TcpClient reader(frozen.port());
  reader.Send(RequestHead("POST", "/v1/sql", sql.size()) + sql);
  frozen.process().Signal(SIGCONT);
  const HttpReply reply = reader.ReadReply();
  EXPECT_TRUE(reply.status == 503 || At(reply, "/rows") == "[[1]]") << reply.body;
}

TEST_F(ThreeNodes, AMinorityServesOnlyStaleReads) {
  ASSERT_EQ(cluster_[0].Rows("SELECT count(*) FROM t"), "[[0]]");
  cluster_[1].Kill();
  cluster_[2].Kill();
  const NodeProcess& survivor = cluster_[0];
  EXPECT_EQ(survivor.Get("/health").status, 200);
  EXPECT_TRUE(Eventually([&] { return survivor.Get("/ready").status == 503; }));
  EXPECT_NE(survivor.Post("/v1/sql?timeout_ms=200", "INSERT INTO t VALUES (0, 0, 0)").status, 200);
  EXPECT_EQ(At(survivor.Post("/v1/sql?consistency=stale", "SELECT count(*) FROM t"), "/rows"),
            "[[0]]");
}

}  // namespace
}  // namespace colonnade::test
