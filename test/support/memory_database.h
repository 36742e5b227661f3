#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "catalog/catalog.h"
#include "sql/row_sink.h"
#include "sql/statement.h"
#include "tablet/table_snapshot.h"
#include "test/support/sim/world.h"

namespace colonnade::test {

struct QueryAnswer {
  // A line for each row, as in "1|NULL|text".
  std::vector<std::string> Lines() const;

  std::vector<sql::ResultColumn> columns;
  std::vector<std::vector<Value>> rows;
  std::string time_zone = "UTC";
};

// The SQL engine over real segments in memory, without a cluster. One session, on a simulated pool
// of threads whose order follows from the seed. The clock stands at 2024-02-29 12:34:56 UTC.
class MemoryDatabase {
 public:
  explicit MemoryDatabase(uint64_t seed = 1);

  // All of the statements take effect or none does, and the last one answers.
  Result<QueryAnswer> Run(std::string_view sql, std::span<const Value> parameters = {});
  // The rows' lines, or "ERROR 42P01".
  std::string Query(std::string_view sql, std::span<const Value> parameters = {});
  // Of one statement, which is not carried out.
  Result<sql::Statement> Bind(std::string_view sql, std::span<const Value> parameters = {}) const;
  Status Load(std::string_view table, std::string_view file);

  sql::BindContext Binding(std::span<const Value> parameters = {}) const;
  MemoryAccount& memory() { return memory_; }

 private:
  struct State {
    catalog::Catalog catalog = catalog::Catalog::Initial();
    sql::Session session;
    PersistentMap<ObjectId, std::vector<tablet::OpenPart>> parts;
  };

  Result<QueryAnswer> CarryOut(const sql::Statement& statement);
  Result<ObjectId> Define(catalog::pb::Change& change);
  Status Execute(const sql::Statement& statement, sql::RowSink& sink);
  Status Write(ObjectId table, const Callback<Status(sql::RowSink&)>& produce);

  sim::World world_;
  sim::Host& host_;
  MemoryAccount memory_;
  sql::SystemTables system_tables_;
  State state_;
};

}  // namespace colonnade::test
