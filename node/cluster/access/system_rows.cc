#include "node/cluster/access/system_rows.h"

#include <algorithm>

#include "catalog/privileges.h"
#include "catalog/settings.h"
#include "node/cluster/requests/system_tables.h"

namespace colonnade::node {
namespace {

constexpr std::string_view kOpenTables[] = {"functions", "nodes", "settings"};

class SystemColumns {
 public:
  explicit SystemColumns(const std::vector<sql::ResultColumn>& columns) : columns_(columns) {}

  bool has(std::string_view name) const { return IndexOf(name) < columns_.size(); }
  bool names_user() const { return has("user_name"); }
  bool names_table() const {
    return has("database_name") && has("schema_name") && has("table_name");
  }
  size_t IndexOf(std::string_view name) const {
    return std::ranges::find(columns_, name, &sql::ResultColumn::name) - columns_.begin();
  }

 private:
  const std::vector<sql::ResultColumn>& columns_;
};

bool IsVisible(const catalog::Catalog& catalog, catalog::RoleId role, const SystemColumns& columns,
               const std::vector<Value>& row) {
  const auto text = [&](std::string_view column) -> const std::string& {
    return row[columns.IndexOf(column)].bytes();
  };
  if (columns.names_user()) {
    const catalog::Role* user = FindRole(catalog.access, text("user_name"));
    return user != nullptr && ActsAs(catalog.access, role, user->id);
  }
  if (!columns.names_table()) return false;
  const catalog::Object* object = catalog.Find(catalog::kRoot, text("database_name"));
  for (const std::string_view column : {"schema_name", "table_name"}) {
    if (object != nullptr) object = catalog.Find(object->id, text(column));
  }
  return object != nullptr && PrivilegesOf(catalog, role, *object) != 0;
}

}  // namespace

Status CheckSystemTables(std::span<const std::string> names) {
  for (const std::string& name : names) {
    const auto table = SystemTableColumns().find(name);
    if (table == SystemTableColumns().end() || std::ranges::count(kOpenTables, name) > 0) continue;
    const SystemColumns columns(table->second);
    if (!columns.names_user() && !columns.names_table())
      return Error(sqlstate::kInsufficientPrivilege, "permission denied for table system.{}", name);
  }
  return Ok();
}

void KeepVisibleRows(const catalog::Catalog& catalog, std::string_view role, std::string_view table,
                     Rows& rows) {
  const catalog::Role* reader = FindRole(catalog.access, role);
  if (reader != nullptr && reader->superuser) return;
  const SystemColumns columns(SystemTableColumns().find(table)->second);
  if (table == "settings") {
    std::erase_if(rows, [&](const std::vector<Value>& row) {
      return row[columns.IndexOf("name")].bytes() == catalog::setting::kAlertWebhook.name;
    });
  }
  if (std::ranges::count(kOpenTables, table) > 0) return;
  std::erase_if(rows, [&](const std::vector<Value>& row) {
    return reader == nullptr || !IsVisible(catalog, reader->id, columns, row);
  });
}

}  // namespace colonnade::node
