#include "node/cluster/tables/table_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/types/text_output.h"
#include "node/cluster/tables/row_copier.h"
#include "node/cluster/transactions/key_checks.h"
#include "tablet/keys/key_lookup.h"

namespace colonnade::node {
namespace {

// Writers may wait for this many rows to be copied, or for any number if they outrun the copying.
constexpr uint64_t kFewRows = 10'000;
constexpr int kMostRounds = 8;

// Carries out a sql::KeyCheck.
class KeyChecker {
 public:
  KeyChecker(RequestContext& request, Transaction& transaction, const sql::KeyCheck& check)
      : request_(request),
        transaction_(transaction),
        check_(check),
        filled_(TableAtPlace(check.table, transaction.catalog())),
        rest_(RestOfTable()),
        follower_(request, transaction, rest_) {}

  ObjectId followed_table() const {
    const bool can_clash =
        std::ranges::any_of(filled_->keys, [&](auto& key) { return CrossesPartitions(key); });
    return can_clash && !follower_.tablets().empty() ? filled_->id : ObjectId{};
  }

  // Of the rows that were written after the version, against all that the transaction sees.
  Task<Status> CheckOwnRows(Version after) {
    const tablet::TableSnapshot filled = CO_TRY(co_await Open(filled_));
    for (const catalog::Key& key : filled_->keys) {
      if (!IsChecked(key) || check_.donor != ObjectId{}) continue;
      CO_TRY(co_await Look(key, filled,
                           [&] { return tablet::FindDuplicateKey(filled, key.columns, after); }));
    }
    co_return co_await CheckAgainst(filled, CO_TRY(co_await Open(rest_)));
  }

  Task<Status> CheckOthersRows() {
    if (followed_table() == ObjectId{}) co_return Ok();
    const tablet::TableChanges changes = CO_TRY(co_await follower_.TakeChanges());
    co_return co_await CheckAgainst(CO_TRY(co_await Open(filled_)), changes.added);
  }

 private:
  std::shared_ptr<const catalog::Table> RestOfTable() const {
    catalog::Table rest = *transaction_.catalog().tables.at(filled_->id);
    const std::optional<std::string>& filled = check_.table.partition;
    std::erase_if(rest.partitions, [&](const auto& one) { return !filled || one.name == *filled; });
    return std::make_shared<const catalog::Table>(std::move(rest));
  }

  bool IsChecked(const catalog::Key& key) const {
    return std::ranges::count(check_.keys, key.name) > 0;
  }
  bool CrossesPartitions(const catalog::Key& key) const {
    return IsChecked(key) && std::ranges::count(key.columns, filled_->partitioning.column) == 0;
  }

  Task<Result<tablet::TableSnapshot>> Open(std::shared_ptr<const catalog::Table> table) {
    const catalog::CatalogPtr own = transaction_.Share();
    if (table == rest_ &&
        !std::ranges::any_of(table->keys, [&](auto& key) { return CrossesPartitions(key); }))
      co_return tablet::TableSnapshot{table};
    co_return co_await request_.data.tables.Open(*own, TableRead{table}, request_.patience);
  }

  Task<Status> CheckAgainst(tablet::TableSnapshot filled, tablet::TableSnapshot others) {
    if (filled.parts.empty() || others.parts.empty()) co_return Ok();
    tablet::TableSnapshot both = others;
    both.parts.insert(both.parts.end(), filled.parts.begin(), filled.parts.end());
    for (const catalog::Key& key : filled_->keys) {
      if (CrossesPartitions(key))
        CO_TRY(co_await Look(key, both,
                             [&] { return tablet::FindCommonKey(filled, others, key.columns); }));
    }
    co_return Ok();
  }

  template <typename Find>
  Task<Status> Look(const catalog::Key& key, const tablet::TableSnapshot& read, Find find) {
    const Result<std::optional<std::vector<Value>>> found = co_await request_.Compute(false, find);
    if (!found.ok()) co_return ExplainFailedRead(request_, read.parts, found.error());
    if (!*found) co_return request_.CheckNotStopped();
    std::vector<std::string> columns;
    std::vector<std::string> values;
    for (const ColumnId id : key.columns)
      columns.push_back(filled_->columns[*filled_->FindColumn(id)].name);
    for (const Value& value : **found) values.push_back(ToText(value));
    co_return Error(sqlstate::kUniqueViolation,
                    "the rows of table \"{}\" would violate unique constraint \"{}\"",
                    filled_->name, key.name)
        .WithDetail(fmt::format("Key ({})=({}) is duplicated.", fmt::join(columns, ", "),
                                fmt::join(values, ", ")));
  }

  RequestContext& request_;
  Transaction& transaction_;
  const sql::KeyCheck& check_;
  const std::shared_ptr<const catalog::Table> filled_;
  const std::shared_ptr<const catalog::Table> rest_;
  TabletFollower follower_;
};

Task<Result<uint64_t>> CatchUpAll(std::deque<RowCopier>& copiers) {
  uint64_t rows = 0;
  for (RowCopier& copier : copiers) rows += CO_TRY(co_await copier.CatchUp());
  co_return rows;
}

}  // namespace

Task<Status> RunTableWork(RequestContext& request, Transaction& transaction,
                          const sql::Session& session, const sql::TableWork& work,
                          std::function<Task<bool>()> should_wait) {
  CO_TRY(co_await transaction.FlushAll(request));
  std::deque<RowCopier> copiers;
  std::set<ObjectId> followed;
  for (const sql::RowPass& pass : work.passes) {
    CO_TRY(co_await copiers.emplace_back(request, transaction, session, pass).CopySnapshot());
    followed.insert(copiers.back().followed_table());
  }
  std::optional<KeyChecker> keys;
  if (work.key_check) {
    CO_TRY(co_await keys.emplace(request, transaction, *work.key_check).CheckOwnRows(0));
    followed.insert(keys->followed_table());
  }

  uint64_t caught_up = 0;
  for (int round = 1;; ++round) {
    const uint64_t rows = CO_TRY(co_await CatchUpAll(copiers));
    caught_up += rows;
    if (rows > kFewRows && round < kMostRounds) continue;
    if (should_wait == nullptr || !co_await should_wait()) break;
    CO_TRY(request.CheckNotStopped());
  }
  followed.erase(ObjectId{});
  for (const ObjectId table : followed)
    CO_TRY(co_await transaction.TakeIntent(request, table, /*exclusive=*/true));
  caught_up += CO_TRY(co_await CatchUpAll(copiers));
  // Rows that move to another table look like the transaction's own there, however new they are.
  for (const sql::RowPass& pass : work.passes) {
    if (caught_up > 0 && pass.target && !pass.keeps_versions)
      transaction.footprint(pass.source->id).read_all = true;
  }
  if (!keys) co_return Ok();
  if (caught_up > 0) CO_TRY(co_await keys->CheckOwnRows(transaction.snapshot_version()));
  co_return co_await keys->CheckOthersRows();
}

}  // namespace colonnade::node
