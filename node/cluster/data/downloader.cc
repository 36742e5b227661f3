#include "node/cluster/data/downloader.h"

#include <algorithm>

#include "base/async/signal.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "node/cluster/data/data.pb.h"
#include "tablet/table_writer.h"

namespace colonnade::node {
namespace {

using catalog::Part;

// A second request is load too, so only one download in ten may make one, after a first few.
constexpr double kRacesPerDownload = 0.1;
constexpr double kMostRacesSaved = 16;

// How long a source that was slow is asked last.
constexpr Duration kSlowFor = 5s;

Buffer Join(std::span<const Buffer> pieces) {
  if (pieces.size() == 1) return pieces[0];
  size_t size = 0;
  for (const Buffer& piece : pieces) size += piece.size();
  Buffer joined = Buffer::Allocate(size);
  char* end = joined.mutable_data();
  for (const Buffer& piece : pieces) end = std::ranges::copy(piece.view(), end).out;
  return joined;
}

// The last copy may lie where the catalog does not expect one, as on a node that came back under a
// new id. So before a listed part is called lost, every other living member is asked.
std::vector<NodeId> Strangers(Consensus& consensus, TabletId tablet, Downloader::Parts parts,
                              const std::vector<NodeId>& asked) {
  const catalog::Catalog& latest = *consensus.catalog();
  const auto is_listed = [&](const Part* part) { return catalog::IsListed(latest, tablet, *part); };
  std::vector<NodeId> strangers;
  if (!std::ranges::all_of(parts, is_listed)) return strangers;
  for (const auto& [id, member] : latest.members) {
    if (consensus.peers().IsAlive(id) && std::ranges::count(asked, id) == 0)
      strangers.push_back(id);
  }
  return strangers;
}

}  // namespace

// Shared with the requests, as a loser outlives the download.
struct Downloader::Race {
  bool is_won() const { return std::ranges::none_of(found, &Buffer::empty); }
  uint64_t MissingBytes() const {
    uint64_t bytes = 0;
    for (size_t i = 0; i < parts.size(); ++i) bytes += found[i].empty() ? parts[i].bytes : 0;
    return bytes;
  }

