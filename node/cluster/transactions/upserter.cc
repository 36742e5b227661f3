#include "node/cluster/transactions/upserter.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "base/vector/key_encoding.h"
#include "node/cluster/tables/automatic_partitions.h"
#include "node/cluster/transactions/collected_rows.h"
#include "tablet/keys/key_hash.h"
#include "tablet/routing.h"

namespace colonnade::node {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
constexpr size_t kFewRows = 256;

Error AffectedTwice() {
  return Error(sqlstate::kCardinalityViolation,
               "ON CONFLICT DO UPDATE command cannot affect row a second time")
      .WithHint(
          "Ensure that no rows proposed for insertion within the same command have duplicate "
          "constrained values.");
}

Batch SideBySide(Batch left, const Batch& right) {
  left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  return left;
}

Batch Stacked(const Batch& top, const Batch& bottom) {
  if (top.rows == 0 || bottom.rows == 0) return top.rows == 0 ? bottom : top;
  return Concatenate(std::array{top, bottom});
}

// The values of one key that the rows chosen so far have.
class TakenKeys {
 public:
  TakenKeys(const catalog::Table& table, const catalog::Key& key, const Batch& rows)
      : values_(tablet::PickColumns(table, key.columns, rows)),
        encoded_(EncodeKeys(values_.columns, {}, rows.rows)) {}

  bool Has(size_t row) const { return taken_.contains(At(row)); }
  void Take(size_t row) {
    if (!tablet::HasNull(values_, row)) taken_.insert(At(row));
  }

 private:
  std::string_view At(size_t row) const { return encoded_.values<StringRef>()[row].view(); }

  Batch values_;
  Vector encoded_;
  std::unordered_set<std::string_view> taken_;
};

}  // namespace

Upserter::Upserter(WriteJob job, std::shared_ptr<const catalog::Table> table)
    : job_(std::move(job)), table_(std::move(table)), width_(table_->columns.size()) {
  for (const size_t key : job_.write.on_conflict->arbiters) arbiters_.push_back(&table_->keys[key]);
  // Those of DO UPDATE all have the same columns.
  if (job_.conflict_query != nullptr) arbiters_.resize(1);
}

Result<Upserter::Sorting> Upserter::Sort(const Batch& proposed,
                                         const std::vector<tablet::KeyMatches>& matches) const {
  std::vector<uint32_t> match_of(proposed.rows, kNone);
  std::vector<TakenKeys> taken;
  for (size_t key = 0; key < arbiters_.size(); ++key) {
    for (uint32_t match = 0; match < matches[key].keys.size(); ++match)
      match_of[matches[key].keys[match]] = match;
    taken.emplace_back(*table_, *arbiters_[key], proposed);
  }
  Sorting sorting;
  for (uint32_t step = 0; step < proposed.rows; ++step) {
    const auto row = static_cast<uint32_t>(job_.replaces ? proposed.rows - 1 - step : step);
    if (std::ranges::any_of(taken, [&](const TakenKeys& keys) { return keys.Has(row); })) {
      if (job_.conflict_query != nullptr) return AffectedTwice();
      continue;
    }
    if (match_of[row] == kNone || job_.replaces) {
      for (TakenKeys& keys : taken) keys.Take(row);
    }
    if (match_of[row] == kNone) {
      sorting.inserted.push_back(row);
    } else if (job_.replaces || job_.conflict_query != nullptr) {
      sorting.conflicting.push_back(row);
      sorting.existing.push_back(match_of[row]);
    }
  }
  if (job_.replaces) std::ranges::reverse(sorting.inserted);
  return sorting;
}

Task<Result<Batch>> Upserter::Update(const Batch& proposed, const Batch& existing) {
  const Batch addresses = ColumnsOf(existing, 0, 2);
  if (job_.replaces) co_return SideBySide(proposed, addresses);

  for (size_t row = 0; before_ != nullptr && row < addresses.rows; ++row) {
    const RowAddress address = RowAddress::At(addresses, row);
    const catalog::Tablet* tablet = before_->FindTablet(address.tablet);
    if (tablet == nullptr || address.id >= tablet->next_row_id) co_return AffectedTwice();
  }
  QueryRun& run = *job_.conflict_query;
  run.given[std::string(sql::kConflictRows)] =
      SideBySide(SideBySide(ColumnsOf(existing, 2), addresses), proposed);
  CollectedRows collected(job_.request.memory);
  CO_TRY(co_await RunQuery(job_.request, run, collected));
  co_return co_await job_.request.Compute(proposed.rows <= kFewRows, [&]() -> Result<Batch> {
    Batch updated = collected.Take();
    if (updated.rows > 0 &&
        TRY(job_.changed->Add(ColumnsOf(updated, width_, 2))).size() < updated.rows)
      return AffectedTwice();
    return updated;
  });
}

