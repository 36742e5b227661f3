// The views of the SQL standard. Each shows only what the current role has some privilege on.
#include "sql/pg_catalog/definitions.h"

namespace colonnade::sql::pg_catalog {
namespace {

constexpr ViewDefinition kViews[] = {
    {"_pg_relations", R"(
SELECT c.oid, current_database()::name AS catalog, nspname AS schema, relname AS name,
  relkind AS kind, relowner AS owner, relacl AS acl
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind <> 'i' AND (pg_has_role(relowner, 'USAGE') OR CASE relkind
  WHEN 'S' THEN has_sequence_privilege(c.oid, 'SELECT, UPDATE, USAGE')
  ELSE has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
END))"},
    {"information_schema_catalog_name", "SELECT current_database()::name AS catalog_name"},
    {"schemata", R"(
SELECT current_database()::name AS catalog_name, nspname AS schema_name,
  pg_get_userbyid(nspowner) AS schema_owner, NULL::name AS default_character_set_catalog,
  NULL::name AS default_character_set_schema, NULL::name AS default_character_set_name,
  NULL::varchar AS sql_path
FROM pg_namespace WHERE pg_has_role(nspowner, 'USAGE') OR has_schema_privilege(oid, 'CREATE, USAGE'))"},
    {"tables", R"(
SELECT catalog AS table_catalog, schema AS table_schema, name AS table_name,
  CASE WHEN starts_with(schema, 'pg_temp') THEN 'LOCAL TEMPORARY'
    WHEN kind = 'r' THEN 'BASE TABLE' ELSE 'VIEW' END::varchar AS table_type,
  NULL::name AS self_referencing_column_name, NULL::varchar AS reference_generation,
  NULL::name AS user_defined_type_catalog, NULL::name AS user_defined_type_schema,
  NULL::name AS user_defined_type_name,
  CASE WHEN kind = 'r' AND schema <> 'pg_catalog' THEN 'YES' ELSE 'NO' END::varchar
    AS is_insertable_into,
  'NO'::varchar AS is_typed, NULL::varchar AS commit_action
FROM information_schema._pg_relations WHERE kind <> 'S')"},
    {"views", R"(
SELECT catalog AS table_catalog, schema AS table_schema, name AS table_name,
  CASE WHEN pg_has_role(owner, 'USAGE') THEN pg_get_viewdef(oid) END::varchar AS view_definition,
  'NONE'::varchar AS check_option, 'NO'::varchar AS is_updatable,
  'NO'::varchar AS is_insertable_into, 'NO'::varchar AS is_trigger_updatable,
  'NO'::varchar AS is_trigger_deletable, 'NO'::varchar AS is_trigger_insertable_into
FROM information_schema._pg_relations WHERE kind = 'v')"},
    {"columns", R"(
SELECT catalog AS table_catalog, schema AS table_schema, name AS table_name,
  attname AS column_name, attnum::int4 AS ordinal_position, adbin::varchar AS column_default,
  CASE WHEN attnotnull THEN 'NO' ELSE 'YES' END::varchar AS is_nullable,
  CASE WHEN typelem <> 0 THEN 'ARRAY' ELSE format_type(atttypid, NULL) END::varchar AS data_type,
  CASE WHEN typname IN ('bpchar', 'varchar') THEN modifier - 4 END AS character_maximum_length,
  CASE WHEN typname IN ('bpchar', 'varchar', 'text') THEN coalesce((modifier - 4) * 4, 1 << 30) END
    AS character_octet_length,
  CASE WHEN typname IN ('int2', 'int4', 'int8') THEN typlen * 8 WHEN typname = 'float4' THEN 24
    WHEN typname = 'float8' THEN 53 WHEN typname = 'numeric' THEN (modifier - 4) >> 16 END
    AS numeric_precision,
  CASE WHEN typname IN ('int2', 'int4', 'int8', 'float4', 'float8') THEN 2
    WHEN typname = 'numeric' THEN 10 END AS numeric_precision_radix,
  CASE WHEN typname IN ('int2', 'int4', 'int8') THEN 0
    WHEN typname = 'numeric' THEN (modifier - 4) & 65535 END AS numeric_scale,
  CASE WHEN typname = 'date' THEN 0
    WHEN typcategory IN ('D', 'T') THEN coalesce(modifier & 65535, 6) END AS datetime_precision,
  NULL::varchar AS interval_type, NULL::int4 AS interval_precision,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema,
  NULL::name AS character_set_name, NULL::name AS collation_catalog,
  NULL::name AS collation_schema, NULL::name AS collation_name, NULL::name AS domain_catalog,
  NULL::name AS domain_schema, NULL::name AS domain_name, catalog AS udt_catalog,
  'pg_catalog'::name AS udt_schema, typname AS udt_name, NULL::name AS scope_catalog,
  NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int4 AS maximum_cardinality,
  attnum::name AS dtd_identifier, 'NO'::varchar AS is_self_referencing,
  CASE attidentity WHEN '' THEN 'NO' ELSE 'YES' END::varchar AS is_identity,
  CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END::varchar
    AS identity_generation,
  seqstart::varchar AS identity_start, seqincrement::varchar AS identity_increment,
  seqmax::varchar AS identity_maximum, seqmin::varchar AS identity_minimum,
  CASE WHEN seqcycle THEN 'YES' ELSE 'NO' END::varchar AS identity_cycle,
  'NEVER'::varchar AS is_generated, NULL::varchar AS generation_expression,
  CASE WHEN kind = 'r' AND schema <> 'pg_catalog' THEN 'YES' ELSE 'NO' END::varchar AS is_updatable
FROM information_schema._pg_relations r
  JOIN (SELECT *, nullif(atttypmod, -1) AS modifier FROM pg_attribute) a ON attrelid = r.oid
  JOIN pg_type t ON t.oid = atttypid
  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  LEFT JOIN pg_depend ON refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i'
  LEFT JOIN pg_sequence ON seqrelid = objid
WHERE kind <> 'S')"},
    {"sequences", R"(
SELECT catalog AS sequence_catalog, schema AS sequence_schema, name AS sequence_name,
  format_type(seqtypid, NULL)::varchar AS data_type, typlen * 8 AS numeric_precision,
  2 AS numeric_precision_radix, 0 AS numeric_scale, seqstart::varchar AS start_value,
  seqmin::varchar AS minimum_value, seqmax::varchar AS maximum_value,
  seqincrement::varchar AS increment,
  CASE WHEN seqcycle THEN 'YES' ELSE 'NO' END::varchar AS cycle_option
FROM information_schema._pg_relations r JOIN pg_sequence ON seqrelid = r.oid
  JOIN pg_type t ON t.oid = seqtypid
WHERE r.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'i'))"},
    {"table_constraints", R"(
SELECT catalog AS constraint_catalog, schema AS constraint_schema, conname AS constraint_name,
  catalog AS table_catalog, schema AS table_schema, name AS table_name,
  CASE contype WHEN 'c' THEN 'CHECK' WHEN 'f' THEN 'FOREIGN KEY' WHEN 'p' THEN 'PRIMARY KEY'
    ELSE 'UNIQUE' END::varchar AS constraint_type,
  'NO'::varchar AS is_deferrable, 'NO'::varchar AS initially_deferred,
  CASE contype WHEN 'f' THEN 'NO' ELSE 'YES' END::varchar AS enforced,
  CASE contype WHEN 'u' THEN 'YES' END::varchar AS nulls_distinct
FROM information_schema._pg_relations r JOIN pg_constraint ON conrelid = r.oid)"},
    {"check_constraints", R"(
SELECT catalog AS constraint_catalog, schema AS constraint_schema, conname AS constraint_name,
  ('(' || conbin || ')')::varchar AS check_clause
FROM information_schema._pg_relations r JOIN pg_constraint ON conrelid = r.oid WHERE contype = 'c')"},
    {"key_column_usage", R"(
SELECT catalog AS constraint_catalog, schema AS constraint_schema, conname AS constraint_name,
  catalog AS table_catalog, schema AS table_schema, name AS table_name, attname AS column_name,
  n AS ordinal_position, array_position(indkey, confkey[n]) AS position_in_unique_constraint
FROM information_schema._pg_relations r JOIN pg_constraint ON conrelid = r.oid
  CROSS JOIN _pg_expandarray(conkey) JOIN pg_attribute ON attrelid = r.oid AND attnum = x
  LEFT JOIN pg_index ON indexrelid = conindid)"},
    {"constraint_column_usage", R"(
SELECT catalog AS table_catalog, schema AS table_schema, name AS table_name,
  attname AS column_name, catalog AS constraint_catalog, nspname AS constraint_schema,
  conname AS constraint_name
FROM pg_constraint JOIN pg_namespace s ON s.oid = connamespace
  JOIN information_schema._pg_relations r ON r.oid = coalesce(nullif(confrelid, 0), conrelid)
  CROSS JOIN _pg_expandarray(coalesce(confkey, conkey))
  JOIN pg_attribute ON attrelid = r.oid AND attnum = x)"},
    {"referential_constraints", R"(
WITH action (letter, words) AS (VALUES ('a', 'NO ACTION'), ('r', 'RESTRICT'), ('c', 'CASCADE'),
  ('n', 'SET NULL'), ('d', 'SET DEFAULT'))
SELECT catalog AS constraint_catalog, schema AS constraint_schema, conname AS constraint_name,
  catalog AS unique_constraint_catalog, nspname AS unique_constraint_schema,
  i.relname AS unique_constraint_name, 'NONE'::varchar AS match_option,
  u.words::varchar AS update_rule, d.words::varchar AS delete_rule
FROM information_schema._pg_relations r JOIN pg_constraint ON conrelid = r.oid
  JOIN action u ON u.letter = confupdtype JOIN action d ON d.letter = confdeltype
  LEFT JOIN pg_class i ON i.oid = conindid LEFT JOIN pg_namespace n ON n.oid = i.relnamespace)"},
    {"routines", R"(
SELECT current_database()::name AS specific_catalog, 'pg_catalog'::name AS specific_schema,
  (proname || '_' || oid)::name AS specific_name, current_database()::name AS routine_catalog,
  'pg_catalog'::name AS routine_schema, proname AS routine_name,
  CASE prokind WHEN 'f' THEN 'FUNCTION' END::varchar AS routine_type,
  format_type(prorettype, NULL)::varchar AS data_type
FROM pg_proc WHERE prorettype <> 0)"},
    {"enabled_roles", "SELECT rolname AS role_name FROM pg_roles WHERE pg_has_role(oid, 'USAGE')"},
    {"table_privileges", R"(
SELECT grantor::name, coalesce(nullif(grantee, ''), 'PUBLIC')::name AS grantee,
  catalog AS table_catalog, schema AS table_schema, name AS table_name,
  words::varchar AS privilege_type,
  CASE WHEN strpos(letters, letter || '*') > 0 OR grantee = pg_get_userbyid(owner) THEN 'YES'
    ELSE 'NO' END::varchar AS is_grantable,
  CASE letter WHEN 'r' THEN 'YES' ELSE 'NO' END::varchar AS with_hierarchy
FROM (
  SELECT r.*, btrim(part[1], '"') AS grantee, part[2] AS letters, btrim(part[3], '"') AS grantor
  FROM information_schema._pg_relations r,
    unnest(coalesce(acl, ARRAY[format('%1$s=arwdDxt/%1$s', pg_get_userbyid(owner))])) item,
    regexp_match(item, '^(.*)=([a-zA-Z*]*)/(.*)$') part
  WHERE kind <> 'S' AND schema NOT IN ('pg_catalog', 'information_schema')) g
  JOIN (VALUES ('a', 'INSERT'), ('r', 'SELECT'), ('w', 'UPDATE'), ('d', 'DELETE'), ('D', 'TRUNCATE'),
    ('x', 'REFERENCES'), ('t', 'TRIGGER')) p (letter, words) ON strpos(letters, letter) > 0)"},
    {"role_table_grants", "SELECT * FROM information_schema.table_privileges"},
};

}  // namespace

std::span<const ViewDefinition> InformationSchema() { return kViews; }

}  // namespace colonnade::sql::pg_catalog
