#include "node/cluster/data/census.h"

#include <algorithm>
#include <set>

#include "catalog/convert.h"
#include "catalog/replication.h"

namespace colonnade::node {

Census::Census(Runtime runtime, Consensus& consensus, tablet::PartStore& store)
    : runtime_(runtime), consensus_(consensus), store_(store) {
  consensus.peers().OnCall(Service::kReportReplicas,
                           [this](NodeId, Message request) { return Answer(std::move(request)); });
}

Task<Census::Reports> Census::Take(const catalog::Catalog& catalog) {
  return AskAll(catalog, {}, runtime_.clock.Now() + 2s);
}

Task<Census::Reports> Census::Verify(const catalog::Catalog& catalog, const catalog::Table& table,
                                     Instant deadline) {
  pb::ReportReplicas request;
  catalog::AddIds(table.tablets(), request.mutable_verify());
  return AskAll(catalog, std::move(request), deadline);
}

Task<Census::Reports> Census::AskAll(const catalog::Catalog& catalog, pb::ReportReplicas request,
                                     Instant deadline) {
  request.set_version(std::min(catalog.version, consensus_.catalog()->version));
  std::vector<std::pair<NodeId, Promise<pb::ReplicaReport>>> asked;
  for (const auto& [id, member] : catalog.members) {
    if (id != consensus_.self() && !consensus_.peers().IsAlive(id)) continue;
    asked.emplace_back(id, Promise<pb::ReplicaReport>(runtime_.executor));
    tasks_.Spawn(Ask(id, {request.SerializeAsString()}, deadline, asked.back().second));
  }
  Reports reports;
  for (const auto& [member, promised] : asked) {
    const pb::ReplicaReport report = co_await promised.Wait();
    for (const auto& replica : report.replicas())
      reports[{TabletId{replica.tablet()}, member}] = replica;
  }
  co_return reports;
}

Task<> Census::Ask(NodeId member, Message request, Instant deadline,
                   Promise<pb::ReplicaReport> report) {
  const Result<Message> reply = co_await consensus_.peers().Call(
      member, Service::kReportReplicas, Lane::kData, std::move(request), deadline);
  pb::ReplicaReport parsed;
  if (!reply.ok() || !parsed.ParseFromString(reply->body)) parsed.Clear();
  report.Set(std::move(parsed));
}

Task<Result<Message>> Census::Answer(Message message) {
  pb::ReportReplicas request;
  if (!request.ParseFromString(message.body)) {
    co_return Error(sqlstate::kProtocolViolation, "malformed request for a report");
  }
  const Instant deadline = runtime_.clock.Now() + 1s;
  while (consensus_.catalog()->version < request.version()) {
    if (!co_await consensus_.changed().Wait(deadline)) {
      co_return Error(sqlstate::kUnavailable, "this node's catalog is behind");
    }
  }
  const catalog::CatalogPtr catalog = consensus_.catalog();
  const std::set<uint64_t> verify(request.verify().begin(), request.verify().end());
  pb::ReplicaReport report;
  for (const auto& [id, tablet] : catalog->tablets) {
    if (catalog::MustKeep(*tablet, consensus_.self()) &&
        (verify.empty() || verify.contains(Raw(id)))) {
      co_await Describe(*tablet, !verify.empty(), *report.add_replicas());
    }
  }
  co_return Message{report.SerializeAsString()};
}

Task<> Census::Describe(const catalog::Tablet& tablet, bool verify,
                        pb::ReplicaReport::Replica& replica) {
  int64_t rows = 0;
  replica.set_tablet(Raw(tablet.id));
  replica.set_version(tablet.version);
  for (const auto& [first_row_id, part] : tablet.parts) {
    if (verify) {
      const Result<Buffer> bytes = co_await store_.Read(tablet.id, *part);
      if (!bytes.ok() && catalog::IsListed(*consensus_.catalog(), tablet.id, *part))
        replica.add_faults(bytes.error().message());
    }
    if (store_.Holds(tablet.id, *part)) {
      if (part->content == catalog::PartContent::kRows) rows += part->rows;
      if (part->content == catalog::PartContent::kMarks) rows -= part->rows;
      replica.set_bytes(replica.bytes() + part->bytes);
    } else {
      replica.set_version(std::min(replica.version(), part->version - 1));
      replica.set_missing_parts(replica.missing_parts() + 1);
    }
  }
  replica.set_rows(std::max<int64_t>(rows, 0));
}

}  // namespace colonnade::node
