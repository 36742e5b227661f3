#include "node/cluster/data/fetcher.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "node/cluster/data/data.pb.h"
#include "tablet/table_writer.h"

namespace colonnade::node {
namespace {

using catalog::Part;
using tablet::OpenPart;

// How many of the first parts to ask for in one message: at least one.
size_t CountForOneFetch(Fetcher::Parts parts) {
  constexpr uint64_t kMostBytes = uint64_t{8} << 20;
  constexpr size_t kMostParts = 4096;
  size_t count = 1;
  for (uint64_t bytes = parts[0]->bytes; count < std::min(parts.size(), kMostParts); ++count) {
    bytes += parts[count]->bytes;
    if (bytes > kMostBytes) break;
  }
  return count;
}

Buffer Join(std::span<const Buffer> pieces) {
  if (pieces.size() == 1) return pieces[0];
  size_t size = 0;
  for (const Buffer& piece : pieces) size += piece.size();
  Buffer joined = Buffer::Allocate(size);
  char* end = joined.mutable_data();
  for (const Buffer& piece : pieces) end = std::ranges::copy(piece.view(), end).out;
  return joined;
}

Task<> PutAndTell(tablet::PartStore& store, TabletId tablet, Part part, Buffer bytes,
                  Promise<Status> done) {
  done.Set(co_await store.Put(tablet, part, std::move(bytes)));
}

}  // namespace

Fetcher::Fetcher(Runtime runtime, Consensus& consensus, tablet::PartStore& store)
    : runtime_(runtime), consensus_(consensus), store_(store) {
  consensus.peers().OnCall(Service::kFetchParts,
                           [this](NodeId, Message request) { return Serve(std::move(request)); });
}

Task<Result<tablet::TableSnapshot>> Fetcher::OpenTable(const catalog::Catalog& catalog,
                                                       ObjectId table, Patience patience) {
  tablet::TableSnapshot snapshot{.table = catalog.tables.at(table)};
  std::vector<std::pair<const Part*, OpenPart>> opened;
  for (const TabletId id : snapshot.table->tablets()) {
    const catalog::Tablet& tablet = *catalog.tablets.at(id);
    std::vector<const Part*> parts;
    for (const auto& [first_row_id, part] : tablet.parts) parts.push_back(part.get());
    std::vector<OpenPart> open = CO_TRY(co_await OpenParts(tablet, parts, patience));
    for (size_t i = 0; i < parts.size(); ++i) opened.emplace_back(parts[i], std::move(open[i]));
  }
  // Nothing promises an order, but people expect to see rows as they were written.
  std::ranges::sort(opened, {}, [](const auto& entry) {
    return std::pair(entry.first->version, entry.first->id);
  });
  for (auto& [part, open] : opened) snapshot.parts.push_back(std::move(open));
  co_return snapshot;
}

Task<Result<std::vector<OpenPart>>> Fetcher::OpenParts(const catalog::Tablet& tablet, Parts parts,
                                                       Patience patience) {
  constexpr int kMostFetches = 3;  // What has been fetched may be found damaged, or be dropped.
  std::vector<OpenPart> result(parts.size());
  std::map<const Part*, size_t> places;  // Only looked up, so its order does not matter.
  std::vector<const Part*> wanted(parts.begin(), parts.end());
  for (int fetches = 0;; ++fetches) {
    std::vector<std::optional<OpenPart>> open = co_await store_.Open(tablet.id, wanted);
    std::vector<const Part*> missing;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const size_t place = fetches == 0 ? i : places[wanted[i]];
      if (open[i]) {
        result[place] = std::move(*open[i]);
      } else {
        places[wanted[i]] = place;
        missing.push_back(wanted[i]);
      }
    }
    if (missing.empty()) co_return result;
    if (fetches == kMostFetches) {
      co_return Error(sqlstate::kIoError, "this node cannot read back tablet {}", Raw(tablet.id));
    }

    // A full or failed disk does not stop reads.
    std::vector<Unstored> unstored;
    CO_TRY(co_await Fetch(tablet, missing, patience, unstored));
    for (const Unstored& fetched : unstored) {
      result[places[fetched.part]] =
          CO_TRY(tablet::OpenInMemory(tablet.id, *fetched.part, fetched.bytes));
      std::erase(missing, fetched.part);
    }
    wanted = std::move(missing);
  }
}

Task<Status> Fetcher::Restore(const catalog::Tablet& tablet, Parts parts) {
  Status result;
  while (!parts.empty()) {
    const size_t count = CountForOneFetch(parts);
    std::vector<Unstored> unstored;
    const Status fetched =
        co_await Fetch(tablet, parts.first(count), Patience(runtime_.clock), unstored);
    if (!unstored.empty()) co_return unstored[0].reason;
    if (!fetched.ok()) result = fetched;
    parts = parts.subspan(count);
  }
  co_return result;
}

