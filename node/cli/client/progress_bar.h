#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/runtime/clock.h"

namespace colonnade::node {

// "[#####     ]  50%  53.0 MB  106.0 MB/s  1 s left", or only the amount and rate without a total.
std::string DescribeProgress(uint64_t done, std::optional<uint64_t> total, Duration elapsed);

// Shows an upload's progress on standard error, if that is a terminal, and erases it at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::optional<uint64_t> total);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(uint64_t done);

 private:
  const std::optional<uint64_t> total_;
  const bool visible_;
  const Instant start_;
  Instant shown_;
};

}  // namespace colonnade::node
