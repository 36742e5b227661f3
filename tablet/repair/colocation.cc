#include "tablet/repair/colocation.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace colonnade::tablet {

Colocation::Colocation(const catalog::Catalog& catalog) {
  // By group, number of replicas and first slot. A split leaves the later half to start a bundle.
  std::map<std::tuple<ObjectId, uint32_t, uint32_t>, std::vector<const catalog::Tablet*>> bundles;
  for (const auto& [id, table] : catalog.tables) {
    if (table->colocation == ObjectId{} || table->everywhere) continue;
    for (const catalog::Partition& partition : table->partitions) {
      for (const catalog::TabletRange& range : partition.tablets) {
        bundles[{table->colocation, table->replicas, range.first_slot}].push_back(
            catalog.FindTablet(range.tablet));
      }
    }
  }
  for (const auto& [key, bundle] : bundles) {
    const catalog::Tablet* leader = std::ranges::min(bundle, {}, &catalog::Tablet::id);
    for (const catalog::Tablet* tablet : bundle) {
      if (tablet == leader) continue;
      leaders_[tablet->id] = leader;
      followers_bytes_[leader->id] += tablet->bytes;
    }
  }
}

uint64_t Colocation::BytesWith(const catalog::Tablet& tablet) const {
  const auto followers = followers_bytes_.find(tablet.id);
  return tablet.bytes + (followers == followers_bytes_.end() ? 0 : followers->second);
}

}  // namespace colonnade::tablet
