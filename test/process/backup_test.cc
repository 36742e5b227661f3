#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>

#include "base/runtime/posix_disk.h"
#include "test/process/processes.h"
#include "test/support/results.h"

namespace colonnade::test {
namespace {

using testing::HasSubstr;

constexpr char kAccounts[] =
    "CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, note text);"
    "INSERT INTO accounts SELECT g, 100, md5(g::text) FROM generate_series(1, 50000) g";
constexpr char kAccountTotals[] = "SELECT count(*), sum(balance)::bigint FROM accounts";

// Tries the nodes in turn, for as long as the answer says to try again.
HttpReply SendWithRetries(Cluster& cluster, size_t node, const std::string& target,
                          const std::string& sql) {
  HttpReply reply;
  Eventually([&] {
    reply = cluster[node++].Post(target, sql);
    return reply.complete && reply.status != 429 && reply.status != 503 && reply.status != 504;
  });
  return reply;
}

TEST(Backup, GoesThroughASharedDirectoryIntoANewCluster) {
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/not/made/yet";
  Cluster cluster(3, {"--backup-dir", directory});
  ASSERT_EQ(Outcome(cluster[0].Sql(kAccounts)), "200");
  ASSERT_EQ(Outcome(cluster[0].Sql("CREATE USER ann; GRANT SELECT ON accounts TO ann")), "200");
  const HttpReply first = cluster[1].Sql("BACKUP CLUSTER TO 'nightly'");
  ASSERT_EQ(At(first, "/rows/0/5"), "50000") << first.body;
  // Another node goes on from the same files.
  const HttpReply second = cluster[2].Sql("BACKUP CLUSTER TO 'nightly'");
  EXPECT_LT(std::stol(At(second, "/rows/0/7")), std::stol(At(first, "/rows/0/7")) / 10);
  {
    const auto lock = Must(Must(OpenPosixDisk(directory))->Lock("nightly/lock"));
    EXPECT_EQ(At(cluster[0].Sql("BACKUP CLUSTER TO 'nightly'"), "/error/code"), "55006");
  }
  EXPECT_FALSE(std::filesystem::exists(cluster[1].data() + "/backups"));
  for (NodeProcess& node : cluster) node.Kill();

  // The default directory, filled before the node's first start.
  NodeProcess fresh;
  std::filesystem::create_directories(fresh.data());
  std::filesystem::copy(directory, fresh.data() + "/backups",
                        std::filesystem::copy_options::recursive);
  fresh.Start();
  fresh.WaitUntilReady();
  ASSERT_EQ(Outcome(fresh.Sql("RESTORE CLUSTER FROM 'nightly'")), "200");
  EXPECT_EQ(fresh.Rows(fmt::format("SET ROLE ann; {}", kAccountTotals)), "[[50000,5000000]]");

  const Finished whole = RunToEnd({NodeBinary(), "inspect", directory + "/nightly"});
  EXPECT_EQ(whole.exit_code, 0);
  EXPECT_THAT(whole.output, HasSubstr("ok: backup of the cluster"));
  const auto part = std::filesystem::directory_iterator(directory + "/nightly/parts")->path();
  std::filesystem::remove(part);
  const Finished damaged = RunToEnd({NodeBinary(), "inspect", directory});
  EXPECT_EQ(damaged.exit_code, 1);
  EXPECT_THAT(damaged.output, HasSubstr(part.filename().string() + " is missing"));
}

TEST(RollingRestart, FailsNoTransferQueryOrBackupOfAClientThatRetries) {
  const ScratchDirectory directory;
  Cluster cluster(3, {"--backup-dir", directory.path()});
  ASSERT_EQ(Outcome(cluster[0].Sql(kAccounts)), "200");
  std::atomic<int> transfers = 0;
  std::atomic<int> queries = 0;
  std::atomic<int> backups = 0;
  const auto repeat = [](std::atomic<int>& done, auto request) {
    return std::jthread([&done, request](const std::stop_token& stop) {
      for (; !stop.stop_requested() && !testing::Test::HasFailure(); ++done) request(done.load());
    });
  };
  {
    const std::jthread clients[] = {
        repeat(transfers,
               [&](int n) {
                 const HttpReply reply = SendWithRetries(
                     cluster, n, fmt::format("/v1/sql?label={}", n),
                     fmt::format("UPDATE accounts SET balance = balance + 1 WHERE id = 1;"
                                 "UPDATE accounts SET balance = balance - 1 WHERE id = {}",
                                 2 + n % 1000));
                 EXPECT_EQ(Outcome(reply), "200") << reply.body;
               }),
        repeat(queries,
               [&](int n) {
                 const HttpReply reply = SendWithRetries(cluster, n, "/v1/sql", kAccountTotals);
                 EXPECT_EQ(At(reply, "/rows"), "[[50000,5000000]]") << reply.body;
               }),
        repeat(backups, [&](int n) {
          const HttpReply reply =
              SendWithRetries(cluster, n, "/v1/sql", "BACKUP DATABASE main TO 'b'");
          EXPECT_EQ(Outcome(reply), "200") << reply.body;
        })};
    for (NodeProcess& node : cluster) {
      EXPECT_EQ(node.Stop(SIGTERM), 0);
      cluster.StartAll();
      for (const std::atomic<int>* done : {&transfers, &queries, &backups}) {
        const int goal = *done + 3;
        ASSERT_TRUE(Eventually([&] { return *done >= goal || HasFailure(); }));
      }
    }
  }
  EXPECT_EQ(cluster[0].Rows("SELECT balance FROM accounts WHERE id = 1"),
            fmt::format("[[{}]]", 100 + transfers));
  ASSERT_EQ(Outcome(cluster[0].Sql("RESTORE DATABASE copy FROM 'b'")), "200");
  EXPECT_EQ(At(cluster[1].Post("/v1/sql?database=copy", kAccountTotals), "/rows"),
            "[[50000,5000000]]");
}

}  // namespace
}  // namespace colonnade::test
