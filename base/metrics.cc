#include "base/metrics.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace colonnade::metrics {
namespace {

constexpr int64_t kBoundMicros[] = {
    100,     250,     500,     1'000,     2'500,     5'000,     10'000,     25'000,     50'000,
    100'000, 250'000, 500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000, 30'000'000, 60'000'000};

// Changed only while the program starts.
constinit const Metric* registered = nullptr;

}  // namespace

void Page::Add(std::string_view name, std::string_view type, std::string_view help,
               std::string_view suffix, std::string_view labels, double value) {
  const std::string full =
      fmt::format("{}{}", name.starts_with("process_") ? "" : "colonnade_", name);
  std::string& family = families_[full];
  if (family.empty()) family = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", full, help, type);
  family += labels.empty() ? fmt::format("{}{} {}\n", full, suffix, value)
                           : fmt::format("{}{}{{{}}} {}\n", full, suffix, labels, value);
}

void Page::Gauge(std::string_view name, std::string_view help, double value,
                 std::string_view labels) {
  Add(name, "gauge", help, "", labels, value);
}

void Page::Counter(std::string_view name, std::string_view help, double value,
                   std::string_view labels) {
  Add(name, "counter", help, "", labels, value);
}

void Page::AddRegistered() {
  for (const Metric* metric = registered; metric != nullptr; metric = metric->next_)
    metric->Write(*this);
}

std::string Page::ToString() const {
  std::string text;
  for (const auto& [name, family] : families_) text += family;
  return text;
}

Metric::Metric(std::string_view name, std::string_view help, std::string_view labels)
    : name_(name), help_(help), labels_(labels), next_(std::exchange(registered, this)) {}

void Counter::Write(Page& page) const {
  page.Counter(name_, help_, static_cast<double>(count_.load(std::memory_order_relaxed)), labels_);
}

void Histogram::Observe(std::chrono::nanoseconds duration) {
  const int64_t micros = std::max<int64_t>(0, duration / std::chrono::microseconds(1));
  counts_[std::ranges::lower_bound(kBoundMicros, micros) - kBoundMicros].fetch_add(
      1, std::memory_order_relaxed);
  total_micros_.fetch_add(micros, std::memory_order_relaxed);
}

void Histogram::Write(Page& page) const {
  static_assert(std::tuple_size_v<decltype(counts_)> == std::size(kBoundMicros) + 1);
  const auto seconds = [](auto micros) { return static_cast<double>(micros) / 1e6; };
  double count = 0;
  for (size_t i = 0; i < counts_.size(); ++i) {
    count += static_cast<double>(counts_[i].load(std::memory_order_relaxed));
    const std::string bound =
        i < std::size(kBoundMicros) ? fmt::format("{}", seconds(kBoundMicros[i])) : "+Inf";
    page.Add(name_, "histogram", help_, "_bucket",
             fmt::format("{}{}le=\"{}\"", labels_, labels_.empty() ? "" : ",", bound), count);
  }
  page.Add(name_, "histogram", help_, "_sum", labels_,
           seconds(total_micros_.load(std::memory_order_relaxed)));
  page.Add(name_, "histogram", help_, "_count", labels_, count);
}

}  // namespace colonnade::metrics
