#include "node/cluster/transactions/key_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_set>

#include "base/types/text_output.h"
#include "base/vector/key_encoding.h"
#include "sql/parser/keywords.h"
#include "tablet/keys/key_hash.h"
#include "tablet/routing.h"

namespace colonnade::node {
namespace {

Error Duplicate(const catalog::Table& table, const catalog::Key& key,
                const std::vector<Value>& values) {
  constexpr size_t kLongestShown = 1024;
  std::vector<std::string> names, texts;
  for (const ColumnId column : key.columns)
    names.push_back(sql::QuoteName(table.columns[*table.FindColumn(column)].name));
  for (const Value& value : values) {
    texts.push_back(value.bytes().size() > kLongestShown ? "..." : ToText(value, TimeZone()));
  }
  return Error(sqlstate::kUniqueViolation, "duplicate key value violates unique constraint \"{}\"",
               key.name)
      .WithDetail(fmt::format("Key ({})=({}) already exists.", fmt::join(names, ", "),
                              fmt::join(texts, ", ")));
}

Error DuplicateIn(const catalog::Table& table, const catalog::Key& key, const Batch& rows,
                  size_t row) {
  std::vector<Value> values;
  for (const Vector& column : tablet::PickColumns(table, key.columns, rows).columns)
    values.push_back(column.Get(row));
  return Duplicate(table, key, values);
}

Task<Result<tablet::KeyMatches>> FindStored(RequestContext& request, const Transaction& transaction,
                                            ObjectId table, const catalog::Key& key,
                                            const Batch& keys, std::span<const ColumnId> columns) {
  const catalog::CatalogPtr catalog = transaction.Share();
  const auto& definition = catalog->tables.at(table);
  constexpr size_t kFewKeys = 256;
  std::vector<TabletId> tablets = co_await request.Compute(
      keys.rows <= kFewKeys, [&] { return tablet::TabletsOfKeys(*definition, key.columns, keys); });
  const tablet::TableSnapshot stored = CO_TRY(co_await request.data.tables.Open(
      *catalog, TableRead{definition, std::move(tablets)}, request.patience));
  Result<tablet::KeyMatches> matches = co_await request.Compute(
      stored.parts.empty(), [&] { return tablet::FindKeys(stored, key.columns, keys, columns); });
  if (!matches.ok()) co_return ExplainFailedRead(request, stored.parts, matches.error());
  co_return matches;
}

bool Concerns(const HeldRows& held, const catalog::Key& key, const Batch& keys,
              const Batch& found) {
  for (size_t row = 0; row < found.rows; ++row) {
    if (held.hashes.contains(RowAddress::At(found, row).Hash())) return true;
  }
  return std::ranges::any_of(tablet::HashKeys(key.columns, keys),
                             [&](uint64_t hash) { return held.hashes.contains(hash); });
}

// The place among `matches` of a row that stays.
std::optional<size_t> FindStaying(const Batch& matches, const Batch& removed) {
  std::vector<RowAddress> going;
  for (size_t row = 0; row < removed.rows; ++row) going.push_back(RowAddress::At(removed, row));
  std::ranges::sort(going);
  for (size_t row = 0; row < matches.rows; ++row) {
    if (!std::ranges::binary_search(going, RowAddress::At(matches, row))) return row;
  }
  return std::nullopt;
}

}  // namespace

Keys KeysWith(const catalog::Table& table, std::span<const ColumnId> columns) {
  Keys keys = AllKeys(table);
  std::erase_if(keys, [&](const catalog::Key* key) {
    return std::ranges::find_first_of(key->columns, columns) == key->columns.end();
  });
  return keys;
}

Keys AllKeys(const catalog::Table& table) {
  Keys keys;
  for (const catalog::Key& key : table.keys) keys.push_back(&key);
  return keys;
}

Task<Result<tablet::KeyMatches>> FindRows(RequestContext& request, Transaction& transaction,
                                          const catalog::Table& table, const catalog::Key& key,
                                          const Batch& rows, std::vector<ColumnId> columns) {
  return FindKeyValues(request, transaction, table.id, key,
                       tablet::PickColumns(table, key.columns, rows), std::move(columns));
}

Task<Result<tablet::KeyMatches>> FindKeyValues(RequestContext& request, Transaction& transaction,
                                               ObjectId table, const catalog::Key& key, Batch keys,
                                               std::vector<ColumnId> columns) {
  columns.insert(columns.begin(), {catalog::kTabletColumn, catalog::kRowIdColumn});
  tablet::KeyMatches matches =
      CO_TRY(co_await FindStored(request, transaction, table, key, keys, columns));
  const HeldRows* held = transaction.held(table);
  if (held == nullptr || !Concerns(*held, key, keys, matches.rows)) co_return matches;
  CO_TRY(co_await transaction.Flush(request, std::array{table}));
  co_return co_await FindStored(request, transaction, table, key, keys, columns);
}

Status CheckKeysAmong(const catalog::Table& table, const Keys& keys, const Batch& rows) {
  if (rows.rows < 2) return Ok();
  for (const catalog::Key* key : keys) {
    const Batch values = tablet::PickColumns(table, key->columns, rows);
    const Vector encoded = EncodeKeys(values.columns, {}, rows.rows);
    std::unordered_set<std::string_view> seen(rows.rows);
    for (size_t row = 0; row < rows.rows; ++row) {
      if (!tablet::HasNull(values, row) &&
          !seen.insert(encoded.values<StringRef>()[row].view()).second)
        return DuplicateIn(table, *key, rows, row);
    }
  }
  return Ok();
}

Task<Status> CheckKeysAreFree(RequestContext& request, Transaction& transaction,
                              const catalog::Table& table, const Keys& keys, const Batch& rows,
                              const Batch& removed) {
  if (rows.rows == 0) co_return Ok();
  for (const catalog::Key* key : keys) {
    const tablet::KeyMatches matches =
        CO_TRY(co_await FindRows(request, transaction, table, *key, rows));
    if (matches.keys.empty()) continue;
    const std::optional<size_t> staying = co_await request.Compute(
        removed.rows <= kBatchRows, [&] { return FindStaying(matches.rows, removed); });
    if (staying) co_return DuplicateIn(table, *key, rows, matches.keys[*staying]);
  }
  co_return Ok();
}

Task<Status> CheckKeysAddedAfter(RequestContext& request, Transaction& transaction,
                                 const catalog::Table& table, const Keys& keys, Version after) {
  if (keys.empty()) co_return Ok();
  CO_TRY(co_await transaction.Flush(request, std::array{table.id}));
  const tablet::TableSnapshot stored =
      CO_TRY(co_await request.data.tables.Open(transaction.catalog(), table.id, request.patience));
  for (const catalog::Key* key : keys) {
    const auto found = co_await request.Compute(
        false, [&] { return tablet::FindDuplicateKey(stored, key->columns, after); });
    if (!found.ok()) co_return ExplainFailedRead(request, stored.parts, found.error());
    if (*found) co_return Duplicate(table, *key, **found);
  }
  co_return Ok();
}

Error ExplainFailedRead(RequestContext& request, const std::vector<tablet::OpenPart>& parts,
                        const Error& error) {
  if (!request.data.store.NoteDamage(parts)) return error;
  return DamagedCopyError(error);
}

}  // namespace colonnade::node