Task<Status> Upserter::CheckOtherKeys(const RowChanges& inserts, const RowChanges& updates) {
  const Keys assigned = KeysWith(*table_, job_.write.assigned);
  Keys keys = AllKeys(*table_);
  std::erase_if(keys, [&](const catalog::Key* key) {
    const bool is_known_free = std::ranges::count(arbiters_, key) > 0;
    const bool may_change = job_.replaces ? !is_known_free : std::ranges::count(assigned, key) > 0;
    return (inserts.added.rows == 0 || is_known_free) && (updates.added.rows == 0 || !may_change);
  });
  if (keys.empty()) co_return Ok();
  Batch rows;
  CO_TRY(co_await job_.request.Compute(inserts.added.rows + updates.added.rows <= kFewRows, [&] {
    rows = Stacked(inserts.added, updates.added);
    return CheckKeysAmong(*table_, keys, rows);
  }));
  co_return co_await CheckKeysAreFree(job_.request, job_.transaction, *table_, keys, rows,
                                      updates.removed);
}

// In the order in which the rows were proposed.
Status Upserter::Return(const Batch& proposed, const Sorting& sorting, const Batch& existing,
                        const Batch& updated) const {
  std::vector<uint32_t> sources = sorting.inserted;
  Batch rows = ColumnsOf(proposed, width_).Gather(sorting.inserted);
  if (updated.rows > 0) {
    std::map<RowAddress, uint32_t> source_of;
    for (size_t row = 0; row < existing.rows; ++row)
      source_of[RowAddress::At(existing, row)] = sorting.conflicting[row];
    const Batch addresses = ColumnsOf(updated, width_, 2);
    for (size_t row = 0; row < updated.rows; ++row)
      sources.push_back(source_of.at(RowAddress::At(addresses, row)));
    rows = Stacked(rows, ColumnsOf(updated, width_ + 2));
  }
  std::vector<uint32_t> order(rows.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t row) { return sources[row]; });
  for (size_t first = 0; first < order.size(); first += kBatchRows) {
    const auto some = std::span(order).subspan(first, std::min(kBatchRows, order.size() - first));
    TRY(job_.returning->Consume(rows.Gather(some), 0));
  }
  return Ok();
}

Task<Status> Upserter::Apply(Batch proposed, bool is_last) {
  RequestContext& request = job_.request;
  Transaction& transaction = job_.transaction;
  const bool is_small = proposed.rows <= kFewRows;
  if (!is_last && before_ == nullptr) {
    CO_TRY(co_await transaction.Flush(request, std::array{table_->id}));
    before_ = transaction.Share();
  }
  CO_TRY(co_await EnsurePartitions(request, transaction, table_->id, proposed));

  std::vector<ColumnId> columns;
  for (size_t i = 0; job_.conflict_query != nullptr && i < width_; ++i)
    columns.push_back(table_->columns[i].id);
  std::vector<tablet::KeyMatches> matches;
  for (const catalog::Key* key : arbiters_) {
    matches.push_back(
        CO_TRY(co_await FindRows(request, transaction, *table_, *key, proposed, columns)));
    const Batch& found = matches.back().rows;
    for (size_t row = 0; job_.is_serializable && row < found.rows; ++row)
      transaction.footprint(table_->id).NoteRead(RowAddress::At(found, row).Hash());
  }

  Sorting sorting;
  RowChanges inserts;
  Batch conflicting, existing, updated;
  CO_TRY(co_await request.Compute(is_small, [&]() -> Status {
    sorting = TRY(Sort(proposed, matches));
    inserts.added = ColumnsOf(proposed, 0, width_).Gather(sorting.inserted);
    if (sorting.conflicting.empty()) return Ok();
    conflicting = ColumnsOf(proposed, 0, width_).Gather(sorting.conflicting);
    existing = matches[0].rows.Gather(sorting.existing);
    return Ok();
  }));
  if (conflicting.rows > 0) updated = CO_TRY(co_await Update(conflicting, existing));
  const size_t affected = inserts.added.rows + updated.rows;
  // No guard would notice that the reason for leaving a row out has gone.
  if (job_.on_old_catalog && affected < proposed.rows) co_return Conflict();
  rows_affected_ += affected;

  RowChanges updates;
  if (updated.rows > 0) updates = {ColumnsOf(updated, 0, width_), ColumnsOf(updated, width_, 2)};
  CO_TRY(co_await EnsurePartitions(request, transaction, table_->id, updates.added));
  CO_TRY(co_await CheckOtherKeys(inserts, updates));
  if (job_.returning != nullptr) {
    CO_TRY(co_await request.Compute(is_small,
                                    [&] { return Return(proposed, sorting, existing, updated); }));
  }
  CO_TRY(co_await transaction.Write(request, table_->id, std::move(updates)));
  co_return co_await transaction.Write(request, table_->id, std::move(inserts));
}

}  // namespace colonnade::node
