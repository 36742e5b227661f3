#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <string_view>
#include <vector>

#include "net/runtime/thread.h"
#include "node/cli/client/load_tool.h"
#include "node/cli/flag_parser.h"
#include "node/cli/inspect.h"
#include "node/cli/recover.h"
#include "node/cli/serve.h"
#include "node/cli/shell/shell_tool.h"

namespace colonnade::node {
namespace {

struct Tool {
  std::string_view name;
  std::string_view summary;
  int (*run)(Arguments arguments);  // Returns the exit code.
};

const std::vector<Tool> kTools = {
    {"shell", "Run SQL, typed or from a script", RunShell},
    {"load", "Load files into tables", RunLoad},
    {"recover", "Found a new cluster from a survivor", RunRecover},
    {"inspect", "Verify and describe a stopped node's files", RunInspect},
};

int Run(Arguments arguments) {
  std::string footer = "Tools, each with its own --help:\n";
  for (const Tool& tool : kTools) {
    if (arguments.size() > 1 && arguments[1] == tool.name) return tool.run(arguments.subspan(1));
    footer += fmt::format("  {:<10}{}\n", tool.name, tool.summary);
  }
  return RunServer(arguments, footer);
}

// If a standard stream is closed, a data file would get its number, and with it the log's lines.
void OccupyStandardDescriptors() {
  int descriptor = 0;
  do {
    descriptor = open("/dev/null", O_RDWR);
  } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  close(descriptor);
}

}  // namespace
}  // namespace colonnade::node

int main(int argc, char** argv) {
  using namespace colonnade;
  node::OccupyStandardDescriptors();
  std::signal(SIGPIPE, SIG_IGN);
  int exit_code = 0;
  {
    const net::Thread with_a_known_stack("loop",
                                         [&] { exit_code = node::Run({argv, argv + argc}); });
    // Signals must interrupt the thread that does the work, and not this one.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
  }
  return exit_code;
}
