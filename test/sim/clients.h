#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/async/task.h"
#include "base/callback.h"
#include "test/sim/stage.h"

namespace colonnade::sim {

// A whole cluster may still refuse a request, as when leadership moves, but not for this long.
inline constexpr Duration kLongestOutage = 30s;

int64_t Number(const std::string& text);

// Clients of one kind, with tables of their own, who work through any node and check what they
// hear.
class Clients {
 public:
  Clients(Stage& stage, std::string_view name, size_t count)
      : stage_(stage), name_(name), count_(count) {}
  virtual ~Clients() = default;

  virtual Task<> Prepare() = 0;
  // The cluster is whole when they start.
  virtual void Start();
  void Stop();
  // Nothing, once all have stopped.
  std::string FindBusy() const;
  // With the faults over and the clients stopped: all must work again, and every rule must hold.
  virtual Task<> Prove() = 0;

 protected:
  using Excuse = Callback<bool(const Error&)>;

  virtual Task<> Act(size_t client) = 0;

  // Counts the outcome under `kind`.
  Task<Result<Answer>> Send(std::string_view kind, size_t node, Request request);
  Task<Result<Answer>> Ask(std::string_view kind, std::string sql);
  // Sends it under one label until it is acknowledged.
  Task<Answer> Insist(std::string_view kind, std::string sql, Excuse excuse = {});
  // Whether a fault explains the error. If none does, that is a violation.
  bool Explain(const Error& error);
  // Between the attempts at something that must work by the deadline.
  Task<> WaitToRetry(Duration deadline, std::string what);

  bool stopping() const { return stopping_; }

  Stage& stage_;
  Random& random_ = stage_.random;
  Findings& findings_ = stage_.findings;

 private:
  Task<> Run(size_t client);

  const std::string_view name_;
  const size_t count_;
  size_t running_ = 0;
  bool stopping_ = false;
  uint64_t labels_ = 0;
  std::string last_error_;
};

}  // namespace colonnade::sim
