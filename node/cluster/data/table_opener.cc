#include "node/cluster/data/table_opener.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/async/promise.h"
#include "catalog/history.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {
namespace {

// An open part cannot be removed, so none is remembered for longer.
constexpr Duration kKeepPartsOpen = 1s;

Result<std::vector<const catalog::Tablet*>> ManifestsOf(const catalog::Catalog& catalog,
                                                        const TableRead& read) {
  std::vector<const catalog::Tablet*> manifests;
  for (const TabletId id : read.tablets ? *read.tablets : read.table->tablets()) {
    manifests.push_back(catalog.FindTablet(id));
    if (manifests.back() != nullptr) continue;
    return Error(sqlstate::kSnapshotTooOld, "that version of table \"{}\" is no longer kept",
                 read.table->name);
  }
  return manifests;
}

template <typename Wanted>
std::vector<const catalog::Part*> PartsThat(const catalog::Tablet& tablet, Wanted wanted) {
  std::vector<const catalog::Part*> parts;
  for (const auto& [first_row_id, part] : tablet.parts) {
    if (wanted(*part)) parts.push_back(part.get());
  }
  return parts;
}

}  // namespace

TableOpener::TableOpener(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                         Fetcher& fetcher)
    : runtime_(runtime),
      consensus_(consensus),
      store_(store),
      fetcher_(fetcher),
      resolved_(runtime.executor, runtime.clock) {}

Task<Result<tablet::TableSnapshot>> TableOpener::Open(const catalog::Catalog& catalog,
                                                      ObjectId table, Patience patience) {
  return Open(catalog, TableRead{catalog.tables.at(table)}, patience);
}

Task<Result<tablet::TableSnapshot>> TableOpener::Open(const catalog::Catalog& catalog,
                                                      TableRead read, Patience patience) {
  if (read.as_of != 0) CO_TRY(catalog::CheckReadable(catalog, read.table->id, read.as_of));
  const std::vector<const catalog::Tablet*> manifests = CO_TRY(ManifestsOf(catalog, read));
  co_return co_await OpenTablets(read.table, manifests, read.as_of, patience, read.held);
}

Task<Result<tablet::TableSnapshot>> TableOpener::OpenTablets(
    std::shared_ptr<const catalog::Table> table, std::span<const catalog::Tablet* const> manifests,
    Version as_of, Patience patience, const HeldParts* held) {
  std::vector<tablet::OpenPart> parts;
  for (const catalog::Tablet* manifest : manifests) {
    if (manifest->parts.empty()) continue;
    const auto is_later = [&](const catalog::Part& part) { return part.version > as_of; };
    if (as_of == 0 || PartsThat(*manifest, is_later).empty()) {
      const tablet::TabletViewPtr view = CO_TRY(co_await OpenTablet(*manifest, patience, held));
      parts.insert(parts.end(), view->parts.begin(), view->parts.end());
      continue;
    }
    const std::vector<const catalog::Part*> needed = PartsThat(*manifest, [&](const auto& part) {
      return part.content != catalog::PartContent::kPast || is_later(part);
    });
    for (int tries = 1;; ++tries) {
      const auto open = CO_TRY(co_await OpenParts(*manifest, needed, held, patience));
      Result<tablet::TableSnapshot> rows = co_await Offload(
          runtime_.executor, Pool::kCompute, [&] { return tablet::RowsAt(table, open, as_of); });
      if (store_.NoteDamage(open) && tries < kMostOpenings * std::ssize(open)) continue;
      std::ranges::move(CO_TRY(std::move(rows)).parts, std::back_inserter(parts));
      break;
    }
  }
  co_return tablet::SnapshotOf(std::move(table), std::move(parts));
}

Task<Result<tablet::TableChanges>> TableOpener::OpenChanges(const catalog::Catalog& catalog,
                                                            TableRead read, Version after,
                                                            Patience patience) {
  for (int tries = 1;; ++tries) {
    const auto open = CO_TRY(co_await OpenPartsAfter(catalog, read, after, patience));
    if (open.empty()) co_return tablet::TableChanges{{read.table}, {read.table}};
    Result<tablet::TableChanges> changes = co_await Offload(runtime_.executor, Pool::kCompute, [&] {
      return tablet::ChangesAfter(read.table, open, after);
    });
    if (!store_.NoteDamage(open) || tries >= kMostOpenings * std::ssize(open)) co_return changes;
  }
}

