#include "node/cluster/transactions/shared_commits.h"

#include <algorithm>
#include <utility>

#include "base/vector/hash.h"
#include "catalog/guards.h"
#include "node/cluster/transactions/key_checks.h"
#include "node/cluster/transactions/transaction.h"

namespace colonnade::node {
namespace {

constexpr size_t kGroupBytes = size_t{1} << 20;
// Larger writes have little to gain.
constexpr size_t kMemberBytes = size_t{128} << 10;

// One is in the log while the next is on its way there. More would only be smaller.
constexpr size_t kMostGroups = 2;

constexpr std::optional<Version> kOnItsOwn;

std::vector<uint64_t> ClaimsOf(const SmallWrite& write) {
  std::vector<uint64_t> claims = write.footprint.keys;
  claims.insert(claims.end(), write.footprint.rows.begin(), write.footprint.rows.end());
  claims.insert(claims.end(), write.footprint.read.begin(), write.footprint.read.end());
  if (!write.label.empty()) claims.push_back(HashString(write.label));
  return claims;
}

// Whether nothing up to this catalog stands in its way, but perhaps for its keys.
bool IsClear(const catalog::Catalog& latest, const SmallWrite& write) {
  const ObjectId id = write.table->id;
  if (latest.FindTable(id) != write.table.get()) return false;
  if (write.is_doubted && latest.defined_at > write.snapshot->version &&
      !BindsAlike(*write.snapshot, latest, id))
    return false;
  if (!write.label.empty() && latest.labels.by_name.contains(write.label)) return false;
  const catalog::Intent* intent = catalog::FindIntent(latest, id);
  if (intent != nullptr && (intent->exclusive || write.footprint.writes())) return false;
  if (!write.footprint.needs_guard() || write.rows.has_unchecked_keys) return true;
  return !catalog::CheckGuard(latest, write.footprint.ToGuard(id, write.snapshot->version), {});
}

// Which of the writes with unchecked keys would add one that the table has.
Task<Result<std::vector<bool>>> FindDuplicates(RequestContext& request, Transaction& transaction,
                                               std::span<const SmallWrite* const> writes) {
  std::vector<bool> duplicates(writes.size());
  std::vector<Batch> pieces;
  std::vector<size_t> writer_of_row;
  for (size_t i = 0; i < writes.size(); ++i) {
    if (!writes[i]->rows.has_unchecked_keys) continue;
    for (const auto& [place, changes] : writes[i]->rows.changes) {
      pieces.push_back(changes->added);
      writer_of_row.insert(writer_of_row.end(), changes->added.rows, i);
    }
  }
  if (pieces.empty()) co_return duplicates;
  const Batch rows = Concatenate(pieces);
  const catalog::Table& table = *writes[0]->table;
  for (const catalog::Key& key : table.keys) {
    const tablet::KeyMatches found =
        CO_TRY(co_await FindRows(request, transaction, table, key, rows));
    for (const uint32_t row : found.keys) duplicates[writer_of_row[row]] = true;
  }
  co_return duplicates;
}

}  // namespace

bool BindsAlike(const catalog::Catalog& then, const catalog::Catalog& now, ObjectId table) {
  if (then.FindTable(table) != now.FindTable(table)) return false;
  for (ObjectId id = table; id != catalog::kRoot; id = then.objects.at(id).parent) {
    const catalog::Object& before = then.objects.at(id);
    if (now.Find(before.parent, before.name) != now.objects.Find(id)) return false;
  }
  return then.access.changed_at == now.access.changed_at;
}

Task<Result<std::optional<Version>>> SharedCommits::Commit(const RequestContext& request,
                                                           SmallWrite write) {
  if (write.rows.bytes > kMemberBytes || write.rows_rejected > 0) co_return kOnItsOwn;
  CO_TRY(request.CheckNotStopped());
  const ObjectId table = write.table->id;
  std::vector<uint64_t> claims = ClaimsOf(write);
  const auto member = std::make_shared<Member>(
      Member{std::move(write), std::move(claims), Promise<Verdict>(request.runtime.executor)});
  queues_[table].waiting.push_back(member);
  StartGroup(table);
  const Instant limit =
      request.options.timeout ? request.patience.For(*request.options.timeout) : kNever;
  if (auto verdict = co_await member->verdict.WaitUntil(request.runtime.clock, limit))
    co_return std::move(*verdict);
  if (member->is_taken) co_return UnknownCommitOutcome();
  std::erase(queues_.at(table).waiting, member);
  co_return Error(sqlstate::kUnavailable, "the writes before this one have not been stored yet");
}

// A write that has a claim in common with an undecided one waits to see how that ends.
void SharedCommits::StartGroup(ObjectId table) {
  TableQueue& queue = queues_.at(table);
  if (queue.is_storing || queue.groups == kMostGroups) return;
  Group group;
  size_t bytes = 0;
  size_t hashes = 0;
  std::erase_if(queue.waiting, [&](const std::shared_ptr<Member>& member) {
    const size_t more = member->write.footprint.size();
    if (bytes > kGroupBytes || hashes + more > catalog::kMaxGuardHashes) return false;
    if (std::ranges::any_of(member->claims, [&](uint64_t c) { return queue.claimed.contains(c); }))
      return false;
    queue.claimed.insert(member->claims.begin(), member->claims.end());
    bytes += member->write.rows.bytes;
    hashes += more;
    member->is_taken = true;
    group.push_back(member);
    return true;
  });
  if (group.empty()) {
    if (queue.groups == 0) queues_.erase(table);
    return;
  }
  queue.is_storing = true;
  ++queue.groups;
  tasks_.Spawn(RunGroup(table, std::move(group)));
}

Task<> SharedCommits::RunGroup(ObjectId table, Group group) {
  bool is_storing = true;
  Verdict verdict = co_await StoreAndCommit(table, group, is_storing);
  const bool concerns_all = verdict.ok() || verdict.error().code() == sqlstate::kUnavailable ||
                            verdict.error().code() == sqlstate::kOutcomeUnknown;
  if (!concerns_all) verdict = kOnItsOwn;
  TableQueue& queue = queues_.at(table);
  for (const auto& member : group) {
    for (const uint64_t claim : member->claims) queue.claimed.erase(claim);
    member->verdict.Set(verdict);
  }
  --queue.groups;
  if (is_storing) queue.is_storing = false;
  StartGroup(table);
}

Task<SharedCommits::Verdict> SharedCommits::StoreAndCommit(ObjectId table, Group members,
                                                           bool& is_storing) {
  RequestContext request(services_, {});
  Transaction transaction(services_, services_.consensus.catalog());
  std::vector<const SmallWrite*> writes;
  std::erase_if(members, [&](const std::shared_ptr<Member>& member) {
    const bool is_clear = IsClear(transaction.snapshot(), member->write);
    is_clear ? writes.push_back(&member->write) : member->verdict.Set(kOnItsOwn);
    return !is_clear;
  });
  if (std::ranges::any_of(writes, &SmallWrite::is_doubted)) transaction.DoubtSnapshot();
  const std::vector<bool> duplicates =
      CO_TRY(co_await FindDuplicates(request, transaction, writes));

  std::vector<catalog::pb::Commit::SharedLabel> labels;
  for (size_t i = 0; i < writes.size(); ++i) {
    const SmallWrite& write = *writes[i];
    if (duplicates[i]) {
      members[i]->verdict.Set(kOnItsOwn);
      continue;
    }
    transaction.Absorb(table, write.rows, write.footprint);
    if (write.label.empty()) continue;
    catalog::pb::Commit::SharedLabel& label = labels.emplace_back();
    label.set_label(write.label);
    label.set_fingerprint(write.fingerprint);
    label.set_row_count(write.row_count);
  }
  if (!transaction.has_changes()) co_return kOnItsOwn;
  CO_TRY(co_await transaction.FlushAll(request));

  // The next group is stored while this one commits.
  queues_.at(table).is_storing = is_storing = false;
  StartGroup(table);
  const catalog::Outcome outcome = CO_TRY(co_await transaction.ProposeShared(request, labels));
  co_return outcome.rejection ? kOnItsOwn : outcome.version;
}

}  // namespace colonnade::node
