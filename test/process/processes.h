#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "test/support/json_reply.h"
#include "test/support/scratch_directory.h"
#include "test/support/tcp_client.h"

namespace colonnade::test {

// The product's binary, from COLONNADE_TEST_BINARY.
std::string NodeBinary();

// A child process, killed when this goes away or the test dies.
class Process {
 public:
  // The command is looked up in PATH. Both standard streams are appended to the file at `output`.
  Process(std::vector<std::string> command, const std::string& output,
          const std::string& input = "/dev/null");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  // The exit code, or 128 plus the signal.
  int Wait();

 private:
  pid_t pid_;
};

struct Finished {
  int exit_code = 0;
  std::string output;
};
Finished RunToEnd(std::vector<std::string> command, std::string_view input = "");

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view content);

// A node on a loopback port, with a data directory that outlasts its restarts.
class NodeProcess {
 public:
  NodeProcess() = default;
  ~NodeProcess();  // Shows the log if the test has failed.

  void Start();
  void WaitUntilReady() const;
  void Kill() { process_.reset(); }
  int Stop(int signal);  // Returns the exit code.
  bool running() const { return process_.has_value(); }
  const Process& process() const { return *process_; }

  uint16_t port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string data() const { return scratch_.path() + "/data"; }
  std::string log_path() const { return scratch_.path() + "/log"; }
  size_t PeakMemory() const;

  HttpReply Get(std::string_view target) const;
  HttpReply Post(std::string_view target, std::string_view body) const;
  HttpReply Sql(std::string_view sql) const { return Post("/v1/sql", sql); }
  // The rows as JSON, or the whole reply if it failed.
  std::string Rows(std::string_view sql) const;

  std::string binary = NodeBinary();
  std::vector<std::string> flags;

 private:
  const uint16_t port_ = UnusedPort();
  ScratchDirectory scratch_;
  std::optional<Process> process_;
};

// Founders, started and ready.
class Cluster {
 public:
  explicit Cluster(size_t size, const std::vector<std::string>& flags = {});

  NodeProcess& operator[](size_t index) { return nodes_[index % nodes_.size()]; }
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }

  // Starts the nodes that are not running, and waits for all.
  void StartAll();
  NodeProcess& Leader();

 private:
  std::deque<NodeProcess> nodes_;
};

}  // namespace colonnade::test