Task<Result<std::vector<tablet::OpenPart>>> TableOpener::OpenPartsAfter(
    const catalog::Catalog& catalog, TableRead read, Version after, Patience patience) {
  std::vector<tablet::OpenPart> parts;
  const std::vector<const catalog::Tablet*> manifests = CO_TRY(ManifestsOf(catalog, read));
  for (const catalog::Tablet* manifest : manifests) {
    if (manifest->version <= after) continue;
    const bool has_marks =
        !PartsThat(*manifest, [&](const catalog::Part& part) {
           return part.version > after && part.content == catalog::PartContent::kMarks;
         }).empty();
    std::vector<const catalog::Part*> needed = PartsThat(*manifest, [&](const auto& part) {
      return part.version > after || (has_marks && part.content == catalog::PartContent::kRows);
    });
    std::ranges::move(CO_TRY(co_await OpenParts(*manifest, std::move(needed), read.held, patience)),
                      std::back_inserter(parts));
  }
  co_return parts;
}

Task<Result<tablet::TabletViewPtr>> TableOpener::OpenTablet(const catalog::Tablet& manifest,
                                                            Patience patience,
                                                            const HeldParts* held) {
  for (int tries = 1;;) {
    tablet::ViewUpdate update(manifest, consensus_.catalog()->FindTablet(manifest.id),
                              recent_[manifest.id]);
    if (update.unchanged() != nullptr) co_return update.unchanged();
    update.SetOpened(CO_TRY(co_await OpenParts(manifest, update.parts_to_open(), held, patience)));
    if (!update.has_marks_to_apply()) co_return Remember(manifest.id, CO_TRY(update.Finish()));

    // Whoever is at it now is likely to do most of this one's work.
    if (!resolving_.insert(manifest.id).second) {
      co_await resolved_.Wait();
      continue;
    }
    const Result<tablet::TabletViewPtr> view =
        co_await Offload(runtime_.executor, Pool::kCompute, [&] { return update.Finish(); });
    resolving_.erase(manifest.id);
    resolved_.NotifyAll();
    if (view.ok()) co_return Remember(manifest.id, *view);
    // A try stops at the first damaged file, so each of them may need its own.
    if (!store_.NoteDamage(update.parts()) || tries++ >= kMostOpenings * std::ssize(update.parts()))
      co_return view;
  }
}

Task<Result<std::vector<tablet::OpenPart>>> TableOpener::OpenParts(
    const catalog::Tablet& manifest, std::vector<const catalog::Part*> parts, const HeldParts* held,
    Patience patience) {
  if (held == nullptr || held->empty()) {
    co_return co_await fetcher_.OpenParts(manifest, parts, patience);
  }
  std::vector<const catalog::Part*> stored = parts;
  std::erase_if(stored, [&](const catalog::Part* part) { return held->contains(part->id); });
  std::vector<tablet::OpenPart> fetched =
      CO_TRY(co_await fetcher_.OpenParts(manifest, stored, patience));
  std::vector<tablet::OpenPart> open;
  auto next = fetched.begin();
  for (const catalog::Part* part : parts) {
    const auto own = held->find(part->id);
    open.push_back(own == held->end() ? std::move(*next++)
                                      : tablet::Placed(own->second, manifest.id, *part));
  }
  co_return open;
}

tablet::TabletViewPtr TableOpener::Remember(TabletId id, tablet::TabletViewPtr view) {
  recent_[id].Add(view);
  if (!std::exchange(is_releasing_, true)) tasks_.Spawn(ReleaseParts());
  return view;
}

Task<> TableOpener::ReleaseParts() {
  while (is_releasing_) {
    co_await Sleep(runtime_.clock, kKeepPartsOpen);
    is_releasing_ = false;
    for (auto entry = recent_.begin(); entry != recent_.end();) {
      const bool was_in_use = entry->second.Release();
      is_releasing_ |= was_in_use;
      const catalog::Tablet* tablet = consensus_.catalog()->FindTablet(entry->first);
      const bool is_of_use = was_in_use || (tablet != nullptr && tablet->marks > 0);
      entry = is_of_use && !entry->second.views().empty() ? std::next(entry) : recent_.erase(entry);
    }
  }
}

}  // namespace colonnade::node
