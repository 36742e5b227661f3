// Databases, schemas, roles, comments and sessions.
#include "base/types/calendar.h"
#include "sql/binder/session_settings.h"
#include "sql/pg_catalog/backends.h"
#include "sql/pg_catalog/definitions.h"
#include "sql/pg_catalog/oids.h"
#include "sql/pg_catalog/ownership.h"

namespace colonnade::sql::pg_catalog {
namespace {

using catalog::Object;

void FillDatabases(const Directory& directory, Rows& rows) {
  for (const Object* database : directory.catalog().Children(catalog::kRoot)) {
    rows.Add({{"oid", ObjectOid(database->id)},
              {"datname", database->name},
              OwnerCell("datdba", directory, *database),
              AclCell("datacl", directory, *database)});
  }
}

void FillNamespaces(const Directory& directory, Rows& rows) {
  rows.Add({{"oid", kCatalogSchemaOid}, {"nspname", kSchema}});
  rows.Add({{"oid", kInformationSchemaOid}, {"nspname", kInformationSchema}});
  for (const Object* schema : directory.Schemas()) {
    rows.Add({{"oid", ObjectOid(schema->id)},
              {"nspname", schema->name},
              OwnerCell("nspowner", directory, *schema),
              AclCell("nspacl", directory, *schema)});
  }
}

void FillRoles(const Directory& directory, Rows& rows) {
  for (const auto& [id, role] : directory.catalog().access.roles) {
    const bool expires = role->valid_until_micros != INT64_MAX;
    const int64_t until = IsInfinite(role->valid_until_micros)
                              ? role->valid_until_micros
                              : role->valid_until_micros - kTimestampEpochMicros;
    rows.Add({{"oid", Raw(id)},
              {"rolname", role->name},
              {"rolsuper", role->superuser},
              {"rolinherit", role->inherit},
              {"rolcreaterole", role->create_role},
              {"rolcreatedb", role->create_database},
              {"rolcanlogin", role->login},
              Cell("rolvaliduntil", until).If(expires)});
  }
}

void FillMemberships(const Directory& directory, Rows& rows) {
  for (const auto& [id, role] : directory.catalog().access.roles) {
    for (const catalog::Membership& membership : role->member_of) {
      rows.Add({{"roleid", Raw(membership.role)},
                {"member", Raw(id)},
                {"admin_option", membership.admin_option}});
    }
  }
}

void FillDefaultGrants(const Directory& directory, Rows& rows) {
  constexpr std::string_view kLetters = "?nrS";  // By Securable.
  const catalog::Access& access = directory.catalog().access;
  uint32_t oid = kFirstObjectOid;
  for (const auto& [key, grants] : access.default_grants) {
    const auto& [role, place, kind] = key;
    const Object* scope = directory.FindObject(ObjectOid(place));
    if (scope == nullptr) continue;
    const bool in_schema = scope->kind == catalog::ObjectKind::kSchema;
    if (!in_schema && scope->name != directory.session().database) continue;
    rows.Add({{"oid", oid++},
              {"defaclrole", Raw(role)},
              Cell("defaclnamespace", ObjectOid(place)).If(in_schema),
              {"defaclobjtype", kLetters[Raw(kind)]},
              {"defaclacl", catalog::AclItems(access, grants)}});
  }
}

void FillDescriptions(const Directory& directory, Rows& rows) {
  const auto add = [&](uint32_t oid, uint32_t table, size_t column, std::string_view comment) {
    if (!comment.empty())
      rows.Add(
          {{"objoid", oid}, {"classoid", table}, {"objsubid", column}, {"description", comment}});
  };
  for (const Object* schema : directory.Schemas())
    add(ObjectOid(schema->id), kPgNamespaceOid, 0, schema->comment);
  for (const Object* relation : directory.Relations()) {
    add(ObjectOid(relation->id), kPgClassOid, 0, relation->comment);
    const catalog::Table* table = directory.catalog().FindTable(relation->id);
    for (size_t i = 0; table != nullptr && i < table->columns.size(); ++i) {
      add(ObjectOid(relation->id), kPgClassOid, i + 1, table->columns[i].comment);
    }
  }
  for (const auto& [oid, member] : directory.members()) {
    add(oid, member.constraint_type == 0 ? kPgClassOid : kPgConstraintOid, 0, member.comment);
  }
}

void FillSharedDescriptions(const Directory& directory, Rows& rows) {
  for (const Object* database : directory.catalog().Children(catalog::kRoot)) {
    if (!database->comment.empty()) {
      rows.Add({{"objoid", ObjectOid(database->id)},
                {"classoid", kPgDatabaseOid},
                {"description", database->comment}});
    }
  }
}

void FillSettings(const Directory& directory, Rows& rows) {
  for (const ShownSetting& setting : ShowSessionSettings(directory.session())) {
    rows.Add({{"name", setting.name}, {"setting", setting.value}, {"short_desc", setting.meaning}});
  }
}

// As in PostgreSQL, only those who act as a session's user see where it comes from and what it
// does.
void FillActivity(const Directory& directory, Rows& rows) {
  if (directory.session().backends == nullptr) return;
  const catalog::Catalog& catalog = directory.catalog();
  for (const Backends::Backend& backend : directory.session().backends->List()) {
    const Object* database = catalog.Find(catalog::kRoot, backend.database);
    const catalog::Role* user = catalog::FindRole(catalog.access, backend.user);
    if (database == nullptr || user == nullptr) continue;
    const bool open = catalog::ActsAs(catalog.access, directory.role(), user->id);
    rows.Add({{"datid", ObjectOid(database->id)},
              {"datname", backend.database},
              {"pid", backend.pid},
              {"usesysid", Raw(user->id)},
              {"usename", backend.user},
              {"application_name", backend.application},
              Cell("client_addr", backend.client).If(open),
              Cell("backend_start", backend.started_micros - kTimestampEpochMicros).If(open),
              Cell("state", backend.state).If(open)});
  }
}

constexpr TableDefinition kTables[] = {
    {kPgDatabaseOid, "pg_database",
     "oid oid, datname name, datdba oid, encoding int4=6, datlocprovider char=c, "
     "datistemplate bool, datallowconn bool=t, datconnlimit int4=-1, datfrozenxid oid, "
     "datminmxid oid, dattablespace oid=1663, datcollate text=C, datctype text=C, "
     "daticulocale text, datcollversion text, datacl text[]",
     FillDatabases},
    {kPgNamespaceOid, "pg_namespace", "oid oid, nspname name, nspowner oid=10, nspacl text[]",
     FillNamespaces},
    {12000, "pg_roles",
     "rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, "
     "rolcanlogin bool, rolreplication bool, rolconnlimit int4=-1, rolpassword text=********, "
     "rolvaliduntil timestamptz, rolbypassrls bool, rolconfig text[], oid oid",
     FillRoles},
    {1261, "pg_auth_members", "roleid oid, member oid, grantor oid=10, admin_option bool",
     FillMemberships},
    {826, "pg_default_acl",
     "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl text[]",
     FillDefaultGrants},
    {2609, "pg_description", "objoid oid, classoid oid, objsubid int4, description text",
     FillDescriptions},
    {2396, "pg_shdescription", "objoid oid, classoid oid, description text",
     FillSharedDescriptions},
    {12104, "pg_settings", "name text, setting text, unit text, short_desc text", FillSettings},
    {12222, "pg_stat_activity",
     "datid oid, datname name, pid int4, usesysid oid, usename name, application_name text, "
     "client_addr text, backend_start timestamptz, state text, backend_type text=client backend",
     FillActivity},
};

}  // namespace

std::span<const TableDefinition> ObjectTables() { return kTables; }

}  // namespace colonnade::sql::pg_catalog