  TabletId tablet;
  Signal answered;
  std::vector<Part> parts;
  std::vector<Buffer> found;
  size_t running = 0;
  bool all_answered = true;
};

Downloader::Downloader(Runtime runtime, Consensus& consensus, tablet::PartStore& store)
    : runtime_(runtime), consensus_(consensus), store_(store), races_allowed_(kMostRacesSaved) {
  consensus.peers().OnCall(Service::kFetchParts,
                           [this](NodeId, Message request) { return Serve(std::move(request)); });
}

Task<Status> Downloader::Download(const catalog::Tablet& tablet, Parts parts,
                                  std::vector<Buffer>& found, Patience patience) {
  races_allowed_ = std::min(kMostRacesSaved, races_allowed_ + kRacesPerDownload);
  const auto race = std::make_shared<Race>(tablet.id, Signal(runtime_.executor, runtime_.clock));
  for (const Part* part : parts) {
    race->parts.push_back(*part);
    race->found.push_back(part->inline_bytes);
  }
  bool is_first = true;

  for (const Instant deadline = patience.For();; co_await Sleep(runtime_.clock, 100ms)) {
    race->all_answered = true;
    const catalog::CatalogPtr asked_at = consensus_.catalog();
    const std::vector<NodeId> sources = Sources(tablet, parts);
    if (!race->is_won()) co_await AskInTurn(race, sources, patience);
    if (!race->is_won() && (std::exchange(is_first, false) || race->all_answered))
      co_await AskInTurn(race, Strangers(consensus_, tablet.id, parts, sources), patience);
    found = race->found;
    if (race->is_won()) co_return Ok();
    const Part& absent = *parts[std::ranges::find_if(found, &Buffer::empty) - found.begin()];
    const Error error = co_await ExplainAbsence(tablet.id, absent,
                                                race->all_answered ? asked_at : nullptr, patience);
    if (error.code() != sqlstate::kUnavailable || runtime_.clock.Now() >= deadline) co_return error;
  }
}

// The quick and living ones first, each in its turn, so that a clone draws on all of them. This
// node is among them, as its own copy may only have seemed damaged.
std::vector<NodeId> Downloader::Sources(const catalog::Tablet& tablet, Parts parts) {
  const catalog::Catalog& latest = *consensus_.catalog();
  const NodeId self = consensus_.self();
  std::vector<NodeId> sources;
  const auto add = [&](const std::vector<NodeId>& nodes) {
    for (const NodeId node : nodes) {
      if (latest.members.contains(node) && std::ranges::count(sources, node) == 0)
        sources.push_back(node);
    }
  };
  for (const catalog::Tablet* version : {latest.FindTablet(tablet.id), &tablet}) {
    if (version == nullptr) continue;
    add(version->replicas);
    add(version->retiring);
  }
  if (!sources.empty())
    std::ranges::rotate(sources, sources.begin() + ++downloads_ % sources.size());
  // The holders of a committed part that have since left the tablet have dropped it.
  for (const Part* part : parts) {
    if (!catalog::IsListed(latest, tablet.id, *part)) add(part->holders);
  }
  add({self});

  const Instant now = runtime_.clock.Now();
  std::erase_if(slow_until_, [&](const auto& slow) { return slow.second < now; });
  std::ranges::stable_sort(sources, {}, [&](NodeId node) {
    return std::tuple(node != self && !consensus_.peers().IsAlive(node), node == self,
                      slow_until_.contains(node));
  });
  return sources;
}

Task<> Downloader::AskInTurn(std::shared_ptr<Race> race, std::vector<NodeId> sources,
                             Patience patience) {
  for (const NodeId source : sources) {
    const Duration transfer = TransferTime(race->MissingBytes());
    const size_t running_before = race->running++;
    tasks_.Spawn(Enter(race, source, patience.For(1s + transfer)));

    const Instant race_at =
        races_allowed_ >= 1 ? runtime_.clock.Now() + 20ms + transfer / 8 : kNever;
    while (!race->is_won() && race->running > running_before) {
      if (co_await race->answered.Wait(race_at)) continue;
      races_allowed_ -= 1;
      slow_until_[source] = runtime_.clock.Now() + kSlowFor;
      break;
    }
    if (race->is_won()) co_return;
  }
  while (!race->is_won() && race->running > 0) co_await race->answered.Wait();
}

Task<> Downloader::Enter(std::shared_ptr<Race> race, NodeId source, Instant deadline) {
  if (!(co_await Ask(*race, source, deadline)).ok()) race->all_answered = false;
  --race->running;
  race->answered.NotifyAll();
}

Task<Status> Downloader::Ask(Race& race, NodeId source, Instant deadline) {
  pb::FetchParts request;
  request.set_tablet(Raw(race.tablet));
  std::vector<size_t> asked;
  for (size_t i = 0; i < race.parts.size(); ++i) {
    if (!race.found[i].empty()) continue;
    asked.push_back(i);
    *request.add_parts() = catalog::ToProto(race.parts[i]);
  }
  const Lane lane = race.MissingBytes() < (uint64_t{1} << 20) ? Lane::kData : Lane::kBulk;
  const Message reply = CO_TRY(co_await consensus_.peers().Call(
      source, Service::kFetchParts, lane, {request.SerializeAsString()}, deadline));

  const Error malformed(sqlstate::kProtocolViolation, "a peer sent malformed parts");
  pb::FetchedParts answer;
  if (!answer.ParseFromString(reply.body) || answer.found_size() != request.parts_size())
    co_return malformed;
  if (answer.unsure()) race.all_answered = false;
  size_t offset = 0;
  for (int i = 0; i < answer.found_size(); ++i) {
    if (!answer.found(i)) continue;
    const Part& part = race.parts[asked[i]];
    if (part.bytes > reply.payload.size() - offset) co_return malformed;
    const Buffer piece = reply.payload.Slice(offset, part.bytes);
    offset += part.bytes;
    CO_TRY(tablet::CheckBytes(part, piece.view()));
    // A batch stays in memory, where a slice would keep the whole message alive.
    race.found[asked[i]] =
        part.kind == catalog::PartKind::kBatch ? Buffer::Copy(piece.view()) : piece;
  }
  co_return Ok();
}

Task<Error> Downloader::ExplainAbsence(TabletId tablet, const Part& part,
                                       catalog::CatalogPtr all_answered_at, Patience patience) {
  const Result<catalog::CatalogPtr> latest = co_await consensus_.ReadStrict(patience.For(1s));
  if (latest.ok()) {
    if (!catalog::IsListed(**latest, tablet, part)) {
      co_return Error(sqlstate::kSerializationFailure,
                      "tablet {} was merged or dropped while the request ran", Raw(tablet));
    }
    // If it has moved, or finished moving, the part may be on a node that was not asked in time.
    const catalog::Tablet* then =
        all_answered_at == nullptr ? nullptr : all_answered_at->FindTablet(tablet);
    const catalog::Tablet& now = *(*latest)->tablets.at(tablet);
    if (then != nullptr && then->epoch == now.epoch && then->move == now.move) {
      co_return Error(sqlstate::kDataCorrupted, "no node has a good copy of part {} of tablet {}",
                      part.id.ToString(), Raw(tablet));
    }
  }
  co_return Error(sqlstate::kUnavailable, "no node that holds all of tablet {} can be reached",
                  Raw(tablet));
}

Task<Result<Message>> Downloader::Serve(Message request) {
  pb::FetchParts wanted;
  if (!wanted.ParseFromString(request.body)) {
    co_return Error(sqlstate::kProtocolViolation, "malformed request for parts");
  }
  pb::FetchedParts answer;
  std::vector<Buffer> pieces;
  size_t total = 0;
  for (const catalog::pb::Part& named : wanted.parts()) {
    const Part part = catalog::FromProto(named);
    const Result<Buffer> bytes = co_await store_.Read(TabletId{wanted.tablet()}, part);
    answer.add_found(bytes.ok());
    if (!bytes.ok() && bytes.error().code() == sqlstate::kIoError) answer.set_unsure(true);
    if (!bytes.ok()) continue;
    total += bytes->size();
    if (total > tablet::kMaxPartBytes) {
      co_return Error(sqlstate::kLimitExceeded, "too many parts were asked for at once");
    }
    pieces.push_back(*bytes);
  }
  co_return Message{answer.SerializeAsString(), Join(pieces)};
}

}  // namespace colonnade::node