Task<Status> Fetcher::Fetch(const catalog::Tablet& tablet, Parts parts, Patience patience,
                            std::vector<Unstored>& unstored) {
  while (!parts.empty()) {
    const Parts some = parts.first(CountForOneFetch(parts));
    parts = parts.subspan(some.size());
    std::vector<Buffer> found(some.size());
    const Status downloaded = co_await Download(tablet, some, found, patience);

    // Started together, so that the batches share a sync.
    std::vector<std::pair<size_t, Promise<Status>>> puts;
    for (size_t i = 0; i < some.size(); ++i) {
      if (found[i].empty()) continue;
      puts.emplace_back(i, Promise<Status>(runtime_.executor));
      tasks_.Spawn(PutAndTell(store_, tablet.id, *some[i], found[i], puts.back().second));
    }
    for (const auto& [i, put] : puts) {
      const Status stored = co_await put.Wait();
      if (!stored.ok()) unstored.push_back({some[i], found[i], stored.error()});
    }
    CO_TRY(downloaded);
  }
  co_return Ok();
}

Task<Status> Fetcher::Download(const catalog::Tablet& tablet, Parts parts,
                               std::vector<Buffer>& found, Patience patience) {
  const Instant deadline = patience.For();
  while (true) {
    bool all_answered = true;
    for (const NodeId source : Sources(tablet, parts)) {
      if (!(co_await Ask(source, tablet.id, parts, found, patience)).ok()) all_answered = false;
      if (std::ranges::none_of(found, &Buffer::empty)) co_return Ok();
    }
    const Part& absent = *parts[std::ranges::find_if(found, &Buffer::empty) - found.begin()];
    const Error error = co_await ExplainAbsence(tablet.id, absent, all_answered, patience);
    if (error.code() != sqlstate::kUnavailable || runtime_.clock.Now() >= deadline) co_return error;
    co_await Sleep(runtime_.clock, 100ms);
  }
}

// The living first. This node is among them, as its own copy may only have seemed damaged.
std::vector<NodeId> Fetcher::Sources(const catalog::Tablet& tablet, Parts parts) const {
  const catalog::Catalog& latest = *consensus_.catalog();
  std::vector<NodeId> sources;
  const auto add = [&](const std::vector<NodeId>& nodes) {
    for (const NodeId node : nodes) {
      if (node != consensus_.self() && latest.members.contains(node) &&
          std::ranges::count(sources, node) == 0) {
        sources.push_back(node);
      }
    }
  };
  for (const Part* part : parts) add(part->holders);
  add(tablet.replicas);
  if (const catalog::Tablet* moved = latest.FindTablet(tablet.id)) add(moved->replicas);
  const auto dead = std::ranges::stable_partition(
      sources, [&](NodeId node) { return consensus_.peers().IsAlive(node); });
  sources.insert(dead.begin(), consensus_.self());
  return sources;
}

Task<Status> Fetcher::Ask(NodeId source, TabletId tablet, Parts parts, std::vector<Buffer>& found,
                          Patience patience) {
  pb::FetchParts request;
  request.set_tablet(Raw(tablet));
  std::vector<size_t> asked;
  uint64_t bytes = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!found[i].empty()) continue;
    asked.push_back(i);
    bytes += parts[i]->bytes;
    *request.add_parts() = catalog::ToProto(*parts[i]);
  }
  const Lane lane = bytes < (uint64_t{1} << 20) ? Lane::kData : Lane::kBulk;
  const Message reply = CO_TRY(co_await consensus_.peers().Call(
      source, Service::kFetchParts, lane, {request.SerializeAsString()},
      patience.For(1s + TransferTime(bytes))));

  const Error malformed(sqlstate::kProtocolViolation, "a peer sent malformed parts");
  pb::FetchedParts answer;
  if (!answer.ParseFromString(reply.body) || answer.found_size() != request.parts_size())
    co_return malformed;
  size_t offset = 0;
  for (int i = 0; i < answer.found_size(); ++i) {
    if (!answer.found(i)) continue;
    const Part& part = *parts[asked[i]];
    if (part.bytes > reply.payload.size() - offset) co_return malformed;
    const Buffer piece = reply.payload.Slice(offset, part.bytes);
    offset += part.bytes;
    CO_TRY(tablet::CheckBytes(part, piece.view()));
    // A batch stays in memory, where a slice would keep the whole message alive.
    found[asked[i]] = part.kind == catalog::PartKind::kBatch ? Buffer::Copy(piece.view()) : piece;
  }
  co_return Ok();
}

Task<Error> Fetcher::ExplainAbsence(TabletId tablet, const Part& part, bool all_answered,
                                    Patience patience) {
  const Result<catalog::CatalogPtr> latest = co_await consensus_.ReadStrict(patience.For(1s));
  if (latest.ok()) {
    if (!catalog::IsListed(**latest, tablet, part)) {
      co_return Error(sqlstate::kSerializationFailure,
                      "tablet {} was merged or dropped while the request ran", Raw(tablet));
    }
    if (all_answered) {
      co_return Error(sqlstate::kDataCorrupted, "no node has a good copy of part {} of tablet {}",
                      part.id.ToString(), Raw(tablet));
    }
  }
  co_return Error(sqlstate::kUnavailable, "no node that holds all of tablet {} can be reached",
                  Raw(tablet));
}

Task<Result<Message>> Fetcher::Serve(Message request) {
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
