#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/persistent_map.h"
#include "catalog/manifest.h"

namespace colonnade::catalog {

// A transaction's claim to commit to a table before anyone else. It lasts as long as that
// transaction may commit, so nothing has to release it.
struct Intent {
  TransactionId holder;
  bool exclusive = false;  // It holds back blind appends too.
};

// The recent writes to one table, against which commits are checked (catalog/guards.h).
struct Activity {
  Version changed_at = 0;  // When its rows or its definition last changed.
  Version horizon = 0;     // A forced drop of its partitions made earlier versions unreadable.
  // `written` has the sorted hashes of every guarded commit after this version.
  Version listed_after = 0;
  PersistentMap<Version, std::shared_ptr<const std::vector<uint64_t>>> written;
  size_t hashes = 0;
  std::optional<Intent> intent;
};

}  // namespace colonnade::catalog
