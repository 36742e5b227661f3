#include "test/process/processes.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "base/check.h"

namespace colonnade::test {

std::string NodeBinary() {
  const char* path = std::getenv("COLONNADE_TEST_BINARY");
  return std::filesystem::absolute(path != nullptr ? path : "build/node");
}

Process::Process(std::vector<std::string> command, const std::string& output,
                 const std::string& input) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_ = fork();
  CHECK(pid_ >= 0);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open(input.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

Process::~Process() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  Wait();
}

void Process::Signal(int signal) const {
  CHECK(pid_ > 0);
  kill(pid_, signal);
}

int Process::Wait() {
  int status = 0;
  if (!Eventually([&] { return waitpid(pid_, &status, WNOHANG) == pid_; })) {
    ADD_FAILURE() << "a process does not end";
    return -1;
  }
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Finished RunToEnd(std::vector<std::string> command, std::string_view input) {
  const ScratchDirectory scratch;
  WriteFile(scratch.path() + "/input", input);
  const int exit_code =
      Process(std::move(command), scratch.path() + "/output", scratch.path() + "/input").Wait();
  return {exit_code, ReadFile(scratch.path() + "/output")};
}

std::string ReadFile(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

void WriteFile(const std::string& path, std::string_view content) {
  std::ofstream(path) << content;
}

NodeProcess::~NodeProcess() {
  if (testing::Test::HasFailure() && std::filesystem::is_regular_file(log_path())) {
    std::cerr << "Log of " << address() << ":\n" << ReadFile(log_path());
  }
}

void NodeProcess::Start() {
  std::vector<std::string> command = {binary, "--listen",  address(), "--data",
                                      data(), "--threads", "2"};
  command.insert(command.end(), flags.begin(), flags.end());
  process_.emplace(std::move(command), log_path());
}

void NodeProcess::WaitUntilReady() const {
  ASSERT_TRUE(Eventually([this] { return Get("/ready").status == 200; })) << Get("/ready").body;
}

int NodeProcess::Stop(int signal) {
  process_->Signal(signal);
  const int exit_code = process_->Wait();
  process_.reset();
  return exit_code;
}

size_t NodeProcess::PeakMemory() const {
  constexpr std::string_view kKey = "VmHWM:";
  const std::string status = ReadFile("/proc/" + std::to_string(process_->pid()) + "/status");
  return std::stoul(status.substr(status.find(kKey) + kKey.size())) << 10;
}

HttpReply NodeProcess::Get(std::string_view target) const {
  return TcpClient(port_).Request("GET", target);
}

HttpReply NodeProcess::Post(std::string_view target, std::string_view body) const {
  return TcpClient(port_).Request("POST", target, body);
}

std::string NodeProcess::Rows(std::string_view sql) const {
  const HttpReply reply = Sql(sql);
  return Outcome(reply) == "200" ? At(reply, "/rows")
                                 : std::to_string(reply.status) + " " + reply.body;
}

Cluster::Cluster(size_t size, const std::vector<std::string>& flags) : nodes_(size) {
  std::string peers;
  for (const NodeProcess& node : nodes_) peers += (peers.empty() ? "" : ",") + node.address();
  for (NodeProcess& node : nodes_) {
    node.flags = flags;
    if (size > 1) node.flags.push_back("--peers=" + peers);
  }
  StartAll();
}

void Cluster::StartAll() {
  for (NodeProcess& node : nodes_) {
    if (!node.running()) node.Start();
  }
  for (const NodeProcess& node : nodes_) node.WaitUntilReady();
}

NodeProcess& Cluster::Leader() {
  NodeProcess* leader = &nodes_.front();
  EXPECT_TRUE(Eventually([&] {
    for (NodeProcess& node : nodes_) {
      leader = &node;
      if (node.running() && At(node.Get("/v1/status"), "/role") == "leader") return true;
    }
    return false;
  }));
  return *leader;
}

}  // namespace colonnade::test
