#pragma once

#include <cstdint>
#include <map>

#include "catalog/catalog.h"

namespace colonnade::tablet {

// The tablets of one co-location group that own the same slots belong on the same nodes. The
// oldest of them leads: it is placed and balanced for them all, and the others follow it.
class Colocation {
 public:
  explicit Colocation(const catalog::Catalog& catalog);

  // Each follower with its leader.
  const std::map<TabletId, const catalog::Tablet*>& leaders() const { return leaders_; }
  // The bytes that move when the tablet does: its own and its followers'.
  uint64_t BytesWith(const catalog::Tablet& tablet) const;

 private:
  std::map<TabletId, const catalog::Tablet*> leaders_;
  std::map<TabletId, uint64_t> followers_bytes_;
};

}  // namespace colonnade::tablet
