#include "node/cluster/transactions/read_guards.h"

#include <map>
#include <optional>
#include <vector>

#include "node/cluster/metered.h"
#include "node/cluster/transactions/key_checks.h"
#include "sql/exec/scan/table_source.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/walk.h"
#include "tablet/keys/key_hash.h"
#include "tablet/routing.h"

namespace colonnade::node {
namespace {

struct KeyRead {
  const catalog::Key* key;
  Batch values;
};

std::optional<KeyRead> KeyReadOf(const catalog::Table& table, const sql::op::Scan& scan) {
  const std::vector<tablet::ColumnFilter> filters = sql::exec::ColumnFiltersOf(scan);
  for (const catalog::Key& key : table.keys) {
    if (std::optional<Batch> values = tablet::ListedKeys(table, key.columns, filters))
      return KeyRead{&key, std::move(*values)};
  }
  return std::nullopt;
}

// Of the tables that the query reads only by key.
Result<std::map<ObjectId, std::vector<KeyRead>>> FindKeyReads(sql::Query query,
                                                              const catalog::Catalog& catalog,
                                                              const sql::Session& session) {
  std::map<ObjectId, std::vector<KeyRead>> reads;
  TRY(sql::optimizer::Rewrite(query, session));
  std::vector<ObjectId> scanned;
  sql::ForEachOperation<sql::op::Scan>(query.plan, [&](const sql::op::Scan& scan) {
    if (scan.as_of != 0) return;
    std::optional<KeyRead> read = KeyReadOf(*catalog.tables.at(scan.table), scan);
    read ? reads[scan.table].push_back(std::move(*read)) : scanned.push_back(scan.table);
  });
  for (const ObjectId table : scanned) reads.erase(table);
  return reads;
}

}  // namespace

Task<Status> GuardReads(RequestContext& request, Transaction& transaction,
                        const sql::Statement& statement, const sql::Session& session) {
  const catalog::CatalogPtr catalog = transaction.Share();
  std::map<ObjectId, std::vector<KeyRead>> reads;
  if (statement.query != nullptr && !(statement.write && statement.write->on_conflict)) {
    WorkMeter meter = MeterOf(request);
    reads = CO_TRY(co_await ComputeMetered(
        request, meter, false, [&] { return FindKeyReads(*statement.query, *catalog, session); }));
  }
  for (const ObjectId id : statement.tables_read) {
    Footprint& footprint = transaction.footprint(id);
    footprint.read_all |= !reads.contains(id);
    if (footprint.read_all) continue;
    // An insert or an update writes the key's hash, and a delete only the row's.
    for (const KeyRead& read : reads.at(id)) {
      for (const uint64_t hash : tablet::HashKeys(read.key->columns, read.values))
        footprint.NoteRead(hash);
      const tablet::KeyMatches found =
          CO_TRY(co_await FindKeyValues(request, transaction, id, *read.key, read.values));
      for (size_t row = 0; row < found.rows.rows; ++row)
        footprint.NoteRead(RowAddress::At(found.rows, row).Hash());
    }
  }
  co_return Ok();
}

}  // namespace colonnade::node
