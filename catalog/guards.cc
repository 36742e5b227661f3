#include "catalog/guards.h"

#include <algorithm>

#include "catalog/changes.h"
#include "catalog/replication.h"

namespace colonnade::catalog {
namespace {

// The window of each table. A transaction that outlasts it only has to look at the data.
constexpr size_t kListedCommits = 1024;
constexpr size_t kListedHashes = 4 * kMaxGuardHashes;

template <typename Hashes>
bool AnyIn(const std::vector<uint64_t>& sorted, const Hashes& hashes) {
  return std::ranges::any_of(
      hashes, [&](uint64_t hash) { return std::ranges::binary_search(sorted, hash); });
}

const Intent* IntentOfAnother(const Catalog& catalog, ObjectId table, TransactionId transaction) {
  const Intent* intent = FindIntent(catalog, table);
  return intent != nullptr && intent->holder != transaction ? intent : nullptr;
}

// The table that an exclusive intent would keep this change from.
ObjectId TableGrownBy(const Catalog& catalog, const pb::Change& change) {
  if (change.has_add_partitions()) return ObjectId{change.add_partitions().table()};
  if (!change.has_add_part()) return {};
  const Tablet* tablet = catalog.FindTablet(TabletId{change.add_part().tablet()});
  return tablet == nullptr ? ObjectId{} : tablet->table;
}

bool Creates(const pb::Commit& commit, uint64_t table) {
  return std::ranges::any_of(commit.changes(), [&](const pb::Change& change) {
    return (change.has_create_table() && change.create_table().table().id() == table) ||
           change.has_undrop();
  });
}

}  // namespace

Activity ActivityOf(const Catalog& catalog, ObjectId table) {
  const Activity* activity = catalog.activity.Find(table);
  return activity == nullptr ? Activity() : *activity;
}

Version ChangedAt(const Catalog& catalog, ObjectId table) {
  const Activity* activity = catalog.activity.Find(table);
  return activity == nullptr ? 0 : activity->changed_at;
}

const Intent* FindIntent(const Catalog& catalog, ObjectId table) {
  const Activity* activity = catalog.activity.Find(table);
  if (activity == nullptr || !activity->intent) return nullptr;
  return MayCommit(catalog, activity->intent->holder) ? &*activity->intent : nullptr;
}

std::optional<SqlState> CheckGuard(const Catalog& catalog, const pb::Guard& guard,
                                   TransactionId transaction) {
  const ObjectId table{guard.table()};
  if (!catalog.tables.contains(table)) return sqlstate::kSerializationFailure;
  const Activity& activity = catalog.activity.at(table);
  const Version validated = guard.validated_through();
  if (guard.read_all() && activity.changed_at > validated) return sqlstate::kSerializationFailure;

  const auto later = activity.written.LowerBound(validated + 1);
  for (auto commit = later; commit != activity.written.end(); ++commit) {
    if (AnyIn(*commit->second, guard.written()) || AnyIn(*commit->second, guard.read()))
      return sqlstate::kSerializationFailure;
  }
  const bool writes = guard.wrote_unlisted() || !guard.written().empty();
  if (writes && IntentOfAnother(catalog, table, transaction)) return sqlstate::kLockNotAvailable;
  if (((writes || !guard.read().empty()) && activity.listed_after > validated) ||
      (guard.wrote_unlisted() && later != activity.written.end())) {
    return sqlstate::kSnapshotTooOld;
  }
  return std::nullopt;
}

std::optional<SqlState> CheckConflicts(const Catalog& catalog, const pb::Commit& commit) {
  const TransactionId transaction{WriterId{commit.writer()}, commit.sequence()};
  for (const pb::Guard& guard : commit.guards()) {
    if (!catalog.tables.contains(ObjectId{guard.table()}) && Creates(commit, guard.table()))
      continue;
    if (const auto conflict = CheckGuard(catalog, guard, transaction)) return conflict;
  }
  for (const pb::Change& change : commit.changes()) {
    const Intent* intent = IntentOfAnother(catalog, TableGrownBy(catalog, change), transaction);
    if (intent != nullptr && intent->exclusive) return sqlstate::kLockNotAvailable;
  }
  return std::nullopt;
}

void ForgetWrites(Activity& activity, Version through) {
  activity.listed_after = std::max(activity.listed_after, through);
  while (!activity.written.empty() && activity.written.begin()->first <= through) {
    activity.hashes -= activity.written.begin()->second->size();
    activity.written.Erase(activity.written.begin()->first);
  }
}

void RememberWrites(Catalog& catalog, const pb::Guard& guard) {
  const ObjectId table{guard.table()};
  if (!catalog.tables.contains(table) || (!guard.wrote_unlisted() && guard.written().empty()))
    return;
  Activity activity = ActivityOf(catalog, table);
  if (guard.wrote_unlisted() || activity.written.contains(catalog.version)) {
    ForgetWrites(activity, catalog.version);
  } else {
    std::vector<uint64_t> hashes(guard.written().begin(), guard.written().end());
    std::ranges::sort(hashes);
    activity.hashes += hashes.size();
    activity.written.Set(catalog.version,
                         std::make_shared<const std::vector<uint64_t>>(std::move(hashes)));
    while (activity.written.size() > kListedCommits || activity.hashes > kListedHashes) {
      ForgetWrites(activity, activity.written.begin()->first);
    }
  }
  catalog.activity.Set(table, std::move(activity));
}

Status Make(Catalog& catalog, const pb::TakeIntent& change) {
  const ObjectId table{change.table()};
  const TransactionId holder{WriterId{change.writer()}, change.sequence()};
  if (!catalog.tables.contains(table)) return Vanished("table");
  if (!catalog.writers.contains(holder.writer) || !MayCommit(catalog, holder)) {
    return Error(sqlstate::kSerializationFailure, "the transaction has ended");
  }
  const Intent* held = FindIntent(catalog, table);
  if (held != nullptr && held->holder != holder) {
    return Error(sqlstate::kLockNotAvailable, "another transaction is about to commit");
  }
  Activity activity = ActivityOf(catalog, table);
  activity.intent = {holder, change.exclusive() || (held != nullptr && held->exclusive)};
  catalog.activity.Set(table, std::move(activity));
  return Ok();
}

}  // namespace colonnade::catalog
