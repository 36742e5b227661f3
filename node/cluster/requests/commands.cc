#include "node/cluster/requests/commands.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "catalog/convert.h"
#include "node/cluster/backup/backup_commands.h"
#include "node/cluster/rows.h"
#include "node/cluster/workload/roll_call.h"
#include "sql/command_columns.h"
#include "tablet/repair/alerts.h"
#include "tablet/repair/placement.h"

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
                   Raw(id), catalog.TableOf(*tablet)->name)
          .WithHint("use ALTER SYSTEM DECOMMISSION NODE, which moves its rows first");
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
  const auto columns = sql::ColumnsOfCommand(sql::Command::Kind::kCheckTable);
  co_return CommandAnswer{columns, ToBatch(columns, faults)};
}

Task<Status> SetDraining(RequestContext& request, Transaction& transaction, const std::string& name,
                         bool draining) {
  const catalog::Catalog catalog = transaction.catalog();
  const NodeId member = CO_TRY(FindMember(catalog, name));
  if (draining == catalog.draining.contains(member)) co_return Ok();
  const std::string& address = catalog.members.at(member).address;
  if (draining) {
    const Status possible =
        tablet::CheckCanDrain(catalog, ViewOfMembers(request.consensus), member);
    if (!possible.ok())
      co_return possible.error().While(fmt::format("cannot decommission node {}", address));
  }
  catalog::pb::Change change;
  change.mutable_set_draining()->set_node(Raw(member));
  change.mutable_set_draining()->set_draining(draining);
  CO_TRY(co_await transaction.Define(request, std::move(change)));
  CO_TRY(co_await transaction.Define(
      request,
      draining
          ? tablet::EventChange("decommission_started", address, "its replicas are being moved")
          : tablet::EventChange("decommission_cancelled", address, "the node stays")));
  co_return Ok();
}

// Gives up only the parts of which every node that could have a copy says that it has none.
Task<Result<CommandAnswer>> AcceptLoss(RequestContext& request, Transaction& transaction,
                                       const std::string& name) {
  const catalog::Catalog catalog = transaction.catalog();
  uint64_t id = 0;
  const bool is_number =
      std::from_chars(name.data(), name.data() + name.size(), id).ptr == name.data() + name.size();
  const catalog::Tablet* tablet = is_number ? catalog.FindTablet(TabletId{id}) : nullptr;
  if (tablet == nullptr)
    co_return Error(sqlstate::kUndefinedObject, "tablet {} does not exist", name);

  catalog::pb::Change change;
  change.mutable_discard_parts()->set_tablet(id);
  uint64_t lost_rows = 0;
  for (const auto& [first_row_id, part] : tablet->parts) {
    std::vector<Buffer> bytes;
    const Status found = co_await request.data.downloader.Download(*tablet, std::array{part.get()},
                                                                   bytes, request.patience);
    if (found.ok()) continue;
    if (found.error().code() != sqlstate::kDataCorrupted) {
      co_return found.error().WithHint(
          "start the nodes that may have it, or give them up with ALTER SYSTEM DROP NODE");
    }
    catalog::pb::ReplaceParts::Input& lost = *change.mutable_discard_parts()->add_parts();
    lost.set_first_row_id(first_row_id);
    *lost.mutable_id() = catalog::ToProto(part->id);
    lost_rows += part->rows;
  }
  if (lost_rows > 0) {
    CO_TRY(co_await transaction.Define(request, std::move(change)));
    CO_TRY(co_await transaction.Define(
        request,
        tablet::EventChange("loss_accepted", catalog.TableOf(*tablet)->name,
                            fmt::format("{} rows of tablet {} were given up", lost_rows, id))));
  }
  const auto columns = sql::ColumnsOfCommand(sql::Command::Kind::kAcceptLoss);
  co_return CommandAnswer{columns, ToBatch(columns, {{Count(lost_rows)}})};
}

Task<Status> SetDatabaseTag(RequestContext& request, Transaction& transaction,
                            const sql::Command& command) {
  const catalog::Object* database = transaction.catalog().Find(catalog::kRoot, command.name);
  if (database == nullptr)
    co_return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", command.name);
  const std::string tag = command.value.value_or("");
  bool in_use = tag.empty();
  for (const auto& [id, member] : transaction.catalog().members)
    in_use = in_use || std::ranges::count(member.tags, tag) > 0;
  if (!in_use) co_return Error(sqlstate::kUndefinedObject, "no node has the tag \"{}\"", tag);
  catalog::pb::Change change;
  change.mutable_set_database_tag()->set_database(Raw(database->id));
  change.mutable_set_database_tag()->set_tag(tag);
  CO_TRY(co_await transaction.Define(request, std::move(change)));
  co_return Ok();
}

}  // namespace

bool IsTransactionControl(const sql::Command& command) {
  return command.kind <= Kind::kSetTransaction;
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
      CO_TRY(co_await transaction.Define(request, std::move(change)));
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
    case Kind::kCancelDecommission:
      CO_TRY(co_await SetDraining(request, transaction, command.name,
                                  command.kind == Kind::kDecommissionNode));
      break;
    case Kind::kAcceptLoss:
      co_return co_await AcceptLoss(request, transaction, command.name);
    case Kind::kSetDatabaseTag:
      CO_TRY(co_await SetDatabaseTag(request, transaction, command));
      break;
    case Kind::kCancelQuery:
      CO_TRY(co_await request.services.roll_call->Cancel(command.name, request.options.login.user));
      break;
    case Kind::kBackup:
    case Kind::kRestore:
    case Kind::kVerifyBackup:
    case Kind::kShowBackups:
      co_return co_await backup::RunBackupCommand(request, transaction, command);
    case Kind::kBegin:
    case Kind::kCommit:
    case Kind::kRollback:
    case Kind::kSavepoint:
    case Kind::kRelease:
    case Kind::kRollbackTo:
    case Kind::kSetTransaction:
      UNREACHABLE();
  }
  co_return CommandAnswer{};
}

}  // namespace colonnade::node
