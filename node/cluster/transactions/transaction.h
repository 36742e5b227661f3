#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/edit.pb.h"
#include "node/cluster/request.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/footprint.h"
#include "node/cluster/transactions/row_changes.h"
#include "tablet/table_writer.h"

namespace colonnade::node {

// A snapshot of the catalog and the changes made on top of it, which become one commit record.
// Dropping it rolls them back. After an error it must be dropped, or rolled back to a savepoint.
class Transaction {
 public:
  // The default one is the transaction's beginning.
  struct Savepoint {
    std::optional<catalog::Catalog> overlay;
    std::map<ObjectId, HeldRows> held;
    int changes = 0;
  };

  Transaction(Services& services, catalog::CatalogPtr snapshot);

  // The snapshot with this transaction's own changes, but for the rows that it holds. What is found
  // in it is valid until the next change. Each change has a version of its own, above the
  // snapshot's.
  const catalog::Catalog& catalog() const { return overlay_ ? *overlay_ : *snapshot_; }
  // A copy that later changes leave alone.
  catalog::CatalogPtr Share() const;
  const catalog::Catalog& snapshot() const { return *snapshot_; }
  Version snapshot_version() const { return snapshot_->version; }
  const catalog::pb::Commit& record() const { return record_; }
  bool has_changes() const { return record_.changes_size() > 0 || !held_.empty(); }

  // Gives new objects their ids, and new tablets their placement. Returns the object's id, or zero.
  Task<Result<ObjectId>> Define(RequestContext& request, catalog::pb::Change change);
  // The first of `count` ids that nobody else will use, for changes given to Record.
  Task<Result<uint64_t>> ReserveIds(const RequestContext& request, uint32_t count);
  // For a change that is complete. No rows are held.
  Status Record(catalog::pb::Change change);
  // Lets the transaction see a change that is committed apart from it.
  Status Adopt(const catalog::pb::Change& change);

  // Changes rows whose keys have been checked. A few are only held, until a Flush.
  Task<Status> Write(RequestContext& request, ObjectId table, RowChanges changes);
  static bool WouldHold(const RowChanges& changes);
  // Takes over what another transaction holds, to commit it on that one's behalf.
  void Absorb(ObjectId table, const HeldRows& rows, const Footprint& footprint);
  void LeaveKeysUnchecked(ObjectId table) { held_.at(table).has_unchecked_keys = true; }
  const HeldRows* held(ObjectId table) const;
  // Puts the held rows of these tables, or of all, on their replicas and into catalog().
  Task<Status> Flush(RequestContext& request, std::span<const ObjectId> tables);
  Task<Status> FlushAll(RequestContext& request);

  // What a TableSink does, in this order. Any number of parts may be staged at once.
  Task<Status> PrepareToWrite(const RequestContext& request);
  // The first of `count` ids that differ in their ordinal.
  catalog::PartId NextPartId(uint32_t count = 1);
  Task<Result<catalog::Part>> Stage(const RequestContext& request, catalog::PartId id,
                                    tablet::NewPart part);
  Status Add(TabletId tablet, const catalog::Part& staged);
  // The first of `count` values for kChangeColumn. Safe from any thread.
  int64_t NextChange(size_t count) { return next_change_.fetch_add(static_cast<int64_t>(count)); }

  // Keeps the table from being split under it, until it ends.
  void NoteLoad(ObjectId table);

  // What its commit must guard. A savepoint takes none of it back.
  Footprint& footprint(ObjectId table) { return footprints_[table]; }
  Contention contention() const { return Contention::Of(footprints_); }

  // Until the transaction ends, no other commits a change of the table by key or by mark, and none
  // at all if `exclusive`. It waits for an earlier holder. The node's catalog is then current.
  Task<Status> TakeIntent(const RequestContext& request, ObjectId table, bool exclusive);
  // Starts afresh, perhaps after a conflict: takes intents on the tables, and then a new snapshot,
  // which nobody can get ahead of.
  Task<Status> ClaimFirst(const RequestContext& request, const Contention& contention);

  Savepoint Save() const { return {overlay_, held_, record_.changes_size()}; }
  void RollBackTo(const Savepoint& savepoint);

  // Says that the client meant to write, so that its label is remembered even if nothing changed.
  void NoteWrite() { meant_to_write_ = true; }
  // Says that the snapshot may lack acknowledged changes of definitions or privileges. The commit
  // is then a conflict if it does.
  void DoubtSnapshot() { is_doubted_ = true; }
  // `response` has the counts to remember under the label. A conflict is kSerializationFailure.
  Task<Result<Response>> Commit(RequestContext& request, Response response, uint64_t fingerprint);
  // For a commit that small writes share: one try, which waits for nobody. With a doubted snapshot
  // it is rejected if any definition or privilege has changed since.
  Task<Result<catalog::Outcome>> ProposeShared(
      RequestContext& request, std::span<const catalog::pb::Commit::SharedLabel> labels);

 private:
  catalog::Catalog& NextOverlay();
  Task<Status> Store(RequestContext& request, std::map<ObjectId, HeldRows> rows);

  bool MayInline(const catalog::Catalog& latest, const tablet::NewPart& part) const;

  // In transaction_commit.cc.
  bool IsSmallWrite() const;
  Task<Status> PrepareRecord(RequestContext& request);
  Task<Result<catalog::Outcome>> ProposeUntilDecided(RequestContext& request);
  Task<Status> ClearGuards(RequestContext& request, bool with_intents);
  Task<Status> WaitForIntent(const RequestContext& request, ObjectId table);
  Task<Status> FollowMoves(const RequestContext& request);

  Services& services_;
  catalog::CatalogPtr snapshot_;
  std::optional<SnapshotHolds::Held> hold_;
  std::optional<catalog::Catalog> overlay_;
  Version overlay_version_ = 0;  // Never falls, not even with a savepoint.
  std::map<ObjectId, HeldRows> held_;
  Footprints footprints_;
  std::map<ObjectId, std::shared_ptr<const ObjectId>> loads_;
  catalog::pb::Commit record_;
  std::optional<Committer::Ticket> ticket_;
  uint32_t next_ordinal_ = 0;
  size_t inline_bytes_ = 0;
  std::atomic<int64_t> next_change_ = 0;
  bool meant_to_write_ = false;
  bool is_doubted_ = false;
  bool has_intent_ = false;
};

}  // namespace colonnade::node
