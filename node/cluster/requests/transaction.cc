#include "node/cluster/requests/transaction.h"

#include <array>

#include "base/checksum.h"
#include "catalog/apply.h"
#include "catalog/convert.h"
#include "catalog/labels.h"
#include "catalog/replication.h"
#include "tablet/repair/placement.h"

namespace colonnade::node {
namespace {

Result<Response> Conclude(const catalog::Outcome& outcome, const std::string& label,
                          Response response) {
  if (outcome.duplicate && outcome.rejection) {
    return Error(*outcome.rejection, "label \"{}\" was used for other content, at version {}",
                 label, outcome.version)
        .WithHint("give each distinct write a label of its own");
  }
  // Each change applied to the snapshot, so only another commit can have made one invalid.
  if (outcome.rejection) {
    return Error(sqlstate::kSerializationFailure,
                 "could not commit: a table was created, dropped, altered or moved meanwhile")
        .WithHint("nothing was written; send the request again");
  }
  response.row_count = outcome.row_count;
  response.rows_rejected = outcome.rows_rejected;
  response.version = outcome.version;
  response.duplicate = outcome.duplicate;
  return response;
}

}  // namespace

void Fingerprint::Add(std::string_view bytes) {
  content_ = Crc32c(bytes, content_);
  content_bytes_ += bytes.size();
}

void Fingerprint::AddField(std::string_view field) {
  fields_ = Crc32c(field, Crc32c(fmt::format("{}:", field.size()), fields_));
}

uint64_t Fingerprint::value() const {
  return (uint64_t{Crc32c(std::to_string(content_bytes_), fields_)} << 32) | content_;
}

std::optional<Result<Response>> AnswerToRetry(const RequestContext& request,
                                              const catalog::Catalog& catalog,
                                              uint64_t fingerprint) {
  const std::string& label = request.options.label;
  const int64_t now = std::max(catalog.time_micros, request.runtime.clock.WallMicros());
  const auto outcome = catalog::OutcomeOfRetry(catalog, label, fingerprint, now);
  if (!outcome) return std::nullopt;
  return Conclude(*outcome, label, {});
}

catalog::Catalog& Transaction::overlay() {
  if (!overlay_) {
    overlay_ = *snapshot_;
    ++overlay_->version;  // So that its own rows are the newest.
  }
  return *overlay_;
}

Status Transaction::Record(catalog::pb::Change change) {
  TRY(catalog::ApplyChange(overlay(), change));
  *record_.add_changes() = std::move(change);
  return Ok();
}

Task<Result<uint64_t>> Transaction::ReserveIds(uint32_t count) {
  catalog::pb::Commit reservation;
  reservation.add_changes()->set_reserve_ids(count);
  const Result<catalog::Outcome> outcome =
      co_await request_.data.committer.CommitAlone(std::move(reservation), request_.patience);
  // Whatever became of the reservation, the request itself has written nothing.
  if (!outcome.ok())
    co_return Error(sqlstate::kUnavailable, "the cluster has no leader that can commit");
  overlay().next_id = outcome->first_id + count;
  co_return outcome->first_id;
}

Task<Result<ObjectId>> Transaction::Define(catalog::pb::Change change) {
  ObjectId id{};
  if (const uint32_t count = tablet::CountNewIds(catalog(), change); count > 0) {
    const uint64_t first_id = CO_TRY(co_await ReserveIds(count));
    id = CO_TRY(tablet::AssignIds(catalog(), ViewOfMembers(request_.consensus), first_id, change));
  }
  CO_TRY(Record(std::move(change)));
  co_return id;
}

Task<Status> Transaction::PrepareToWrite() {
  if (!ticket_) ticket_.emplace(CO_TRY(co_await request_.data.committer.Begin(request_.patience)));
  co_return Ok();
}

Task<Result<catalog::Part>> Transaction::Stage(catalog::PartId id, tablet::NewPart part) {
  if (part.kind == catalog::PartKind::kBatch)
    co_await request_.data.compactor.Throttle(part.tablet);
  co_return co_await request_.data.pipeline.Replicate(catalog(), id, std::move(part),
                                                      request_.patience);
}

Status Transaction::Add(TabletId tablet, const catalog::Part& staged) {
  catalog::pb::Change change;
  catalog::pb::AddPart& add = *change.mutable_add_part();
  add.set_tablet(Raw(tablet));
  add.set_definition_version(
      catalog().tables.at(catalog().tablets.at(tablet)->table)->definition_version);
  *add.mutable_part() = catalog::ToProto(staged);
  // The part went to the tablet's latest replicas, which the snapshot may not know.
  *record_.add_changes() = change;
  for (const NodeId replica : catalog().tablets.at(tablet)->replicas)
    add.mutable_part()->add_holders(Raw(replica));
  return catalog::ApplyChange(overlay(), change);
}

// A long load would otherwise fail whenever one of its tablets moved.
Task<Status> Transaction::FollowMoves() {
  DataPlane& data = request_.data;
  for (catalog::pb::Change& change : *record_.mutable_changes()) {
    if (!change.has_add_part()) continue;
    const catalog::CatalogPtr latest = request_.consensus.catalog();
    const catalog::Tablet* tablet = latest->FindTablet(TabletId{change.add_part().tablet()});
    if (tablet == nullptr || tablet->moved_at <= snapshot_->version) continue;
    const catalog::Part part = catalog::FromProto(change.add_part().part());
    if (catalog::HasQuorum(*latest->TableOf(*tablet), *tablet, part.holders)) continue;

    std::vector<Buffer> bytes;
    CO_TRY(co_await data.downloader.Download(*tablet, std::array{&part}, bytes, request_.patience));
    const catalog::Part again = CO_TRY(co_await data.pipeline.Replicate(
        *latest, part.id, {tablet->id, part.kind, part.rows, bytes[0], part.checksum},
        request_.patience));
    *change.mutable_add_part()->mutable_part() = catalog::ToProto(again);
  }
  co_return Ok();
}

Task<Result<Response>> Transaction::Commit(Response response, uint64_t fingerprint) {
  const std::string& label = request_.options.label;
  if (!has_changes() && label.empty()) {
    response.version = snapshot_->version;
    co_return response;
  }
  CO_TRY(co_await PrepareToWrite());
  CO_TRY(co_await FollowMoves());
  CO_TRY(request_.CheckNotStopped());
  record_.set_label(label);
  record_.set_fingerprint(label.empty() ? 0 : fingerprint);
  record_.set_row_count(response.row_count);
  record_.set_rows_rejected(response.rows_rejected);
  const catalog::Outcome outcome = CO_TRY(
      co_await request_.data.committer.Commit(*ticket_, std::move(record_), request_.patience));
  co_return Conclude(outcome, label, std::move(response));
}

}  // namespace colonnade::node
