#include "node/cli/client/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace colonnade::node {
namespace {

constexpr size_t kBarColumns = 24;
constexpr Duration kRedrawInterval = 100ms;

void Draw(const std::string& text) { std::fprintf(stderr, "\r%s\033[K", text.c_str()); }

}  // namespace

std::string DescribeProgress(uint64_t done, std::optional<uint64_t> total, Duration elapsed) {
  const double rate = std::max<uint64_t>(done, 1) / (std::max<Duration>(elapsed, 1ms) / 1.0s);
  const std::string amount = fmt::format("{:.1f} MB  {:.1f} MB/s", done / 1e6, rate / 1e6);
  if (!total || *total < done || *total == 0) return amount;
  return fmt::format("[{:<{}}] {:3}%  {}  {:.0f} s left",
                     std::string(done * kBarColumns / *total, '#'), kBarColumns,
                     done * 100 / *total, amount, (*total - done) / rate);
}

ProgressBar::ProgressBar(std::optional<uint64_t> total)
    : total_(total),
      visible_(isatty(STDERR_FILENO) != 0),
      start_(std::chrono::steady_clock::now()),
      shown_(start_) {}

ProgressBar::~ProgressBar() {
  if (shown_ != start_) Draw("");
}

void ProgressBar::Show(uint64_t done) {
  const Instant now = std::chrono::steady_clock::now();
  if (!visible_ || now < shown_ + kRedrawInterval) return;
  shown_ = now;
  Draw(DescribeProgress(done, total_, now - start_));
}

}  // namespace colonnade::node
