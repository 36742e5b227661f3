#include "node/cluster/requests/system_tables.h"

#include <algorithm>

#include "catalog/settings.h"
#include "node/cluster/requests/rows.h"

namespace colonnade::node {
namespace {

using catalog::Catalog;

constexpr Type kText = TypeId::kText;
constexpr Type kBigint = TypeId::kBigint;

Value Text(std::string_view text) { return Value::Text(std::string(text)); }

Task<Rows> Nodes(RequestContext& request, const Catalog& catalog) {
  const std::set<NodeId> alive = LivingMembers(request.consensus);
  Rows rows;
  for (const auto& [id, member] : catalog.members) {
    rows.push_back({Text(fmt::format("{:016x}", Raw(id))), Text(member.address),
                    Text(NameOf(request.consensus.RoleOf(id))),
                    Text(alive.contains(id) ? "alive" : "dead"), Text(member.zone)});
  }
  std::ranges::sort(rows, {}, [](const auto& row) { return row[1].bytes(); });
  co_return rows;
}

// The values given, between the tablet's table and id and the table's schema and database.
std::vector<Value> TabletRow(const Catalog& catalog, const catalog::Tablet& tablet,
                             std::initializer_list<Value> values) {
  const catalog::Object& table = catalog.objects.at(tablet.table);
  const catalog::Object& schema = catalog.objects.at(table.parent);
  std::vector<Value> row = {Text(table.name), Count(Raw(tablet.id))};
  row.insert(row.end(), values);
  row.insert(row.end(), {Text(schema.name), Text(catalog.objects.at(schema.parent).name)});
  return row;
}

std::string_view Health(const Catalog& catalog, const Census::Reports& reports,
                        const catalog::Tablet& tablet) {
  size_t answering = 0;
  size_t whole = 0;
  for (const NodeId replica : tablet.replicas) {
    const auto report = reports.find({tablet.id, replica});
    if (report == reports.end()) continue;
    ++answering;
    // Parts newer than this catalog may still be on their way.
    if (report->second.missing_parts() == 0 || report->second.version() >= catalog.version) ++whole;
  }
  const size_t wanted =
      std::min<size_t>(catalog.tables.at(tablet.table)->replicas, catalog.members.size());
  if (whole == tablet.replicas.size() && whole >= wanted) return "healthy";
  return answering == 0 ? "unavailable" : "degraded";
}

Task<Rows> Tablets(RequestContext& request, const Catalog& catalog) {
  const Census::Reports reports = co_await request.data.census.Take(catalog);
  Rows rows;
  for (const auto& [id, tablet] : catalog.tablets) {
    rows.push_back(
        TabletRow(catalog, *tablet,
                  {Text(Health(catalog, reports, *tablet)), Count(tablet->replicas.size()),
                   Count(tablet->version), Count(tablet->rows), Count(tablet->bytes),
                   Count(tablet->parts.size() - tablet->batches), Count(tablet->batches)}));
  }
  co_return rows;
}

Task<Rows> Replicas(RequestContext& request, const Catalog& catalog) {
  const Census::Reports reports = co_await request.data.census.Take(catalog);
  Rows rows;
  for (const auto& [id, tablet] : catalog.tablets) {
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

Task<Rows> Settings(RequestContext&, const Catalog& catalog) {
  Rows rows;
  for (const catalog::Setting* setting : catalog::setting::kAll) {
    rows.push_back({Text(setting->name), Text(SettingText(catalog, *setting)),
                    Text(setting->default_value), Text(setting->least), Text(setting->most),
                    Text(setting->meaning)});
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
       {{"node_id", kText}, {"address", kText}, {"role", kText}, {"state", kText}, {"zone", kText}}},
      {"tablets", Tablets,
       {{"table_name", kText}, {"tablet_id", kBigint}, {"health", kText}, {"replicas", kBigint},
        {"version", kBigint}, {"rows", kBigint}, {"bytes", kBigint}, {"segments", kBigint},
        {"batches", kBigint}, {"schema_name", kText}, {"database_name", kText}}},
      {"replicas", Replicas,
       {{"table_name", kText}, {"tablet_id", kBigint}, {"node", kText}, {"version", kBigint},
        {"rows", kBigint}, {"bytes", kBigint}, {"missing_parts", kBigint}, {"schema_name", kText},
        {"database_name", kText}}},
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
                            const std::string& name) {
  const SystemTable& table = *std::ranges::find(AllSystemTables(), name, &SystemTable::name);
  co_return ToBatch(table.columns, co_await table.read(request, catalog));
}

}  // namespace colonnade::node
