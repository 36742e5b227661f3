#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"
#include "node/cluster/node.h"

namespace colonnade::node {

// While this node leads, posts each new event to alert_webhook, in order, trying a few times. After
// a change of leader the latest may be posted again, so a receiver should go by event_id.
class Webhook {
 public:
  Webhook(Executor& executor, Clock& clock, const Node& node);
  ~Webhook();

 private:
  Task<> Run();
  Task<Status> Post(std::string url, std::string body);

  Executor& executor_;
  Clock& clock_;
  const Node& node_;
  // A receiver may be slow, so a request has a thread of its own and not one of a pool's.
  std::atomic<bool> interrupted_ = false;
  std::thread sender_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
