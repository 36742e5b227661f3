#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "base/ids.h"

namespace colonnade::node {

// What currval and lastval tell one session. No rollback undoes it.
struct DrawnValues {
  void Forget() {
    const std::scoped_lock lock(mutex);
    current.clear();
    last = {};
  }

  std::mutex mutex;
  std::map<ObjectId, int64_t> current;  // By sequence.
  ObjectId last{};
};

}  // namespace colonnade::node
