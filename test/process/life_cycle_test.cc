#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Program, PrintsHelpAndItsVersion) {
  const Finished help = RunToEnd({NodeBinary(), "--help"});
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_THAT(help.output, ContainsRegex("--peers.*COLONNADE_PEERS"));
  const Finished version = RunToEnd({NodeBinary(), "--version"});
  EXPECT_EQ(version.exit_code, 0);
  EXPECT_THAT(version.output, ContainsRegex("^colonnade [0-9]+\\.[0-9]+"));
}

TEST(Program, RefusesABadFlagInOneLineAndTouchesNothing) {
  const ScratchDirectory scratch;
  const std::string data = scratch.path() + "/data";
  const std::pair<std::string, const char*> cases[] = {
      {"--frobnicate", "--frobnicate"},
      {"frobnicate", "frobnicate"},
      {"--threads=0", "--threads"},
      {"--threads=many", "--threads"},
      {"--memory-limit=lots", "--memory-limit"},
      {"--listen=127.0.0.1:70000", "--listen"},
      {"--listen=0.0.0.0:0", "--insecure"},
      {"--peers", "--peers"},
      {"--zone=\xff", "--zone"},
      {"--secret-file=secret", "cannot read secret"},
      {"--tls-cert=cert.pem", "go together"},
      {"COLONNADE_THREADS=0", "--threads"},
      {"COLONNADE_INSECURE=perhaps", "--insecure"},
      {"COLONNADE_SECRET= ", "is blank"},
      {"COLONNADE_TLS_KEY=key.pem", "go together"},
  };
  for (const auto& [word, complaint] : cases) {
    std::vector<std::string> command = {"env", NodeBinary(), "--data", data};
    command.insert(word.starts_with("COLONNADE_") ? command.begin() + 1 : command.end(), word);
    const Finished run = RunToEnd(command);
    EXPECT_EQ(run.exit_code, 2) << word;
    EXPECT_THAT(run.output, HasSubstr(complaint));
    EXPECT_EQ(std::ranges::count(run.output, '\n'), 1) << run.output;
  }
  EXPECT_FALSE(std::filesystem::exists(data));
}

TEST(Program, TakesFlagsFromTheEnvironmentAndAPortFromTheKernel) {
  const ScratchDirectory scratch;
  const std::string log = scratch.path() + "/log";
  const Process node({"env", "COLONNADE_LISTEN=127.0.0.1:0", "COLONNADE_THREADS=3",
                      "COLONNADE_DATA=" + scratch.path() + "/a/b", NodeBinary()},
                     log);
  constexpr std::string_view kListening = "listening on http://127.0.0.1:";
  ASSERT_TRUE(Eventually([&] { return ReadFile(log).find(kListening) != std::string::npos; }))
      << ReadFile(log);
  const std::string text = ReadFile(log);
  EXPECT_THAT(text, ContainsRegex("^20[0-9-]{8}T[0-9:.]{12}Z INFO "));
  TcpClient client(std::stoi(text.substr(text.find(kListening) + kListening.size())));
  EXPECT_EQ(At(client.Request("GET", "/v1/status"), "/threads"), "3");
}

TEST(Program, AllocatesWithMimalloc) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "sanitizers bring their own allocator";
#endif
  Cluster one(1);
  EXPECT_TRUE(Eventually(
      [&] { return ReadFile(one[0].log_path()).find("allocator mimalloc") != std::string::npos; }));
}

TEST(Program, LocksItsDirectoryAndItsPort) {
  Cluster one(1);
  const Finished same_directory =
      RunToEnd({NodeBinary(), "--data", one[0].data(), "--listen", "127.0.0.1:0"});
  EXPECT_EQ(same_directory.exit_code, 1);
  EXPECT_THAT(same_directory.output, ContainsRegex("colonnade: .*" + one[0].data()));
  const ScratchDirectory other;
  const Finished same_port =
      RunToEnd({NodeBinary(), "--data", other.path(), "--listen", one[0].address()});
  EXPECT_EQ(same_port.exit_code, 1);
  EXPECT_THAT(same_port.output, HasSubstr("already in use"));
  EXPECT_EQ(one[0].Rows("SELECT 1"), "[[1]]");
}

TEST(Program, KeepsItsDataAndIdentityHoweverItIsStopped) {
  Cluster one(1);
  NodeProcess& node = one[0];
  const std::string id = At(node.Get("/v1/status"), "/node_id");
  ASSERT_EQ(Outcome(node.Sql("CREATE TABLE t (n int)")), "200");
  int rows = 0;
  for (const int signal : {SIGTERM, SIGINT, SIGKILL}) {
    ASSERT_EQ(Outcome(node.Sql("INSERT INTO t VALUES (1)")), "200");
    ASSERT_EQ(Outcome(node.Post("/v1/load/t", "n\n2\n3\n")), "200");
    const TcpClient idle(node.port());
    EXPECT_EQ(node.Stop(signal), signal == SIGKILL ? 128 + SIGKILL : 0);
    one.StartAll();
    EXPECT_EQ(node.Rows("SELECT count(*) FROM t"), fmt::format("[[{}]]", rows += 3));
    EXPECT_EQ(At(node.Get("/v1/status"), "/node_id"), id);
  }
}

TEST(Program, StopsCleanlyInTheMiddleOfAnUpload) {
  Cluster one(1);
  NodeProcess& node = one[0];
  ASSERT_EQ(Outcome(node.Sql("CREATE TABLE t (n int)")), "200");
  TcpClient uploader(node.port());
  uploader.Send(RequestHead("POST", "/v1/load/t", 100, "Expect: 100-continue\r\n") + "1\n2\n");
  ASSERT_EQ(uploader.ReadReply().status, 100);
  EXPECT_EQ(node.Stop(SIGTERM), 0);
  EXPECT_EQ(Outcome(uploader.ReadReply()), "503 57P01");
  one.StartAll();
  EXPECT_EQ(node.Rows("SELECT count(*) FROM t"), "[[0]]");
}

TEST(Program, ServesAndStopsWhileNobodyReadsItsLog) {
  NodeProcess node;
  ASSERT_EQ(mkfifo(node.log_path().c_str(), 0600), 0);
  const int pipe = open(node.log_path().c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  while (write(pipe, "x", 1) == 1) {
  }
  node.Start();
  node.WaitUntilReady();
  EXPECT_EQ(Outcome(node.Sql("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")), "200");
  EXPECT_EQ(node.Stop(SIGTERM), 0);
  close(pipe);
}

}  // namespace
}  // namespace colonnade::test
