#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

// The process's measurements, for /metrics. Define one at namespace scope beside the code that it
// counts. An update is one or two relaxed atomic additions, from any thread. They are only ever
// reported: no decision may depend on one.
//
//   metrics::Counter merges("merges_total", "Merges that this node has committed.");
namespace colonnade::metrics {

// Prometheus's text format. Names get the prefix "colonnade_", but for those of the process.
class Page {
 public:
  // `labels` is written as between the braces: `kind="flush"`.
  void Gauge(std::string_view name, std::string_view help, double value,
             std::string_view labels = "");
  void Counter(std::string_view name, std::string_view help, double value,
               std::string_view labels = "");
  void AddRegistered();
  std::string ToString() const;

 private:
  friend class Histogram;
  void Add(std::string_view name, std::string_view type, std::string_view help,
           std::string_view suffix, std::string_view labels, double value);

  std::map<std::string, std::string, std::less<>> families_;
};

// Several may share a name and differ in their labels.
class Metric {
 public:
  Metric(std::string_view name, std::string_view help, std::string_view labels = "");
  Metric(const Metric&) = delete;
  Metric& operator=(const Metric&) = delete;

 protected:
  ~Metric() = default;

  const std::string_view name_;
  const std::string_view help_;
  const std::string_view labels_;

 private:
  friend class Page;
  virtual void Write(Page& page) const = 0;

  const Metric* const next_;
};

class Counter final : public Metric {
 public:
  using Metric::Metric;
  void Add(uint64_t amount = 1) { count_.fetch_add(amount, std::memory_order_relaxed); }

 private:
  void Write(Page& page) const override;

  std::atomic<uint64_t> count_ = 0;
};

// Of durations, from 100 microseconds to a minute.
class Histogram final : public Metric {
 public:
  using Metric::Metric;
  void Observe(std::chrono::nanoseconds duration);

 private:
  void Write(Page& page) const override;

  std::array<std::atomic<uint64_t>, 19> counts_{};
  std::atomic<uint64_t> total_micros_ = 0;
};

}  // namespace colonnade::metrics
