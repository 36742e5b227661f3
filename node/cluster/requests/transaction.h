#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/edit.pb.h"
#include "node/cluster/request.h"
#include "node/cluster/requests/request_context.h"
#include "tablet/table_writer.h"

namespace colonnade::node {

// Tells a retry from another write under the same label. It is kept in the catalog, so the way it
// is computed cannot change.
class Fingerprint {
 public:
  // Adds to the content, in pieces of any size.
  void Add(std::string_view bytes);
  // Adds one of the things that say what the content is for, or that come with it.
  void AddField(std::string_view field);
  uint64_t value() const;

 private:
  uint32_t content_ = 0;
  uint32_t fields_ = 0;
  uint64_t content_bytes_ = 0;
};

// The first outcome of the request's label, if the catalog remembers one.
std::optional<Result<Response>> AnswerToRetry(const RequestContext& request,
                                              const catalog::Catalog& catalog,
                                              uint64_t fingerprint);

// A snapshot of the catalog and the changes made on top of it, which become one commit record.
// Dropping it rolls them back. After an error it must be dropped.
class Transaction {
 public:
  Transaction(RequestContext& request, catalog::CatalogPtr snapshot)
      : request_(request), snapshot_(std::move(snapshot)) {}

  // The snapshot with this transaction's own changes. Valid until the next one.
  const catalog::Catalog& catalog() const { return overlay_ ? *overlay_ : *snapshot_; }
  Version snapshot_version() const { return snapshot_->version; }
  bool has_changes() const { return record_.changes_size() > 0; }

  // Gives a new object its id, and a new table its placement. Returns that id, or zero.
  Task<Result<ObjectId>> Define(catalog::pb::Change change);

  // Writing rows takes these steps, in this order. Any number of parts may be staged at once.
  Task<Status> PrepareToWrite();
  catalog::PartId NextPartId() { return {ticket_->id(), next_ordinal_++}; }
  Task<Result<catalog::Part>> Stage(catalog::PartId id, tablet::NewPart part);
  Status Add(TabletId tablet, const catalog::Part& staged);

  // `response` has the counts to remember under the label. A conflict is kSerializationFailure.
  Task<Result<Response>> Commit(Response response, uint64_t fingerprint);

 private:
  catalog::Catalog& overlay();
  Status Record(catalog::pb::Change change);
  Task<Result<uint64_t>> ReserveIds(uint32_t count);
  Task<Status> FollowMoves();

  RequestContext& request_;
  const catalog::CatalogPtr snapshot_;
  std::optional<catalog::Catalog> overlay_;
  catalog::pb::Commit record_;
  std::optional<Committer::Ticket> ticket_;
  uint32_t next_ordinal_ = 0;
};

}  // namespace colonnade::node
