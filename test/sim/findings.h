#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/log.h"

namespace colonnade::sim {

// What one seed came to.
struct Findings {
  // Only the first counts, as the rest tend to follow from it.
  template <typename... Args>
  void Violate(fmt::format_string<Args...> format, Args&&... args) {
    if (!ok()) return;
    violation = fmt::format(format, std::forward<Args>(args)...);
    LogDebug("VIOLATION: {}", violation);
  }
  void Count(const std::string& what) { ++counters[what]; }
  bool ok() const { return violation.empty(); }

  std::string violation;
  std::map<std::string, uint64_t> counters;
  uint64_t fingerprint = 0;
};

}  // namespace colonnade::sim
