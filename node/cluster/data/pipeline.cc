#include "node/cluster/data/pipeline.h"

#include <algorithm>

#include "base/log.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "node/cluster/data/data.pb.h"
#include "node/cluster/data/steward.h"
#include "tablet/repair/placement.h"

namespace colonnade::node {
namespace {

using catalog::Part;
using catalog::PartKind;

// A replica whose disk is this far behind lets parts pass, and fetches them when it can.
constexpr size_t kMostArrivingBytes = size_t{128} << 20;

constexpr Duration kFirstResend = 100ms;
constexpr Duration kLongestResend = 500ms;

// Long enough for a replica to restart, which is cheaper than a clone.
constexpr Duration kBeforeEnsembleChange = 1s;

}  // namespace

Pipeline::Pipeline(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                   Committer& committer)
    : runtime_(runtime),
      consensus_(consensus),
      self_(consensus.self()),
      peers_(consensus.peers()),
      store_(store),
      committer_(committer) {
  peers_.OnMessage(Service::kStorePart,
                   [this](NodeId, Message message) { OnStorePart(std::move(message)); });
  peers_.OnMessage(Service::kPartStored,
                   [this](NodeId from, const Message& message) { OnPartStored(from, message); });
}

Task<Result<Part>> Pipeline::Replicate(const catalog::Catalog& catalog, catalog::PartId id,
                                       tablet::NewPart made, Patience patience) {
  std::shared_ptr<const catalog::Tablet> tablet = catalog.tablets.at(made.tablet);
  const std::shared_ptr<const catalog::Table> table = catalog.TableOf(*tablet);
  const auto follow_moves = [&] {
    const auto* latest = consensus_.catalog()->tablets.Find(made.tablet);
    if (latest == nullptr || (*latest)->epoch <= tablet->epoch) return false;
    tablet = *latest;
    return true;
  };
  follow_moves();

  const Shipment shipment{made.tablet,
                          {.id = id,
                           .kind = made.kind,
                           .rows = made.rows,
                           .bytes = made.bytes.size(),
                           .checksum = made.checksum,
                           .content = made.content},
                          made.bytes,
                          self_};
  Answers& answers =
      in_flight_.emplace(id, Answers{{}, Signal(runtime_.executor, runtime_.clock)}).first->second;
  SendFirst(shipment, tablet->replicas);

  const Duration transfer = TransferTime(made.bytes.size());
  const Instant start = runtime_.clock.Now();
  const Instant deadline = patience.For(kUsualWait + 4 * transfer);
  Duration interval = kFirstResend + transfer / 4;
  Instant resend_at = start + interval;
  std::optional<Result<Part>> result;
  for (size_t seen = 0; !result;) {
    if (answers.by_replica.size() == seen)
      co_await answers.changed.Wait(std::min(deadline, resend_at));
    seen = answers.by_replica.size();
    const bool moved = follow_moves();
    const Instant now = runtime_.clock.Now();
    result = Verdict(shipment, answers, *table, *tablet);
    if (!result && now >= deadline) {
      result = Error(sqlstate::kUnavailable,
                     "fewer than the {} replicas that tablet {} needs have answered",
                     catalog::AckQuorum(*table, *tablet), Raw(made.tablet));
    }
    if (result || (now < resend_at && !moved)) continue;
    // A replica that failed gets another chance too: it may have reopened its journal by now.
    std::erase_if(answers.by_replica, [](const auto& answer) { return !answer.second.ok(); });
    seen = answers.by_replica.size();
    for (const NodeId& replica : tablet->replicas) {
      if (!answers.by_replica.contains(replica)) Send(shipment, {&replica, 1});
    }
    if (now - start >= kBeforeEnsembleChange) tasks_.Spawn(ChangeEnsemble(made.tablet));
    interval = std::min(2 * interval, kLongestResend + transfer);
    resend_at = now + interval;
  }
  in_flight_.erase(id);
  co_return std::move(*result);
}

std::optional<Result<Part>> Pipeline::Verdict(const Shipment& shipment, const Answers& answers,
                                              const catalog::Table& table,
                                              const catalog::Tablet& tablet) {
  Part part = shipment.part;
  std::vector<const Error*> failures;
  for (const auto& [replica, answer] : answers.by_replica) {
    if (!catalog::IsReplica(tablet, replica)) continue;
    if (answer.ok()) {
      part.holders.push_back(replica);
    } else {
      failures.push_back(&answer.error());
    }
  }
  const size_t quorum = catalog::AckQuorum(table, tablet);
  if (part.holders.size() >= quorum) return part;
  if (failures.size() + quorum <= tablet.replicas.size()) return std::nullopt;
  return failures[0]->While(fmt::format("writing to tablet {}", Raw(tablet.id)));
}

Task<> Pipeline::ChangeEnsemble(TabletId id) {
  const catalog::CatalogPtr catalog = consensus_.catalog();
  const catalog::Tablet* tablet = catalog->FindTablet(id);
  if (tablet == nullptr || changing_ensemble_.contains(id)) co_return;
  std::optional<catalog::pb::Change> change =
      tablet::RestoreQuorum(*catalog, ViewOfMembers(consensus_), *tablet);
  if (!change) co_return;

  changing_ensemble_.insert(id);
  catalog::pb::Commit record;
  *record.add_changes() = std::move(*change);
  // Whether this change or another's wins, the writers go on with the catalog as it then is.
  if ((co_await committer_.CommitAlone(std::move(record), Patience(runtime_.clock))).ok())
    LogInfo("tablet {} had too few living replicas, and goes on with spare nodes", Raw(id));
  changing_ensemble_.erase(id);
  for (auto& [part, answers] : in_flight_) answers.changed.NotifyAll();
}

void Pipeline::SendFirst(const Shipment& shipment, const std::vector<NodeId>& replicas) {
  std::vector<NodeId> others;
  std::ranges::copy_if(replicas, std::back_inserter(others), [&](NodeId replica) {
    return replica != self_ && (shipment.part.kind == PartKind::kBatch || peers_.IsAlive(replica));
  });
  if (shipment.part.kind == PartKind::kSegment) {
    Send(shipment, others);
  } else {
    for (const NodeId& replica : others) Send(shipment, {&replica, 1});
  }
  if (std::ranges::count(replicas, self_) > 0) Send(shipment, {&self_, 1});
}

void Pipeline::Send(const Shipment& shipment, std::span<const NodeId> chain) {
  if (chain.empty()) return;
  if (chain[0] == self_) {
    Send(shipment, chain.subspan(1));
    return tasks_.Spawn(Store(shipment));
  }
  pb::StorePart request;
  request.set_tablet(Raw(shipment.tablet));
  *request.mutable_part() = catalog::ToProto(shipment.part);
  request.set_coordinator(Raw(shipment.coordinator));
  for (const NodeId later : chain.subspan(1)) request.add_rest(Raw(later));
  const Lane lane = shipment.part.kind == PartKind::kBatch ? Lane::kData : Lane::kBulk;
  if (!peers_.Send(chain[0], Service::kStorePart, lane,
                   {request.SerializeAsString(), shipment.bytes})) {
    Send(shipment, chain.subspan(1));
  }
}

void Pipeline::OnStorePart(Message message) {
  pb::StorePart request;
  if (!request.ParseFromString(message.body)) return;
  Shipment shipment{TabletId{request.tablet()}, catalog::FromProto(request.part()),
                    std::move(message.payload), NodeId{request.coordinator()}};
  Send(shipment, catalog::ToIds<NodeId>(request.rest()));
  tasks_.Spawn(Store(std::move(shipment)));
}

Task<> Pipeline::Store(Shipment shipment) {
  // The write under way will answer; a second one would only hold another copy of the bytes.
  if (store_.IsArriving(shipment.tablet, shipment.part.id) ||
      store_.arriving_bytes() > kMostArrivingBytes) {
    co_return;
  }
  Status stored = co_await store_.Put(shipment.tablet, shipment.part, std::move(shipment.bytes));
  if (shipment.coordinator == self_) co_return Record(shipment.part.id, self_, std::move(stored));
  pb::PartStored answer;
  *answer.mutable_part() = catalog::ToProto(shipment.part.id);
  if (!stored.ok()) {
    answer.set_error_code(std::string(stored.error().code().code()));
    answer.set_error_message(stored.error().message());
  }
  peers_.Send(shipment.coordinator, Service::kPartStored, Lane::kData,
              {answer.SerializeAsString()});
}

void Pipeline::OnPartStored(NodeId from, const Message& message) {
  pb::PartStored answer;
  if (!answer.ParseFromString(message.body)) return;
  Record(catalog::FromProto(answer.part()), from,
         answer.error_code().empty()
             ? Ok()
             : Error(SqlState(answer.error_code()), "{}", answer.error_message()));
}

void Pipeline::Record(catalog::PartId part, NodeId replica, Status answer) {
  const auto answers = in_flight_.find(part);
  if (answers == in_flight_.end()) return;
  Status& known = answers->second.by_replica.try_emplace(replica, answer).first->second;
  if (!known.ok()) known = std::move(answer);
  answers->second.changed.NotifyAll();
}

}  // namespace colonnade::node
