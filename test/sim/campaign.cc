#include "test/sim/campaign.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <deque>
#include <sstream>

#include "base/check.h"
#include "base/metrics.h"
#include "net/runtime/block_cache.h"
#include "test/sim/trial.h"

namespace colonnade::sim {
namespace {

constexpr rlim_t kCpuSecondsPerSeed = 120;

struct Child {
  uint64_t seed;
  pid_t process;
  int output;
};

// The product's own counters, which belong to the process and so to all of a seed's nodes.
void AddMetrics(Findings& findings) {
  metrics::Page page;
  page.AddRegistered();
  std::istringstream lines(page.ToString());
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#') || line.find("_total") == std::string::npos) continue;
    const size_t space = line.rfind(' ');
    findings.counters["metric: " + line.substr(0, space)] = std::stod(line.substr(space));
  }
}

// It prints a line for each counter, an empty line, and the violation.
Child Launch(uint64_t seed) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  const pid_t process = fork();
  CHECK(process >= 0);
  if (process != 0) {
    close(ends[1]);
    return {seed, process, ends[0]};
  }
  const rlimit limit{kCpuSecondsPerSeed, kCpuSecondsPerSeed + 1};
  setrlimit(RLIMIT_CPU, &limit);
  net::SetBlockCacheEnabled(true);
  Findings findings = RunTrial(seed);
  AddMetrics(findings);
  for (const auto& [name, count] : findings.counters) {
    dprintf(ends[1], "%s\n", fmt::format("{} {}", count, name).c_str());
  }
  dprintf(ends[1], "\n%s", findings.violation.c_str());
  _exit(0);
}

void Collect(const Child& child, CampaignResult& result) {
  std::stringstream output;
  char block[4096];
  for (ssize_t size = 0; (size = read(child.output, block, sizeof(block))) > 0;) {
    output.write(block, size);
  }
  close(child.output);
  int status = 0;
  CHECK(waitpid(child.process, &status, 0) == child.process);

  for (std::string line; std::getline(output, line) && !line.empty();) {
    result.counters[line.substr(line.find(' ') + 1)] += std::stoull(line);
  }
  std::string violation;
  std::getline(output, violation, '\0');
  if (status != 0) {
    violation = fmt::format("the process died: {}",
                            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
  }
  ++result.seeds_run;
  if (violation.empty()) return;
  fmt::print(stderr, "seed {}: {}\n", child.seed, violation);
  result.failures.emplace(child.seed, violation);
}

}  // namespace

CampaignResult Run(const Campaign& campaign) {
  CampaignResult result;
  std::deque<Child> children;
  for (uint64_t launched = 0;;) {
    const bool has_more =
        launched < campaign.seeds && result.failures.size() < campaign.most_failures;
    if (has_more && children.size() < campaign.processes) {
      children.push_back(Launch(campaign.first_seed + launched++));
    } else if (!children.empty()) {
      Collect(children.front(), result);
      children.pop_front();
    } else {
      return result;
    }
  }
}

}  // namespace colonnade::sim
