#include "node/cluster/tables/automatic_partitions.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "catalog/convert.h"
#include "sql/partitions.h"
#include "tablet/repair/placement.h"
#include "tablet/routing.h"

namespace colonnade::node {
namespace {

using catalog::pb::Change;

using Partitions = std::vector<catalog::Partition>;

Change AdditionOf(const Partitions& partitions, const catalog::Table& table,
                  const catalog::Catalog& catalog) {
  Change change;
  catalog::pb::AddPartitions& add = *change.mutable_add_partitions();
  add.set_table(Raw(table.id));
  add.set_definition_version(table.definition_version);
  add.set_tablet_count(sql::TabletsForNewPartition(catalog, table));
  for (const catalog::Partition& partition : partitions) {
    *add.add_partitions() = catalog::ToProto(partition);
    for (const catalog::TabletRange& range : partition.tablets)
      catalog::AddIds(catalog.tablets.at(range.tablet)->replicas,
                      add.add_placements()->mutable_replicas());
  }
  return change;
}

Vector WithoutPartition(const catalog::Table& table, const Vector& values) {
  const std::vector<uint32_t> places = tablet::FindPartitions(table, values);
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < places.size(); ++row) {
    if (places[row] == tablet::kNoPartition) rows.push_back(row);
  }
  return values.Gather(rows);
}

// They come empty, as whatever others have put there is later than the snapshot.
Status AdoptPartitions(Transaction& transaction, const catalog::Catalog& latest, ObjectId id,
                       const Vector& values) {
  const catalog::Table& table = *latest.tables.at(id);
  const std::vector<uint32_t> places = tablet::FindPartitions(table, values);
  Partitions found;
  for (const uint32_t place : std::set(places.begin(), places.end())) {
    if (place != tablet::kNoPartition) found.push_back(table.partitions[place]);
  }
  if (found.empty()) return Ok();
  Change ids;
  ids.set_reserve_ids(latest.next_id - std::min(latest.next_id, transaction.catalog().next_id));
  TRY(transaction.Adopt(ids));
  if (!transaction.Adopt(AdditionOf(found, table, latest)).ok()) return Conflict();
  return Ok();
}

Task<Status> CommitApart(RequestContext& request, const catalog::Catalog& latest, Change change) {
  Committer& committer = request.data.committer;
  catalog::pb::Commit reservation;
  reservation.add_changes()->set_reserve_ids(tablet::CountNewIds(latest, change));
  const uint64_t first_id =
      CO_TRY(co_await committer.CommitAlone(std::move(reservation), request.patience)).first_id;
  CO_TRY(tablet::AssignIds(latest, ViewOfMembers(request.consensus), first_id, change));
  catalog::pb::Commit record;
  *record.add_changes() = std::move(change);
  CO_TRY(co_await committer.CommitAlone(std::move(record), request.patience));
  co_return Ok();
}

class PartitionMaker {
 public:
  PartitionMaker(RequestContext& request, Transaction& transaction, ObjectId table, Vector values)
      : request_(request), transaction_(transaction), id_(table), values_(std::move(values)) {}

  Task<Status> Run() {
    if (!IsRedefined() && CO_TRY(co_await MakeApart())) co_return Ok();
    const std::shared_ptr<const catalog::Table> table = own();
    const Partitions missing = CO_TRY(co_await FindMissing(*table));
    if (missing.empty()) co_return Ok();
    Change addition = AdditionOf(missing, *table, transaction_.catalog());
    CO_TRY(co_await transaction_.Define(request_, std::move(addition)));
    co_return Ok();
  }

 private:
  std::shared_ptr<const catalog::Table> own() const {
    return transaction_.catalog().tables.at(id_);
  }

  // Nobody else has a definition that the transaction has made.
  bool IsRedefined() const {
    const catalog::Table* committed = transaction_.snapshot().FindTable(id_);
    return committed == nullptr || committed->since != own()->since;
  }

  // False if an intent is in the way, which may be the transaction's own.
  Task<Result<bool>> MakeApart() {
    while (true) {
      CO_TRY(request_.CheckNotStopped());
      co_await DropPlacedValues();
      const catalog::CatalogPtr latest = request_.consensus.catalog();
      const catalog::Table* table = latest->FindTable(id_);
      if (table == nullptr || table->definition_version != own()->definition_version ||
          table->partitioning.interval.empty()) {
        co_return Conflict();
      }
      CO_TRY(AdoptPartitions(transaction_, *latest, id_, values_));
      const Partitions missing = CO_TRY(co_await FindMissing(*table));
      if (missing.empty()) co_return true;
      if (table->partitions.size() + missing.size() > catalog::kMaxPartitions) {
        co_return Error(sqlstate::kLimitExceeded, "tables can have at most {} partitions",
                        catalog::kMaxPartitions);
      }
      const Status made =
          co_await CommitApart(request_, *latest, AdditionOf(missing, *table, *latest));
      if (made.ok()) continue;
      const SqlState code = made.error().code();
      if (code == sqlstate::kLockNotAvailable) co_return false;
      if (code == sqlstate::kOutcomeUnknown) co_return NoLeaderToCommit();
      const bool lost_race = request_.consensus.catalog()->FindTable(id_) != table;
      if (!lost_race) co_return made.error();
    }
  }

  Task<> DropPlacedValues() {
    const std::shared_ptr<const catalog::Table> table = own();
    values_ = co_await request_.Compute(values_.size() <= kBatchRows,
                                        [&] { return WithoutPartition(*table, values_); });
  }

  Task<Result<Partitions>> FindMissing(const catalog::Table& table) {
    const catalog::Table* at_first = transaction_.snapshot().FindTable(id_);
    const size_t had = at_first == nullptr ? 0 : at_first->partitions.size();
    const size_t limit = had + sql::kMaxPartitionsPerTransaction;
    const size_t most = limit - std::clamp(own()->partitions.size(), had, limit);
    co_return co_await request_.Compute(
        values_.size() <= kBatchRows, [&] { return sql::MissingPartitions(table, values_, most); });
  }

  RequestContext& request_;
  Transaction& transaction_;
  const ObjectId id_;
  Vector values_;
};

}  // namespace

Task<Status> EnsurePartitions(RequestContext& request, Transaction& transaction, ObjectId id,
                              const Batch& rows) {
  const std::shared_ptr<const catalog::Table> table = transaction.catalog().tables.at(id);
  if (table->partitioning.method == catalog::PartitionMethod::kNone || rows.rows == 0)
    co_return Ok();
  const Vector& values = rows.columns[*table->FindColumn(table->partitioning.column)];
  const std::vector<uint32_t> places = co_await request.Compute(
      rows.rows <= kBatchRows, [&] { return tablet::FindPartitions(*table, values); });
  const auto missing = std::ranges::find(places, tablet::kNoPartition);
  if (missing == places.end()) co_return Ok();
  if (table->partitioning.interval.empty())
    co_return tablet::NoPartitionError(*table, values.Get(missing - places.begin()));
  PartitionMaker maker(request, transaction, id, values);
  co_return co_await maker.Run();
}

}  // namespace colonnade::node
