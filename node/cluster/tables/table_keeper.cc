#include "node/cluster/tables/table_keeper.h"

#include <algorithm>
#include <utility>

#include "base/async/signal.h"
#include "base/log.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/tables/table_work.h"
#include "node/cluster/tables/tables.pb.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/table_upkeep.h"
#include "sql/temporary.h"
#include "tablet/repair/alerts.h"

namespace colonnade::node {
namespace {

constexpr Duration kUpkeepRound = 5s;
constexpr Duration kLoadPoll = 500ms;
constexpr Duration kLongestPause = 1h;

std::string TemporaryPrefix(NodeId node) {
  return fmt::format("{}_{}_", sql::kTemporarySchema, control::Hex(node));
}

// A transaction of the node's own, on a snapshot.
class Chore {
 public:
  Chore(Services& services, catalog::CatalogPtr snapshot)
      : request_(services, {}), session_{.catalog = snapshot}, transaction_(services, snapshot) {}

  sql::BindContext binding() const { return {*session_.catalog, session_, no_system_tables_}; }

  Task<Status> Do(const sql::Statement& statement, catalog::pb::Change event,
                  std::function<Task<bool>()> should_wait = nullptr) {
    for (const auto& change : statement.changes)
      CO_TRY(co_await transaction_.Define(request_, *change));
    if (statement.table_work != nullptr)
      CO_TRY(co_await RunTableWork(request_, transaction_, session_, *statement.table_work,
                                   std::move(should_wait)));
    CO_TRY(transaction_.Record(std::move(event)));
    CO_TRY(co_await transaction_.Commit(request_, {}, 0));
    co_return Ok();
  }

