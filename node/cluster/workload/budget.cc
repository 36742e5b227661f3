#include "node/cluster/workload/budget.h"

#include <algorithm>

#include "net/runtime/allocator.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {
namespace {

size_t SetAside(size_t limit) { return std::min(limit / 3, (size_t{48} << 20) + limit / 16); }

}  // namespace

MemoryBudget::MemoryBudget(size_t limit, tablet::PartStore& store)
    : store_(store),
      whole_limit_(limit),
      memory_(limit - SetAside(limit)),
      memstore_(MemoryAccount::kUnlimited, &memory_) {
  memory_.Watch(limit / 64 + 1, [this] {
    FitCache();
    const size_t used = memory_.used();
    const size_t before = used_when_watched_.exchange(used);
    if (used > before) net::MakeRoomFor(used - before);
  });
  Refresh();
}

void MemoryBudget::FitCache() {
  // What is used has copies and scraps beside it that are not charged.
  const size_t taken = std::min(memory_.used() + memory_.used() / 2, memory_.limit());
  store_.cache().SetCapacity(std::min(CacheBytes(whole_limit_), memory_.limit() - taken));
}

void MemoryBudget::Refresh() {
  const size_t now = store_.memstore_bytes();
  const size_t before = memstore_.used();
  if (now > before) memstore_.ReserveAnyway(now - before);
  if (now < before) memstore_.Release(before - now);
}

MemoryBudget::Use MemoryBudget::use() {
  Refresh();
  return {whole_limit_, memory_.used() - memstore_.used(), memstore_.used(),
          store_.cache().used_bytes()};
}

void MemoryBudget::ApplyCaps(MemoryAccount& account, const catalog::Catalog& catalog,
                             catalog::RoleId role, const std::string& database) {
  const auto apply = [&](Caps& caps, std::string_view kind, const auto& capped) {
    if (capped.memory_limit == 0) return;
    const auto [cap, is_new] = caps.try_emplace(Raw(capped.id));
    if (is_new) cap->second.set_owner(fmt::format("{} \"{}\"", kind, capped.name));
    cap->second.set_limit(capped.memory_limit);
    account.AddCap(cap->second);
  };
  if (const auto* found = catalog.access.roles.Find(role)) apply(role_caps_, "user", **found);
  if (const catalog::Object* found = catalog.Find(catalog::kRoot, database)) {
    apply(database_caps_, "database", *found);
  }
}

}  // namespace colonnade::node
