#include "node/cluster/feed/feed.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/async/promise.h"
#include "catalog/guards.h"
#include "catalog/history.h"
#include "catalog/privileges.h"
#include "catalog/settings.h"
#include "node/cluster/access/authorize.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/feed/timeline.h"
#include "node/cluster/request_context.h"
#include "node/cluster/requests/system_tables.h"
#include "sql/statement.h"

// Only committed entries reach a node's catalog, so whatever it lists is confirmed.
namespace colonnade::node {
namespace {

using tablet::ChangeKind;
using tablet::ChangeReader;

// A node that is cut off would otherwise look like a table that nobody writes.
constexpr Duration kConfirmTailEvery = 2s;

class Feed {
 public:
  Feed(RequestContext& request, ObjectId table, Version after, FeedSink& sink)
      : request_(request),
        table_(table),
        sink_(sink),
        position_(after),
        announced_(after),
        announced_at_(request.runtime.clock.Now()) {}

  Task<Status> Run(catalog::CatalogPtr catalog, std::optional<Version> until, bool follow) {
    catalog_ = std::move(catalog);
    // A reader that has nothing yet misses nothing before the table's first version.
    if (position_ == 0 && catalog::TableAt(*catalog_, table_, catalog_->past.horizon) == nullptr) {
      position_ = NextTurn(*catalog_, table_, 0).value_or(1) - 1;
    }
    const Version end =
        std::min(until.value_or(UINT64_MAX), follow ? UINT64_MAX : catalog_->version);
    CO_TRY(CheckMayRead());
    sink_.Begin();
    while (true) {
      CO_TRY(co_await ReadThrough(std::min(end, catalog_->version)));
      if (position_ >= end) co_return Ok();
      if (catalog_->FindTable(table_) == nullptr) co_return Dropped();
      CO_TRY(co_await WaitForCommit());
      CO_TRY(CheckMayRead());
    }
  }

 private:
  static Error Dropped() { return Error(sqlstate::kUndefinedTable, "the table was dropped"); }

  bool IsCurrent() const {
    return position_ <= catalog_->version && catalog_->FindTable(table_) != nullptr &&
           catalog::ChangedAt(*catalog_, table_) <= position_;
  }

  Status CheckAccess(const catalog::Catalog& catalog) const {
    if (catalog.FindTable(table_) == nullptr && !catalog.dropped.contains(table_)) return Dropped();
    return catalog::CheckDirectAccess(catalog, request_.options.login,
                                      request_.runtime.clock.WallMicros(),
                                      {table_, catalog::privilege::kSelect});
  }

  Status CheckMayRead() const {
    TRY(CheckAccess(*catalog_));
    return IsCurrent() ? Ok() : catalog::CheckReadable(*catalog_, table_, position_);
  }

  Task<Status> WaitForCommit() {
    Clock& clock = request_.runtime.clock;
    Consensus& consensus = request_.consensus;
    catalog_ = nullptr;
    for (Instant confirm_at = clock.Now() + kConfirmTailEvery;
         consensus.catalog()->version <= position_;) {
      CO_TRY(request_.CheckNotStopped());
      if (clock.Now() >= confirm_at) {
        CO_TRY(co_await consensus.ReadStrict(request_.patience.For()));
        CO_TRY(CheckAccess(*consensus.catalog()));
        confirm_at = clock.Now() + kConfirmTailEvery;
      } else {
        co_await consensus.changed().Wait(clock.Now() + kStopCheckInterval);
      }
    }
    catalog_ = consensus.catalog();
    co_return request_.CheckNotStopped();
  }

  Task<Status> ReadThrough(Version last) {
    if (last <= position_) co_return Ok();
    if (IsCurrent()) {
      position_ = last;
      co_return co_await KeepResumable();
    }
    const SnapshotHolds::Held held = request_.data.holds.Hold(catalog_);
    while (position_ < last) {
      const Version turn = NextTurn(*catalog_, table_, position_).value_or(last + 1);
      if (turn == position_ + 1) {
        CO_TRY(co_await ReadTurn(TurnAt(*catalog_, table_, turn), turn));
        position_ = turn;
      } else {
        const Version until = std::min(last, turn - 1);
        if (const auto table = catalog::TableAt(*catalog_, table_, position_)) {
          CO_TRY(co_await ReadCommits({table}, position_, until));
        }
        position_ = until;
      }
      if (unfinished_ != 0) CO_TRY(co_await Send({{{{unfinished_, ChangeKind::kCommit}}}}));
    }
    co_return Ok();
  }

  // The client's point to resume from must not fall behind the history while nothing happens.
  Task<Status> KeepResumable() {
    const Duration retention = SettingDuration(*catalog_, catalog::setting::kHistoryRetention);
    const Duration quiet = request_.runtime.clock.Now() - announced_at_;
    if (position_ == announced_ || quiet < std::max<Duration>(retention / 4, 10s)) co_return Ok();
    co_return co_await Send({{{{position_, ChangeKind::kCommit}}}});
  }

