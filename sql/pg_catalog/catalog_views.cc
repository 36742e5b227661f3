#include "sql/pg_catalog/definitions.h"

namespace colonnade::sql::pg_catalog {
namespace {

constexpr ViewDefinition kViews[] = {
    {"pg_tables", R"(
SELECT nspname AS schemaname, relname AS tablename, pg_get_userbyid(relowner) AS tableowner,
  NULL::name AS tablespace, relhasindex AS hasindexes, relhasrules AS hasrules,
  false AS hastriggers, relrowsecurity AS rowsecurity
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'r')"},
    {"pg_views", R"(
SELECT nspname AS schemaname, relname AS viewname, pg_get_userbyid(relowner) AS viewowner,
  pg_get_viewdef(c.oid) AS definition
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'v')"},
    {"pg_indexes", R"(
SELECT nspname AS schemaname, t.relname AS tablename, i.relname AS indexname,
  NULL::name AS tablespace, pg_get_indexdef(i.oid) AS indexdef
FROM pg_index JOIN pg_class t ON t.oid = indrelid JOIN pg_class i ON i.oid = indexrelid
  JOIN pg_namespace n ON n.oid = t.relnamespace)"},
    {"pg_sequences", R"(
SELECT nspname AS schemaname, relname AS sequencename, pg_get_userbyid(relowner) AS sequenceowner,
  seqtypid::regtype AS data_type, seqstart AS start_value, seqmin AS min_value,
  seqmax AS max_value, seqincrement AS increment_by, seqcycle AS cycle, seqcache AS cache_size
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace)"},
    {"pg_user", R"(
SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, rolsuper AS usesuper,
  rolreplication AS userepl, rolbypassrls AS usebypassrls, rolpassword AS passwd,
  rolvaliduntil AS valuntil, rolconfig AS useconfig
FROM pg_roles WHERE rolcanlogin)"},
    {"pg_group", R"(
SELECT rolname AS groname, oid AS grosysid,
  ARRAY(SELECT member FROM pg_auth_members WHERE roleid = r.oid) AS grolist
FROM pg_roles r WHERE NOT rolcanlogin)"},
    {"pg_stat_user_tables", R"(
SELECT c.oid AS relid, nspname AS schemaname, relname, reltuples::int8 AS n_live_tup
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r' AND nspname <> 'pg_catalog')"},
};

}  // namespace

std::span<const ViewDefinition> CatalogViews() { return kViews; }

}  // namespace colonnade::sql::pg_catalog
