#include "node/cli/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <vector>

namespace colonnade::node {
namespace {

// The folders of the process's cgroup and of those above it, for both versions of cgroups.
std::vector<std::string> CgroupFolders(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {  // "id:controllers:/path"
    const bool unified = line.starts_with("0::");
    const size_t slash = line.find('/');
    if (slash == std::string::npos || (!unified && line.find(controller) > slash)) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller;
    for (std::string path = line.substr(slash); !path.empty(); path.erase(path.rfind('/'))) {
      folders.push_back(root + path + "/");
    }
    folders.push_back(root + "/");
  }
  return folders;
}

// Zero if the file is absent or says that there is no limit.
size_t NumberIn(const std::string& path, int position = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) file >> number;
  return file ? std::max<int64_t>(number, 0) : 0;
}

}  // namespace

size_t UsableCpus() {
  cpu_set_t allowed;
  size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
  const auto limit = [&](size_t quota, size_t period) {
    if (quota > 0 && period > 0) cpus = std::min(cpus, (quota + period - 1) / period);
  };
  for (const std::string& folder : CgroupFolders("cpu")) {
    limit(NumberIn(folder + "cpu.max"), NumberIn(folder + "cpu.max", 1));
    limit(NumberIn(folder + "cpu.cfs_quota_us"), NumberIn(folder + "cpu.cfs_period_us"));
  }
  return cpus;
}

size_t UsableMemory() {
  size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& folder : CgroupFolders("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const size_t limit = NumberIn(folder + file); limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

std::string HostName() {
  char name[HOST_NAME_MAX + 1] = {};
  return gethostname(name, HOST_NAME_MAX) == 0 ? name : "localhost";
}

size_t RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised = {limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace colonnade::node
