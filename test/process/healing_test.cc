#include <arpa/inet.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

using testing::HasSubstr;

// A cluster whose nodes come and go, under a writer and a reader that checks every answer.
class ChangingCluster : public testing::Test {
 protected:
  static constexpr int kBatchRows = 200;

  NodeProcess& Add() {
    NodeProcess& node = nodes_.emplace_back();
    if (!serving_.empty()) node.flags = {"--join", serving_.back()->address()};
    node.Start();
    node.WaitUntilReady();
    const std::lock_guard lock(mutex_);
    serving_.push_back(&node);
    return node;
  }
  void StopUsing(NodeProcess& node) {
    const std::lock_guard lock(mutex_);
    std::erase(serving_, &node);
  }

  // Through the nodes in turn, until one gives a final answer.
  HttpReply Post(const std::string& target, const std::string& body) {
    HttpReply reply;
    Eventually([&] {
      const NodeProcess* node = nullptr;
      {
        const std::lock_guard lock(mutex_);
        node = serving_[turn_++ % serving_.size()];
      }
      reply = node->Post(target, body);
      return reply.complete && reply.status != 503 && reply.status != 504;
    });
    return reply;
  }
  std::string Ask(const std::string& sql) {
    return Post("/v1/sql?format=csv&header=false", sql).body;
  }
  void Await(const std::string& sql, const std::string& answer) {
    ASSERT_TRUE(Eventually([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      return Ask(sql) == answer + "\n";
    })) << sql
        << " gives " << Ask(sql) << Ask("SELECT * FROM system.tasks");
  }
  void AwaitHealth() {
    Await("SELECT count(*) FROM system.tablets WHERE health <> 'healthy'", "0");
  }

  void WriteAndCheck() {
    const int64_t first = rows_;
    const int64_t rows = first + kBatchRows;
    const HttpReply written =
        Post(fmt::format("/v1/sql?label={}", first),
             fmt::format("INSERT INTO t SELECT n, md5(n::text) FROM generate_series({}, {}) AS n",
                         first, rows - 1));
    ASSERT_EQ(Outcome(written), "200") << written.body;
    ASSERT_EQ(Ask("SELECT count(*), sum(n), sum(length(digest)) FROM t"),
              fmt::format("{},{},{}\n", rows, rows * (rows - 1) / 2, rows * 32));
    rows_ = rows;
  }

  void Drain(NodeProcess& node) {
    StopUsing(node);
    ASSERT_EQ(Outcome(Post("/v1/sql",
                           fmt::format("ALTER SYSTEM DECOMMISSION NODE '{}'", node.address()))),
              "200");
    Await(fmt::format("SELECT count(*) FROM system.nodes WHERE address = '{}'", node.address()),
          "0");
    node.Kill();
  }

  std::deque<NodeProcess> nodes_;
  std::mutex mutex_;
  std::vector<NodeProcess*> serving_;
  size_t turn_ = 0;
  std::atomic<int64_t> rows_ = 0;
};

TEST_F(ChangingCluster, OutlivesEveryNodeThatItBeganWith) {
  Add();
  for (const char* setting :
       {"replace_dead_after = '2s'", "flush_batches = 8", "retired_part_grace = '2s'"}) {
    ASSERT_EQ(Outcome(Post("/v1/sql", fmt::format("ALTER SYSTEM SET {}", setting))), "200");
  }
  ASSERT_EQ(Outcome(Post("/v1/sql", "CREATE TABLE t (n bigint, digest text) DISTRIBUTED BY (n)")),
            "200");
  std::jthread client([this](const std::stop_token& stop) {
    for (; !stop.stop_requested() && !HasFailure();
         std::this_thread::sleep_for(std::chrono::milliseconds(20)))
      WriteAndCheck();
  });
  ASSERT_TRUE(Eventually([&] { return rows_ >= 20 * kBatchRows; }));

  for (int added = 0; added < 2; ++added) Add();
  Await("SELECT count(*) FROM system.replicas", "36");
  AwaitHealth();
  for (int added = 0; added < 2; ++added) Add();
  Await("SELECT count(DISTINCT node) FROM system.replicas", "5");
  Await("SELECT count(*) FROM system.nodes WHERE role IN ('leader', 'follower')", "5");

  StopUsing(nodes_[0]);
  nodes_[0].Kill();
  Await(fmt::format("SELECT count(*) FROM system.replicas WHERE node = '{}'", nodes_[0].address()),
        "0");
  AwaitHealth();

  for (const auto& file : std::filesystem::directory_iterator(nodes_[1].data() + "/segments")) {
    std::fstream(file.path(), std::ios::in | std::ios::out | std::ios::binary) << "damage";
  }
  Ask("CHECK TABLE t");
  Await("SELECT count(*) > 0 FROM system.events WHERE kind = 'corruption'", "t");
  AwaitHealth();

  Drain(nodes_[2]);
  Add();
  Drain(nodes_[1]);
  AwaitHealth();
  const int64_t before = rows_;
  ASSERT_TRUE(Eventually([&] { return rows_ > before || HasFailure(); }));
  client.request_stop();
  client.join();
  AwaitHealth();
  EXPECT_EQ(Ask("CHECK TABLE t"), "");
  EXPECT_EQ(Ask("SELECT count(*) FROM t WHERE digest = md5(n::text)"),
            fmt::format("{}\n", rows_.load()));
}

