#include "node/cluster/requests/system_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/types/text_output.h"
#include "catalog/settings.h"
#include "node/cluster/access/system_rows.h"
#include "node/cluster/rows.h"
#include "node/cluster/workload/tables.h"
#include "sql/function/listing.h"
#include "sql/partitions.h"
#include "tablet/repair/checker.h"

namespace colonnade::node {
namespace {

using catalog::Catalog;

constexpr Type kText = TypeId::kText;
constexpr Type kBigint = TypeId::kBigint;

Value Text(std::string_view text) { return Value::Text(std::string(text)); }

Value Milliseconds(Duration duration) {
  return Value::Bigint(std::chrono::round<std::chrono::milliseconds>(duration).count());
}

Task<Rows> Nodes(RequestContext& request, const Catalog& catalog) {
  const tablet::ClusterView view = ViewOfMembers(request.consensus);
  std::map<NodeId, std::pair<uint64_t, uint64_t>> replicas_and_bytes;
  for (const auto& [id, tablet] : catalog.tablets) {
    for (const NodeId replica : tablet->replicas) {
      ++replicas_and_bytes[replica].first;
      replicas_and_bytes[replica].second += tablet->bytes;
    }
  }
  Rows rows;
  for (const auto& [id, member] : catalog.members) {
    const bool alive = view.contains(id) && view.at(id).alive;
    const MemberReport report = request.consensus.ReportOn(id);
    rows.push_back({Text(fmt::format("{:016x}", Raw(id))), Text(member.address),
                    Text(NameOf(request.consensus.RoleOf(id))),
                    Text(catalog.draining.contains(id) ? "decommissioning"
                         : alive                       ? "alive"
                                                       : "dead"),
                    Text(member.zone), Text(fmt::format("{}", fmt::join(member.tags, ","))),
                    Count(replicas_and_bytes[id].first), Count(replicas_and_bytes[id].second),
                    Milliseconds(report.clock_skew), Value::Boolean(report.catalog_differs)});
  }
  std::ranges::sort(rows, {}, [](const auto& row) { return row[1].bytes(); });
  co_return rows;
}

// The name of the object of that kind that this one is, or lies in.
Value NameAbove(const Catalog& catalog, ObjectId id, catalog::ObjectKind kind) {
  const catalog::Object* object = catalog.FindEvenDropped(id);
  while (object != nullptr && object->kind != kind)
    object = catalog.FindEvenDropped(object->parent);
  return object == nullptr ? Value() : Text(object->name);
}

// The values given, between the tablet's table and id and the table's schema and database.
std::vector<Value> TabletRow(const Catalog& catalog, const catalog::Tablet& tablet,
                             std::initializer_list<Value> values) {
  const std::string& table = catalog.TableOf(tablet)->name;
  std::vector<Value> row = {Text(tablet.is_frozen() ? table + " (past)" : table),
                            Count(Raw(tablet.id))};
  row.insert(row.end(), values);
  row.insert(row.end(), {NameAbove(catalog, tablet.table, catalog::ObjectKind::kSchema),
                         NameAbove(catalog, tablet.table, catalog::ObjectKind::kDatabase)});
  return row;
}

std::string_view Health(const Catalog& catalog, const Census::Reports& reports,
                        const catalog::Tablet& tablet, size_t wanted, bool is_misplaced) {
  size_t answering = 0;
  size_t whole = 0;
  for (const NodeId replica : tablet.replicas) {
    const auto report = reports.find({tablet.id, replica});
    if (report == reports.end()) continue;
    ++answering;
    // Parts newer than this catalog may still be on their way.
    if (report->second.missing_parts() == 0 || report->second.version() >= catalog.version) ++whole;
  }

  if (whole == tablet.replicas.size() && whole >= wanted)
    return is_misplaced ? "moving" : "healthy";
  return answering == 0 ? "unavailable" : "degraded";
}

Task<Rows> Tablets(RequestContext& request, const Catalog& catalog) {
  const Census::Reports reports = co_await request.data.census.Take(catalog);
  const tablet::ClusterView view = ViewOfMembers(request.consensus);
  tablet::Placer placer(catalog, view);
  std::set<TabletId> misplaced;
  for (const tablet::Finding& finding : tablet::CheckTablets(catalog, placer).findings)
    misplaced.insert(finding.tablet->id);
  Rows rows;
  for (const auto& [id, tablet] : catalog.tablets) {
    const std::string_view health =
        Health(catalog, reports, *tablet, placer.CountCopies(*catalog.TableOf(*tablet)),
               tablet->move != catalog::MoveReason::kNone || misplaced.contains(id));
    if (tablet->is_frozen() && health == "healthy") continue;
    rows.push_back(TabletRow(catalog, *tablet,
                             {Text(health), Count(tablet->replicas.size()), Count(tablet->version),
                              Count(tablet->live_rows()), Count(tablet->bytes),
                              Count(tablet->parts.size() - tablet->batches), Count(tablet->batches),
                              Count(tablet->marks), Count(tablet->past_rows)}));
  }
  co_return rows;
}

Task<Rows> Replicas(RequestContext& request, const Catalog& catalog) {
  const Census::Reports reports = co_await request.data.census.Take(catalog);
  Rows rows;
  for (const auto& [id, tablet] : catalog.tablets) {
    if (tablet->is_frozen()) continue;
    for (const NodeId replica : tablet->replicas) {
      const Value address = AddressOf(catalog, replica);
      const auto found = reports.find({id, replica});
      if (found == reports.end()) {
        rows.push_back(TabletRow(catalog, *tablet, {address, {}, {}, {}, {}}));
        continue;
      }
      const pb::ReplicaReport::Replica& report = found->second;
      rows.push_back(TabletRow(catalog, *tablet,
                               {address, Count(report.version()), Count(report.rows()),
                                Count(report.bytes()), Count(report.missing_parts())}));
    }
  }
  co_return rows;
}

// A row for each replica that is being filled, and for each move that waits for its turn.
Task<Rows> Tasks(RequestContext& request, const Catalog& catalog) {
  constexpr std::string_view kKinds[] = {"catch_up", "repair", "decommission", "placement",
                                         "balance"};
  constexpr std::string_view kPriorities[] = {"high", "high", "normal", "normal", "low"};
  const Census::Reports reports = co_await request.data.census.Take(catalog);
  Rows rows;
  const auto add = [&](const catalog::Tablet& tablet, catalog::MoveReason reason,
                       std::string_view state, NodeId from, NodeId to, uint64_t bytes_done) {
    rows.push_back(TabletRow(catalog, tablet,
                             {Text(kKinds[Raw(reason)]), Text(kPriorities[Raw(reason)]),
                              Text(state), AddressOf(catalog, from), AddressOf(catalog, to),
                              Count(std::min(bytes_done, tablet.bytes)), Count(tablet.bytes)}));
  };
  for (const auto& [id, tablet] : catalog.tablets) {
    const NodeId from = tablet->retiring.empty() ? NodeId{} : tablet->retiring.back();
    const size_t rows_before = rows.size();
    for (const NodeId replica : tablet->replicas) {
      const auto report = reports.find({id, replica});
      if (report == reports.end() || report->second.missing_parts() == 0) continue;
      add(*tablet, tablet->move, "running", from, replica, report->second.bytes());
    }
    if (rows.size() == rows_before && tablet->move != catalog::MoveReason::kNone) {
      add(*tablet, tablet->move, "finishing", from, {}, tablet->bytes);
    }
  }
  const tablet::ClusterView view = ViewOfMembers(request.consensus);
  tablet::Placer placer(catalog, view);
  for (const tablet::Finding& finding : tablet::CheckTablets(catalog, placer).findings) {
    add(*finding.tablet, finding.reason, "waiting", finding.leaving, {}, 0);
  }
  co_return rows;
}

// What UNDROP can bring back.
Task<Rows> DroppedObjects(RequestContext&, const Catalog& catalog) {
  constexpr std::string_view kKinds[] = {"database", "schema",   "table",
                                         "view",     "sequence", "column group"};
  std::map<ObjectId, uint64_t> bytes;
  for (const auto& [id, tablet] : catalog.tablets) {
    if (const catalog::Dropped* dropped = catalog.dropped.Find(tablet->table))
      bytes[dropped->named] += tablet->bytes;
  }
  Rows rows;
  for (const auto& [id, dropped] : catalog.dropped) {
    if (dropped.named != id) continue;
    rows.push_back({Text(dropped.object.name), Text(kKinds[Raw(dropped.object.kind)]),
                    Count(dropped.at), Count(bytes[id]),
                    NameAbove(catalog, id, catalog::ObjectKind::kSchema),
                    NameAbove(catalog, id, catalog::ObjectKind::kDatabase)});
  }
  co_return rows;
}

Task<Rows> Events(RequestContext&, const Catalog& catalog) {
  Rows rows;
  for (const auto& [number, event] : catalog.events) {
    rows.push_back({Count(number), WallTime(event.time_micros), Text(event.kind),
                    Text(event.subject), Text(event.message)});
  }
  co_return rows;
}

Task<Rows> Settings(RequestContext&, const Catalog& catalog) {
  Rows rows;
  for (const catalog::Setting* setting : catalog::setting::kAll) {
    rows.push_back({Text(setting->name), Text(SettingText(catalog, *setting)),
                    Text(setting->default_value), Text(setting->least), Text(setting->most),
                    Text(setting->meaning)});
  }
  co_return rows;
}

Task<Rows> Functions(RequestContext&, const Catalog&) {
  Rows rows;
  for (const sql::ListedFunction& function : sql::ListFunctions()) {
    rows.push_back({Text(function.name), Text(function.kind), Text(function.arguments),
                    Text(function.result), Text(function.volatility), Text(function.family),
                    Text(function.description)});
  }
  co_return rows;
}

Task<Rows> Partitions(RequestContext&, const Catalog& catalog) {
  const auto bound = [](const std::optional<Value>& value) {
    return value ? Text(ToText(*value)) : Value();
  };
  Rows rows;
  for (const auto& [id, table] : catalog.tables) {
    if (table->partitioning.method == catalog::PartitionMethod::kNone) continue;
    const catalog::Table* parent = catalog.FindTable(table->staged_for);
    for (const catalog::Partition& partition : table->partitions) {
      uint64_t live_rows = 0;
      uint64_t bytes = 0;
      for (const catalog::TabletRange& range : partition.tablets) {
        live_rows += catalog.tablets.at(range.tablet)->live_rows();
        bytes += catalog.tablets.at(range.tablet)->bytes;
      }
      rows.push_back({Text(parent == nullptr ? table->name : parent->name), Text(partition.name),
                      Text(sql::DescribeBounds(partition)), bound(partition.from),
                      bound(partition.to), Value::Boolean(parent != nullptr),
                      Count(partition.tablets.size()), Count(live_rows), Count(bytes),
                      NameAbove(catalog, id, catalog::ObjectKind::kSchema),
                      NameAbove(catalog, id, catalog::ObjectKind::kDatabase)});
    }
  }
  co_return rows;
}

struct SystemTable {
  std::string name;
  Task<Rows> (*read)(RequestContext&, const Catalog&);
  std::vector<sql::ResultColumn> columns;
};

const std::vector<SystemTable>& AllSystemTables() {
  // clang-format off
  static const std::vector<SystemTable> tables = {
      {"nodes", Nodes,
       {{"node_id", kText}, {"address", kText}, {"role", kText}, {"state", kText}, {"zone", kText},
        {"tags", kText}, {"replicas", kBigint}, {"bytes", kBigint}, {"clock_skew_ms", kBigint},
        {"catalog_differs", TypeId::kBoolean}}},
      {"tablets", Tablets,
       {{"table_name", kText}, {"tablet_id", kBigint}, {"health", kText}, {"replicas", kBigint},
        {"version", kBigint}, {"rows", kBigint}, {"bytes", kBigint}, {"segments", kBigint},
        {"batches", kBigint}, {"marks", kBigint}, {"past_rows", kBigint},
        {"schema_name", kText}, {"database_name", kText}}},
      {"partitions", Partitions,
       {{"table_name", kText}, {"partition_name", kText}, {"bounds", kText}, {"range_from", kText},
        {"range_to", kText}, {"is_temporary", TypeId::kBoolean}, {"tablets", kBigint},
        {"rows", kBigint}, {"bytes", kBigint}, {"schema_name", kText}, {"database_name", kText}}},
      {"replicas", Replicas,
       {{"table_name", kText}, {"tablet_id", kBigint}, {"node", kText}, {"version", kBigint},
        {"rows", kBigint}, {"bytes", kBigint}, {"missing_parts", kBigint}, {"schema_name", kText},
        {"database_name", kText}}},
      {"tasks", Tasks,
       {{"table_name", kText}, {"tablet_id", kBigint}, {"kind", kText}, {"priority", kText},
        {"state", kText}, {"from_node", kText}, {"to_node", kText}, {"bytes_done", kBigint},
        {"bytes_total", kBigint}, {"schema_name", kText}, {"database_name", kText}}},
      {"dropped", DroppedObjects,
       {{"name", kText}, {"kind", kText}, {"version", kBigint}, {"bytes", kBigint},
        {"schema_name", kText}, {"database_name", kText}}},
      {"events", Events,
       {{"event_id", kBigint}, {"time", TypeId::kTimestampTz}, {"kind", kText}, {"subject", kText},
        {"message", kText}}},
      {"functions", Functions,
       {{"name", kText}, {"kind", kText}, {"arguments", kText}, {"result", kText},
        {"volatility", kText}, {"family", kText}, {"description", kText}}},
      {"queries", QueryRows, QueryColumns()},
      {"loads", LoadRows, LoadColumns()},
      {"rejected_rows", RejectedRows, RejectedColumns()},
      {"memory", MemoryRows, MemoryColumns()},
      {"settings", Settings,
       {{"name", kText}, {"value", kText}, {"default_value", kText}, {"least", kText},
        {"most", kText}, {"meaning", kText}}},
  };
  // clang-format on
  return tables;
}

}  // namespace

const sql::SystemTables& SystemTableColumns() {
  static const sql::SystemTables columns = [] {
    sql::SystemTables by_name;
    for (const SystemTable& table : AllSystemTables()) by_name[table.name] = table.columns;
    return by_name;
  }();
  return columns;
}

Task<Batch> ReadSystemTable(RequestContext& request, const Catalog& catalog,
                            const std::string& role, const std::string& name) {
  const SystemTable& table = *std::ranges::find(AllSystemTables(), name, &SystemTable::name);
  Rows rows = co_await table.read(request, catalog);
  KeepVisibleRows(catalog, role, name, rows);
  co_return ToBatch(table.columns, rows);
}

}  // namespace colonnade::node