 private:
  RequestContext request_;
  const sql::SystemTables no_system_tables_;
  const sql::Session session_;
  Transaction transaction_;
};

}  // namespace

TableKeeper::TableKeeper(Services& services) : services_(services) {
  services.consensus.peers().OnCall(Service::kListLoads,
                                    [this](NodeId, const Message&) { return ListLoads(); });
  tasks_.Spawn(SplitTablets());
  tasks_.Spawn(DropExpiredPartitions());
  tasks_.Spawn(DropAbandonedSchemas());
}

bool TableKeeper::leads() const {
  return services_.consensus.status().role == Role::kLeader && services_.data->committer.is_open();
}

TableKeeper::Load TableKeeper::NoteLoad(ObjectId table) {
  std::erase_if(loads_, [](const auto& entry) { return entry.second.expired(); });
  Load load = loads_[table].lock();
  if (load == nullptr) loads_[table] = load = std::make_shared<const ObjectId>(table);
  return load;
}

std::shared_ptr<const std::string> TableKeeper::NameTemporarySchema() {
  auto name = std::make_shared<const std::string>(fmt::format(
      "{}{:016x}", TemporaryPrefix(services_.consensus.self()), services_.runtime.random.Next()));
  temporary_schemas_[*name] = name;
  return name;
}

bool TableKeeper::IsAbandoned(const std::string& schema, const catalog::Catalog& catalog) const {
  if (!schema.starts_with(sql::kTemporarySchema)) return false;
  if (schema.starts_with(TemporaryPrefix(services_.consensus.self())))
    return !temporary_schemas_.contains(schema);
  for (const auto& [node, member] : catalog.members) {
    if (schema.starts_with(TemporaryPrefix(node))) return false;
  }
  return leads();
}

Task<> TableKeeper::DropAbandonedSchemas() {
  while (true) {
    co_await Sleep(services_.runtime.clock, kUpkeepRound);
    std::erase_if(temporary_schemas_, [](const auto& entry) { return entry.second.expired(); });
    const catalog::Catalog& catalog = *services_.consensus.catalog();
    catalog::pb::Commit record;
    for (const catalog::Object* database : catalog.Children(catalog::kRoot)) {
      for (const catalog::Object* schema : catalog.Children(database->id)) {
        if (!IsAbandoned(schema->name, catalog)) continue;
        catalog::pb::DropObject& drop = *record.add_changes()->mutable_drop_object();
        drop.set_id(Raw(schema->id));
        drop.set_cascade(true);
        drop.set_force(true);
      }
    }
    if (record.changes_size() > 0)
      (void)co_await services_.data->committer.CommitAlone(std::move(record),
                                                           Patience(services_.runtime.clock));
  }
}

Task<Result<Message>> TableKeeper::ListLoads() {
  pb::LoadedTables loaded;
  for (const auto& [table, load] : loads_) {
    if (!load.expired()) loaded.add_tables(Raw(table));
  }
  co_return control::Pack(loaded);
}

// Waits a while, and says so, if any node is loading one of the tables.
Task<bool> TableKeeper::AwaitLoads(std::vector<ObjectId> tables) {
  Consensus& consensus = services_.consensus;
  const catalog::CatalogPtr catalog = consensus.catalog();
  for (const auto& [node, member] : catalog->members) {
    if (node != consensus.self() && !consensus.peers().IsAlive(node)) continue;
    const auto loaded = control::ParseAnswer<pb::LoadedTables>(co_await consensus.peers().Call(
        node, Service::kListLoads, Lane::kControl, {}, Patience(services_.runtime.clock).For()));
    const auto is_loaded = [&](ObjectId table) {
      return std::ranges::count(loaded->tables(), Raw(table)) > 0;
    };
    if (!loaded.ok() || std::ranges::none_of(tables, is_loaded)) continue;
    co_await Sleep(services_.runtime.clock, kLoadPoll);
    co_return true;
  }
  co_return false;
}

Task<> TableKeeper::SplitTablets() {
  Clock& clock = services_.runtime.clock;
  while (true) {
    co_await Sleep(clock, kUpkeepRound);
    if (!leads()) continue;
    const catalog::CatalogPtr seen = services_.consensus.catalog();
    std::vector<ObjectId> grown;
    co_await Offload(services_.runtime.executor, Pool::kCompute, [&] {
      for (const auto& [id, table] : seen->tables) {
        if (sql::NeedsSplit(*table, *seen)) grown.push_back(id);
      }
    });
    std::erase_if(setbacks_,
                  [&](const auto& entry) { return std::ranges::count(grown, entry.first) == 0; });
    for (const ObjectId id : grown) {
      Setback& setback = setbacks_[id];
      if (!leads() || clock.Now() < setback.retry_at) continue;
      const Status split = co_await Split(services_.consensus.catalog(), id);
      if (split.ok()) continue;
      LogWarning("could not split table {}: {}", seen->tables.at(id)->name,
                 split.error().message());
      setback.retry_at = clock.Now() + setback.pause;
      setback.pause = std::min(2 * setback.pause + kUpkeepRound, kLongestPause);
    }
  }
}

Task<Status> TableKeeper::Split(catalog::CatalogPtr catalog, ObjectId id) {
  const catalog::Table* table = catalog->FindTable(id);
  if (table == nullptr || !sql::NeedsSplit(*table, *catalog)) co_return Ok();
  Chore chore(services_, catalog);
  const sql::Statement statement = CO_TRY(sql::BindSplit(id, chore.binding()));
  std::vector<ObjectId> tables;
  for (const sql::RowPass& pass : statement.table_work->passes) tables.push_back(pass.source->id);
  if (co_await AwaitLoads(tables)) co_return Ok();
  const uint32_t count = statement.changes.back()->alter_table().tablet_count();
  co_return co_await chore.Do(
      statement,
      tablet::EventChange("tablets_split", table->name, fmt::format("into {} tablets", count)),
      [&] { return AwaitLoads(tables); });
}

Task<> TableKeeper::DropExpiredPartitions() {
  while (true) {
    co_await Sleep(services_.runtime.clock, kUpkeepRound);
    const catalog::CatalogPtr seen = services_.consensus.catalog();
    for (const auto& [id, table] : seen->tables) {
      if (table->partitioning.retention.empty() || table->read_only || !leads()) continue;
      // If it fails, the table has changed, and the next round looks again.
      (void)co_await DropExpired(seen, id);
    }
  }
}

Task<Status> TableKeeper::DropExpired(catalog::CatalogPtr catalog, ObjectId id) {
  Chore chore(services_, catalog);
  const sql::Statement statement =
      CO_TRY(sql::BindExpiry(id, services_.consensus.AgreedMicros(), chore.binding()));
  if (statement.changes.empty()) co_return Ok();
  const catalog::Table& table = *catalog->tables.at(id);
  const size_t dropped =
      table.partitions.size() - statement.changes[0]->alter_table().table().partitions_size();
  co_return co_await chore.Do(statement,
                              tablet::EventChange("partitions_expired", table.name,
                                                  fmt::format("dropped {} older than {}", dropped,
                                                              table.partitioning.retention)));
}

}  // namespace colonnade::node
