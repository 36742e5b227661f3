#pragma once

#include <pthread.h>

#include <string>

#include "base/callback.h"

namespace colonnade::net {

// A named thread whose stack does not depend on `ulimit -s`, as the depth limits of the parser and
// planner count on its size. It is joined when this goes away.
class Thread {
 public:
  static constexpr size_t kStackBytes = size_t{16} << 20;

  Thread(std::string name, Job body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

 private:
  std::string name_;
  Job body_;
  pthread_t handle_{};
};

}  // namespace colonnade::net
