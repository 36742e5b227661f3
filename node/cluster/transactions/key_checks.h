#pragma once

#include <span>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/table.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/row_changes.h"
#include "node/cluster/transactions/transaction.h"
#include "tablet/keys/key_lookup.h"

// Keeps keys unique among the rows that one transaction sees. Guards do so between transactions.
namespace colonnade::node {

using Keys = std::vector<const catalog::Key*>;

// The table's keys that have one of these columns.
Keys KeysWith(const catalog::Table& table, std::span<const ColumnId> columns);
Keys AllKeys(const catalog::Table& table);

// The rows that the transaction sees with the same key as one of `rows`, which begin with the
// table's columns. Each comes as its address, followed by `columns`.
Task<Result<tablet::KeyMatches>> FindRows(RequestContext& request, Transaction& transaction,
                                          const catalog::Table& table, const catalog::Key& key,
                                          const Batch& rows, std::vector<ColumnId> columns = {});
// The same for rows that have only the key's columns.
Task<Result<tablet::KeyMatches>> FindKeyValues(RequestContext& request, Transaction& transaction,
                                               ObjectId table, const catalog::Key& key, Batch keys,
                                               std::vector<ColumnId> columns = {});

// These give kUniqueViolation. `rows` are about to be added, as the `removed` addresses go.
Status CheckKeysAmong(const catalog::Table& table, const Keys& keys, const Batch& rows);
Task<Status> CheckKeysAreFree(RequestContext& request, Transaction& transaction,
                              const catalog::Table& table, const Keys& keys, const Batch& rows,
                              const Batch& removed);
// For any number of rows, which the transaction has added after that version of its catalog.
Task<Status> CheckKeysAddedAfter(RequestContext& request, Transaction& transaction,
                                 const catalog::Table& table, const Keys& keys, Version after);

// If one of the parts was damaged, it is fetched again, and the error becomes one to retry.
Error ExplainFailedRead(RequestContext& request, const std::vector<tablet::OpenPart>& parts,
                        const Error& error);

}  // namespace colonnade::node
