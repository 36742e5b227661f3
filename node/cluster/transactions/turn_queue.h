#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"

namespace colonnade::node {

// Lines up this node's transactions that lost a conflict, so that rivals for a hot row run one
// after another, in order of arrival. It only saves work: the catalog decides every conflict.
class TurnQueue {
 public:
  // A place in the line of each name. It joins them all at once, so there is no deadlock.
  class Turn {
   public:
    Turn(TurnQueue& queue, std::vector<uint64_t> names, Executor& executor);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // Until it is first in every line, or the request is stopped.
    Task<Status> Wait(const RequestContext& request);

   private:
    bool IsFirst() const;

    TurnQueue& queue_;
    const std::vector<uint64_t> names_;
    const Promise<bool> first_;
  };

  bool IsAnyTaken(std::span<const uint64_t> names) const;
  bool empty() const { return lines_.empty(); }

 private:
  std::map<uint64_t, std::deque<Turn*>> lines_;
};

}  // namespace colonnade::node
