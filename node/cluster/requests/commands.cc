#include "node/cluster/requests/commands.h"

#include <algorithm>

#include "node/cluster/requests/rows.h"

namespace colonnade::node {
namespace {

using Kind = sql::Command::Kind;

constexpr Duration kCommandWait = 1min;

Result<NodeId> FindMember(const catalog::Catalog& catalog, const std::string& name) {
  std::vector<NodeId> found;
  for (const auto& [id, member] : catalog.members) {
    if (member.address == name || fmt::format("{:016x}", Raw(id)) == name) found.push_back(id);
  }
  if (found.size() == 1) return found[0];
  return Error(sqlstate::kUndefinedObject, "{} node is called \"{}\"",
               found.empty() ? "no" : "more than one", name)
      .WithHint("give an address or a node_id from system.nodes");
}

// Dropping a node is meant for one that is gone, but it must not be what loses the data.
Status CheckHoldsNoOnlyCopy(const catalog::Catalog& catalog, const Census::Reports& reports,
                            NodeId leaving) {
  for (const auto& [id, tablet] : catalog.tablets) {
    if (!reports.contains({id, leaving}) || tablet->parts.empty()) continue;
    const bool whole_elsewhere = std::ranges::any_of(tablet->replicas, [&](NodeId replica) {
      const auto report = reports.find({id, replica});
      return replica != leaving && report != reports.end() &&
             report->second.version() >= tablet->version;
    });
    if (!whole_elsewhere) {
      return Error(sqlstate::kObjectInUse, "no other node has all of tablet {} of table \"{}\"",
                   Raw(id), catalog.tables.at(tablet->table)->name)
          .WithHint("wait until system.tablets shows it as healthy");
    }
  }
  return Ok();
}

Task<CommandAnswer> CheckTable(RequestContext& request, const catalog::Catalog& catalog,
                               const catalog::Table& table) {
  uint64_t bytes = 0;
  for (const TabletId id : table.tablets()) bytes += catalog.tablets.at(id)->bytes;
  const Census::Reports reports = co_await request.data.census.Verify(
      catalog, table, request.patience.For(kCommandWait + TransferTime(bytes)));

  Rows faults;
  for (const TabletId id : table.tablets()) {
    for (const NodeId replica : catalog.tablets.at(id)->replicas) {
      const auto add = [&](const std::string& fault) {
        faults.push_back({Value::Text(table.name), Count(Raw(id)), AddressOf(catalog, replica),
                          Value::Text(fault)});
      };
      const auto report = reports.find({id, replica});
      if (report == reports.end()) {
        add("the node did not answer");
      } else {
        std::ranges::for_each(report->second.faults(), add);
      }
    }
  }
  const std::vector<sql::ResultColumn> columns = {{"table_name", TypeId::kText},
                                                  {"tablet_id", TypeId::kBigint},
                                                  {"node", TypeId::kText},
                                                  {"fault", TypeId::kText}};
  co_return CommandAnswer{columns, ToBatch(columns, faults)};
}

}  // namespace

bool IsTransactionControl(const sql::Command& command) {
  return command.kind == Kind::kBegin || command.kind == Kind::kCommit ||
         command.kind == Kind::kRollback;
}

Task<Result<CommandAnswer>> RunCommand(RequestContext& request, Transaction& transaction,
                                       const sql::Command& command) {
  const catalog::Catalog& catalog = transaction.catalog();
  Consensus& consensus = request.consensus;
  switch (command.kind) {
    case Kind::kOptimizeTable:
      CO_TRY(co_await request.data.compactor.Optimize(catalog, command.table, request.patience));
      break;
    case Kind::kCheckTable:
      co_return co_await CheckTable(request, catalog, *catalog.tables.at(command.table));
    case Kind::kCheckpoint:
      CO_TRY(co_await consensus.Checkpoint(request.patience.For(kCommandWait)));
      break;
    case Kind::kAlterSystemSet: {
      catalog::pb::Change change;
      change.mutable_set_setting()->set_name(command.name);
      if (command.value) change.mutable_set_setting()->set_value(*command.value);
      CO_TRY(co_await transaction.Define(std::move(change)));
      break;
    }
    case Kind::kDropNode: {
      const NodeId member = CO_TRY(FindMember(catalog, command.name));
      CO_TRY(CheckHoldsNoOnlyCopy(catalog, co_await request.data.census.Take(catalog), member));
      CO_TRY(co_await consensus.DropMember(member, request.patience.For(3 * kUsualWait)));
      break;
    }
    case Kind::kTransferLeader: {
      const NodeId member = CO_TRY(FindMember(catalog, command.name));
      CO_TRY(co_await consensus.TransferLeader(member, request.patience.For()));
      break;
    }
    case Kind::kDecommissionNode:
      co_return Error(sqlstate::kFeatureNotSupported, "DECOMMISSION NODE is not supported");
    case Kind::kBegin:
    case Kind::kCommit:
    case Kind::kRollback:
      UNREACHABLE();
  }
  co_return CommandAnswer{};
}

}  // namespace colonnade::node