// Takes one HTTP request at a time on a loopback port.
class Receiver {
 public:
  Receiver() {
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(listen(listener_, 4), 0);
  }
  ~Receiver() { close(listener_); }

  std::string Answer(std::string_view status) const {
    pollfd waiting{listener_, POLLIN, 0};
    if (poll(&waiting, 1, 60'000) != 1) return "no request";
    const int connection = accept(listener_, nullptr, nullptr);
    std::string request;
    for (char byte = 0; !request.ends_with("\"}") && read(connection, &byte, 1) == 1;)
      request += byte;
    const std::string response = fmt::format("HTTP/1.1 {}\r\nContent-Length: 0\r\n\r\n", status);
    EXPECT_EQ(write(connection, response.data(), response.size()), std::ssize(response));
    close(connection);
    return request;
  }

  const uint16_t port = UnusedPort();

 private:
  const int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

TEST(Webhook, GetsAnEventAndGetsItAgainAfterAFailure) {
  const Receiver receiver;
  Cluster cluster(3);
  EXPECT_EQ(Outcome(cluster[0].Sql("ALTER SYSTEM SET alert_webhook = 'file:///x'")), "400 22023");
  for (const std::string& setting :
       {fmt::format("alert_webhook = 'http://127.0.0.1:{}/alerts?from=db'", receiver.port),
        std::string("low_space = '0B'"), std::string("replace_dead_after = '1s'")}) {
    ASSERT_EQ(Outcome(cluster[0].Sql("ALTER SYSTEM SET " + setting)), "200");
  }
  NodeProcess& dead = cluster.Leader();
  dead.Kill();
  std::string request = receiver.Answer("500 Not now");
  EXPECT_EQ(receiver.Answer("204 No Content"), request);
  for (int events = 0; events < 10 && request.find("node_dead") == std::string::npos; ++events)
    request = receiver.Answer("200 OK");
  EXPECT_THAT(request, testing::StartsWith("POST /alerts?from=db HTTP/1.1"));
  EXPECT_THAT(request, HasSubstr("Content-Type: application/json"));
  EXPECT_THAT(request, HasSubstr(dead.address()));
}

TEST(JournalDirectories, TakeSmallWritesAndAreStillReadWhenTheFlagIsLeftOut) {
  const ScratchDirectory disks;
  NodeProcess node;
  node.flags = {"--journal-dir", disks.path() + "/a", "--journal-dir", disks.path() + "/b"};
  node.Start();
  node.WaitUntilReady();
  ASSERT_EQ(Outcome(node.Sql("ALTER SYSTEM SET inline_write_bytes = '0B'")), "200");
  ASSERT_EQ(Outcome(node.Sql(
                "CREATE TABLE t (n int, note text) DISTRIBUTED BY (n); "
                "INSERT INTO t SELECT n, 'a small write' FROM generate_series(1, 100) AS n")),
            "200");
  node.Kill();
  const auto holds_the_write = [](const std::string& directory) {
    return std::ranges::any_of(
        std::filesystem::recursive_directory_iterator(directory), [](const auto& file) {
          return file.is_regular_file() &&
                 ReadFile(file.path()).find("a small write") != std::string::npos;
        });
  };
  EXPECT_TRUE(holds_the_write(disks.path() + "/a"));
  EXPECT_TRUE(holds_the_write(disks.path() + "/b"));
  EXPECT_FALSE(holds_the_write(node.data()));

  NodeProcess other;
  other.flags = std::exchange(node.flags, {});
  other.Start();
  other.WaitUntilReady();
  node.Start();
  node.WaitUntilReady();
  EXPECT_EQ(node.Rows("INSERT INTO t VALUES (0); SELECT count(*) FROM t"), "[[101]]");
}

}  // namespace
}  // namespace colonnade::test