  Task<Status> ReadTurn(Turn turn, Version version) {
    if (turn.alters_columns) {
      CO_TRY(co_await Send({{{{version, ChangeKind::kAlter}}}, turn.after, turn.before}));
    }
    if (turn.rows == Turn::Rows::kMoved &&
        (CO_TRY(co_await WasWritten({turn.before, turn.left}, version)) ||
         CO_TRY(co_await WasWritten({turn.after, turn.came}, version)))) {
      const bool is_all = turn.stayed.empty() && !turn.left.empty();
      turn.rows = is_all ? Turn::Rows::kEmptied : Turn::Rows::kExchanged;
    }
    if (turn.rows == Turn::Rows::kEmptied) {
      CO_TRY(co_await Send({{{{version, ChangeKind::kTruncate}}}}));
    } else if (turn.rows == Turn::Rows::kExchanged && !turn.left.empty()) {
      CO_TRY(
          co_await ReadAll({turn.after, turn.left, version - 1}, {version, ChangeKind::kDelete}));
    }
    if (!turn.stayed.empty()) {
      CO_TRY(co_await ReadCommits({turn.after, turn.stayed}, version - 1, version));
    }
    if (turn.rows == Turn::Rows::kMoved || turn.came.empty()) co_return Ok();
    co_return co_await ReadAll({turn.after, turn.came, version}, {version, ChangeKind::kInsert});
  }

  Task<Result<std::vector<tablet::OpenPart>>> OpenAfter(const TableRead& read, Version after) {
    return request_.data.tables.OpenPartsAfter(*catalog_, read, after, request_.patience);
  }

  Task<Result<std::optional<tablet::ChangeBatch>>> Next(
      ChangeReader& reader, const std::vector<tablet::OpenPart>& parts) {
    CO_TRY(request_.CheckNotStopped());
    auto batch =
        co_await Offload(request_.runtime.executor, Pool::kCompute, [&] { return reader.Next(); });
    if (!batch.ok() && request_.data.store.NoteDamage(parts)) {
      co_return Error(sqlstate::kUnavailable, "a damaged file must be fetched again");
    }
    co_return batch;
  }

  Task<Result<bool>> WasWritten(TableRead read, Version version) {
    const std::vector<tablet::OpenPart> parts = CO_TRY(co_await OpenAfter(read, version - 1));
    const auto reader = ChangeReader::OfCommits(read.table, parts, version - 1, version);
    co_return CO_TRY(co_await Next(*reader, parts)).has_value();
  }

  Task<Status> ReadCommits(TableRead read, Version after, Version until) {
    const std::vector<tablet::OpenPart> parts = CO_TRY(co_await OpenAfter(read, after));
    if (parts.empty()) co_return Ok();
    co_return co_await SendAll(ChangeReader::OfCommits(read.table, parts, after, until), read,
                               parts);
  }

  Task<Status> ReadAll(TableRead read, tablet::Change each) {
    const tablet::TableSnapshot rows =
        CO_TRY(co_await request_.data.tables.Open(*catalog_, read, request_.patience));
    co_return co_await SendAll(ChangeReader::OfRows(rows, each), read, rows.parts);
  }

  Task<Status> SendAll(std::unique_ptr<ChangeReader> reader, const TableRead& read,
                       const std::vector<tablet::OpenPart>& parts) {
    while (true) {
      std::optional<tablet::ChangeBatch> batch = CO_TRY(co_await Next(*reader, parts));
      if (!batch) co_return Ok();
      CO_TRY(co_await Send({*std::move(batch), read.table}));
    }
  }

  // Ends each version before the next begins.
  Task<Status> Send(FeedBatch batch) {
    // A drop is the one change after which the last batches are still owed.
    const catalog::Catalog& latest = *request_.consensus.catalog();
    CO_TRY(CheckAccess(latest.FindTable(table_) == nullptr ? *catalog_ : latest));
    std::vector<tablet::Change> changes;
    for (const tablet::Change& change : batch.changes) {
      if (unfinished_ != 0 && change.version != unfinished_) {
        changes.push_back({unfinished_, ChangeKind::kCommit});
      }
      changes.push_back(change);
      unfinished_ = change.kind == ChangeKind::kCommit ? 0 : change.version;
    }
    announced_ = changes.back().version;
    announced_at_ = request_.runtime.clock.Now();
    batch.changes = std::move(changes);
    co_return co_await sink_.Consume(std::move(batch));
  }

  RequestContext& request_;
  const ObjectId table_;
  FeedSink& sink_;
  catalog::CatalogPtr catalog_;
  Version position_;        // All the changes up to here have been sent.
  Version unfinished_ = 0;  // Some changes of this version have been sent, and not its commit.
  Version announced_;
  Instant announced_at_;
};

}  // namespace

Task<Status> RunFeed(Services& services, FeedRequest request, FeedSink& sink) {
  if (request.until && *request.until < request.after) {
    co_return Error(sqlstate::kInvalidParameterValue, "\"until\" may not be below \"after\"");
  }
  RequestContext context(services, std::move(request.options));
  catalog::CatalogPtr catalog =
      CO_TRY(co_await context.consensus.ReadStrict(context.patience.For()));
  const sql::Session session = CO_TRY(context.NewSession(*catalog));
  CO_TRY(CheckSession(context, *catalog, session));
  const ObjectId table =
      CO_TRY(sql::ResolveTable(request.table, {*catalog, session, SystemTableColumns(), {}}));
  Feed feed(context, table, request.after, sink);
  co_return co_await feed.Run(std::move(catalog), request.until, request.follow);
}

}  // namespace colonnade::node
