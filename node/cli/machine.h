#pragma once

#include <cstddef>
#include <string>

namespace colonnade::node {

// What this process may use, within its cgroup's limits and its CPU affinity.
size_t UsableCpus();
size_t UsableMemory();

std::string HostName();

// Raises the limit on open files as far as allowed, and returns it.
size_t RaiseDescriptorLimit();

}  // namespace colonnade::node
