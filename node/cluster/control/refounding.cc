#include "node/cluster/control/refounding.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "node/cluster/control/image_file.h"
#include "node/cluster/control/protocol.h"
#include "raft/replay.h"
#include "raft/store.h"

namespace colonnade::node::control {
namespace {

// The old cluster may have gone further than this node knows. Its versions, which name writers and
// their files, are not used again.
constexpr Version kVersionsSkipped = 1'000'000'000;

// A node that lost its identity or its ballot is known by its address, or by being the only one.
Result<Identity> Recognise(Result<Identity> found, const Roster& roster) {
  if (found.ok() && roster.Find(found->node) != nullptr) return found;
  for (const Seat& seat : roster.seats) {
    if (roster.seats.size() == 1 || (found.ok() && seat.member.address == found->address)) {
      return Identity{.node = seat.id(), .address = seat.member.address, .moves = seat.moves};
    }
  }
  if (!found.ok()) return found;
  return Error(sqlstate::kNotInPrerequisiteState, "node {} is not a member in its own catalog",
               Hex(found->node));
}

// Otherwise a write would wait for replicas that can never answer.
void ForgetLostReplicas(catalog::Catalog& catalog, NodeId self) {
  const auto before = catalog.tablets;
  for (const auto& [id, tablet] : before) {
    catalog::Tablet rest = *tablet;
    std::erase_if(rest.replicas, [&](NodeId node) { return !catalog.members.contains(node); });
    if (rest.replicas.empty()) rest.replicas = {self};
    ++rest.epoch;
    catalog.tablets.Set(id, std::make_shared<const catalog::Tablet>(std::move(rest)));
  }
}

}  // namespace

Result<Remains> ReadRemains(Runtime runtime) {
  Result<Identity> identity = ReadIdentity(runtime.disk);
  if (!identity.ok() && identity.error().code() == sqlstate::kFeatureNotSupported) {
    return identity.error();
  }
  FoundImages images = TRY(LoadImages(runtime.disk));
  Remains remains{.state = std::move(images.newest.state)};
  State& state = remains.state;

  const std::unique_ptr<wal::Log> records = TRY(
      wal::Log::Open(runtime.executor, runtime.disk, raft::Store::LogOptions(kCatalogDirectory)));
  const raft::Snapshot snapshot = state.snapshot;
  const raft::Replayed found =
      raft::Replay(*records, snapshot, [&](const raft::Entry& entry) { state.Apply(entry); });
  remains.known_committed = state.version();
  for (const raft::Entry& entry : found.log.EntriesAfter(state.version(), found.log.last().index)) {
    state.Apply(entry);
  }
  TRY(state.CheckSupported());
  if (state.version() == 0) {
    return Error(sqlstate::kNotInPrerequisiteState,
                 "the directory holds no catalog that can be read");
  }
  remains.term = std::max(found.commit.term, found.log.last().term);
  remains.log_is_damaged =
      found.lost_from || records->recovery().created || records->lost_through() > state.version();
  remains.roster = Roster::Of(*state.snapshot.configuration);
  remains.identity = TRY(Recognise(std::move(identity), remains.roster));
  return remains;
}

std::vector<Gap> FindGaps(const catalog::Catalog& catalog, const HoldsPart& holds) {
  std::map<ObjectId, uint64_t> missing;
  for (const auto& [id, tablet] : catalog.tablets) {
    for (const auto& [first_row_id, part] : tablet->parts) {
      // Lost marks count too, as each brings a row back.
      if (!tablet->is_frozen() && part->content != catalog::PartContent::kPast && !holds(id, *part))
        missing[tablet->table] += part->rows;
    }
  }
  std::vector<Gap> gaps;
  for (const auto& [table, rows] : missing) {
    std::string name;
    for (ObjectId id = table; id != catalog::kRoot; id = catalog.objects.at(id).parent) {
      name = catalog.objects.at(id).name + (name.empty() ? "" : ".") + name;
    }
    gaps.push_back({std::move(name), rows, catalog.CountRows(*catalog.FindTable(table))});
  }
  return gaps;
}

void CloseGaps(catalog::Catalog& catalog, const HoldsPart& holds) {
  const auto before = catalog.tablets;
  for (const auto& [id, tablet] : before) {
    catalog::Tablet rest = *tablet;
    for (const auto& [first_row_id, part] : tablet->parts) {
      if (!holds(id, *part)) rest.Unlist(*part);
    }
    catalog.tablets.Set(id, std::make_shared<const catalog::Tablet>(std::move(rest)));
  }
}

Result<Roster> NextRoster(const Remains& remains, const std::vector<std::string>& kept) {
  const NodeId self = remains.identity.node;
  Roster roster{.voters = {self}, .feature_level = remains.roster.feature_level};
  roster.Put(*remains.roster.Find(self));
  for (const std::string& address : kept) {
    const auto seat = std::ranges::find(remains.roster.seats, address,
                                        [](const Seat& each) { return each.member.address; });
    if (seat == remains.roster.seats.end()) {
      return Error(sqlstate::kUndefinedObject, "no member has the address {}", address);
    }
    roster.Put(*seat);
  }
  return roster;
}

Status Refound(Runtime runtime, Remains remains, const Roster& roster) {
  Identity& identity = remains.identity;
  State& state = remains.state;
  const raft::Term term = remains.term + 1;
  state.catalog.version += kVersionsSkipped;
  state.Apply({.position = {term, state.version() + 1}, .configuration = roster.ToConfiguration()});
  state.snapshot.committed_by = term;
  ForgetLostReplicas(state.catalog, identity.node);
  state.catalog.draining = {};  // The survivor must stay, even if it was leaving.

  // First of all, so that no state in between can meet the old members.
  identity.cluster = ClusterId{RandomId(runtime.random)};
  identity.is_copy = false;
  Disk& disk = runtime.disk;
  TRY(WriteIdentity(disk, identity));
  TRY(WriteImageFile(disk, state.version(), EncodeImageFile(state)));
  TRY(raft::Store::CreateBallot(disk, kCatalogDirectory));
  TRY(RemoveFiles(disk, LogDirectory()));
  return RemoveImagesBefore(disk, state.version());
}

Status PrepareToRejoin(Disk& disk) {
  Identity identity = TRY(ReadIdentity(disk));
  if (identity.cluster != ClusterId{}) identity.left = std::exchange(identity.cluster, {});
  // The catalog goes at its next start, as does anything in a directory without a cluster.
  return WriteIdentity(disk, identity);
}

}  // namespace colonnade::node::control
