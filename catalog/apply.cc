#include "catalog/apply.h"

#include <algorithm>
#include <utility>

#include "catalog/changes.h"
#include "catalog/convert.h"
#include "catalog/labels.h"
#include "catalog/replication.h"

namespace colonnade::catalog {
namespace {

void OpenWriter(Catalog& catalog, const pb::OpenWriter& edit) {
  const NodeId node{edit.node()};
  const WriterId earlier = WriterOf(catalog, node);
  if (!catalog.members.contains(node) || Raw(earlier) != edit.replaces()) return;
  catalog.writers.Erase(earlier);
  catalog.writers.Set(WriterId{catalog.version},
                      std::make_shared<const Writer>(Writer{.node = node, .nonce = edit.nonce()}));
}

// Records reach the log in any order, so what one says is settled adds to what was known.
void Settle(Writer& writer, const pb::Commit& commit) {
  const Writer news{.floor = commit.floor(), .held = {commit.held().begin(), commit.held().end()}};
  std::vector<uint64_t> held;
  for (const uint64_t sequence : writer.held) {
    if (news.IsSettled(sequence)) {
      writer.outcomes.Erase(sequence);
    } else {
      held.push_back(sequence);
    }
  }
  std::ranges::copy_if(news.held, std::back_inserter(held),
                       [&](uint64_t sequence) { return sequence >= writer.floor; });

  std::vector<uint64_t> settled;
  for (auto outcome = writer.outcomes.LowerBound(writer.floor);
       outcome != writer.outcomes.end() && outcome->first < news.floor; ++outcome) {
    if (news.IsSettled(outcome->first)) settled.push_back(outcome->first);
  }
  for (const uint64_t sequence : settled) writer.outcomes.Erase(sequence);
  writer.floor = std::max(writer.floor, news.floor);
  writer.held = std::move(held);
}

// Unless a kind of change is known to leave names, definitions and privileges alone.
bool MayRedefine(const pb::Change& change) {
  return !change.has_add_part() && !change.has_replace_parts() && !change.has_set_replicas() &&
         !change.has_finish_move() && !change.has_reserve_ids() && !change.has_move_sequence() &&
         !change.has_take_intent() && !change.has_add_event();
}

Outcome Decide(Catalog& catalog, const pb::Commit& commit) {
  catalog.time_micros = std::max(catalog.time_micros, commit.time_micros());
  if (auto retry =
          OutcomeOfRetry(catalog, commit.label(), commit.fingerprint(), catalog.time_micros)) {
    return *retry;
  }
  for (const pb::Commit::SharedLabel& shared : commit.shared_labels()) {
    if (OutcomeOfRetry(catalog, shared.label(), shared.fingerprint(), catalog.time_micros))
      return {.rejection = sqlstate::kSerializationFailure};
  }
  if (commit.bound_at() != 0 && commit.bound_at() < catalog.defined_at)
    return {.rejection = sqlstate::kSerializationFailure};
  if (const auto conflict = CheckConflicts(catalog, commit)) {
    return {.rejection = conflict, .may_retry = true};
  }
  Catalog changed = catalog;
  for (const pb::Change& change : commit.changes()) {
    const Status made = ApplyChange(changed, change);
    if (!made.ok()) return {.rejection = made.error().code()};
  }
  const Outcome outcome{.version = catalog.version,
                        .row_count = commit.row_count(),
                        .rows_rejected = commit.rows_rejected(),
                        .first_id = catalog.next_id};
  catalog = std::move(changed);
  if (std::ranges::any_of(commit.changes(), MayRedefine)) catalog.defined_at = catalog.version;
  for (const pb::Guard& guard : commit.guards()) RememberWrites(catalog, guard);
  for (const pb::Commit::SharedLabel& shared : commit.shared_labels()) {
    RememberLabel(catalog, shared.label(),
                  {shared.fingerprint(), catalog.time_micros, outcome.version, shared.row_count()});
  }
  if (!commit.label().empty()) {
    RememberLabel(catalog, commit.label(),
                  {commit.fingerprint(), catalog.time_micros, outcome.version, outcome.row_count,
                   outcome.rows_rejected});
  }
  return outcome;
}

void Commit(Catalog& catalog, const pb::Commit& commit) {
  const WriterId id{commit.writer()};
  const auto* open = catalog.writers.Find(id);
  if (open == nullptr) return;
  Writer writer = **open;
  Settle(writer, commit);
  const Outcome* last = writer.outcomes.Find(commit.sequence());
  if (writer.MayCommit(commit.sequence()) &&
      (last == nullptr || commit.attempt() > last->attempt)) {
    // An intent that this record says is over must not hold the record back.
    if (!(*open)->held.empty() || writer.floor != (*open)->floor)
      catalog.writers.Set(id, std::make_shared<const Writer>(writer));
    Outcome outcome = Decide(catalog, commit);
    outcome.attempt = commit.attempt();
    writer.outcomes.Set(commit.sequence(), outcome);
  }
  catalog.writers.Set(id, std::make_shared<const Writer>(std::move(writer)));
}

}  // namespace

void Apply(Catalog& catalog, Version index, const pb::Edit& edit) {
  CHECK(index > catalog.version);
  catalog.version = index;
  switch (edit.kind_case()) {
    case pb::Edit::kCommit:
      return Commit(catalog, edit.commit());
    case pb::Edit::kOpenWriter:
      return OpenWriter(catalog, edit.open_writer());
    case pb::Edit::kFenceWriter:
      return catalog.writers.Erase(WriterId{edit.fence_writer().writer()});
    case pb::Edit::KIND_NOT_SET:
      return;
  }
}

void ApplyMembers(Catalog& catalog, Version index, const std::vector<Member>& members,
                  uint32_t feature_level) {
  Apply(catalog, index, pb::Edit());
  catalog.feature_level = feature_level;
  const auto earlier = std::exchange(catalog.members, {});
  for (const Member& member : members) catalog.members.Set(member.id, member);
  for (const auto& [node, member] : earlier) {
    if (catalog.members.contains(node)) continue;
    catalog.writers.Erase(WriterOf(catalog, node));
    if (!catalog.draining.contains(node)) continue;
    catalog.draining.Erase(node);
    // Here, as the leader that removes a node may be that node, and can commit nothing afterwards.
    pb::AddEvent removed;
    *removed.mutable_event() =
        ToProto(Event{.kind = "node_removed",
                      .subject = member.address,
                      .message = "the node has left the cluster and may be switched off"});
    CHECK(Make(catalog, removed).ok());
  }
}

Status ApplyChange(Catalog& catalog, const pb::Change& change) {
  switch (change.kind_case()) {
    case pb::Change::kAddPart:
      return Make(catalog, change.add_part());
    case pb::Change::kReplaceParts:
      return Make(catalog, change.replace_parts());
    case pb::Change::kSetReplicas:
      return Make(catalog, change.set_replicas());
    case pb::Change::kReserveIds:
      catalog.next_id += change.reserve_ids();
      return Ok();
    case pb::Change::kCreateDatabase:
      return Make(catalog, change.create_database());
    case pb::Change::kCreateSchema:
      return Make(catalog, change.create_schema());
    case pb::Change::kCreateTable:
      return Make(catalog, change.create_table());
    case pb::Change::kCreateView:
      return Make(catalog, change.create_view());
    case pb::Change::kDropObject:
      return Make(catalog, change.drop_object());
    case pb::Change::kCreateIndex:
      return Make(catalog, change.create_index());
    case pb::Change::kDropIndex:
      return Make(catalog, change.drop_index());
    case pb::Change::kSetSetting:
      return Make(catalog, change.set_setting());
    case pb::Change::kFinishMove:
      return Make(catalog, change.finish_move());
    case pb::Change::kDiscardParts:
      return Make(catalog, change.discard_parts());
    case pb::Change::kSetDraining:
      return Make(catalog, change.set_draining());
    case pb::Change::kAddEvent:
      return Make(catalog, change.add_event());
    case pb::Change::kSetDatabaseTag:
      return Make(catalog, change.set_database_tag());
    case pb::Change::kLimitDatabase:
      return Make(catalog, change.limit_database());
    case pb::Change::kAlterTable:
      return Make(catalog, change.alter_table());
    case pb::Change::kAddPartitions:
      return Make(catalog, change.add_partitions());
    case pb::Change::kRenameObject:
      return Make(catalog, change.rename_object());
    case pb::Change::kSetComment:
      return Make(catalog, change.set_comment());
    case pb::Change::kUndrop:
      return Make(catalog, change.undrop());
    case pb::Change::kPutSequence:
      return Make(catalog, change.put_sequence());
    case pb::Change::kMoveSequence:
      return Make(catalog, change.move_sequence());
    case pb::Change::kTakeIntent:
      return Make(catalog, change.take_intent());
    case pb::Change::kAccess:
      return Make(catalog, change.access());
    case pb::Change::kForgetHistory:
      return ForgetHistory(catalog, change.forget_history());
    case pb::Change::KIND_NOT_SET:
      break;
  }
  return Error(sqlstate::kFeatureNotSupported, "a commit holds a change of an unknown kind");
}

}  // namespace colonnade::catalog
