#pragma once

#include <string>
#include <utility>
#include <vector>

#include "test/cluster/cluster_fixture.h"

namespace colonnade::node {

inline RequestOptions In(std::string database) { return {.database = std::move(database)}; }

// All that SQL can tell of a database, but for its name and ids.
inline std::string Dump(sim::Cluster& cluster, size_t node, const std::string& database) {
  const auto ask = [&](const std::string& sql) {
    return Must(cluster.Sql(node, sql, In(database)));
  };
  std::string dump;
  const sim::Answer relations =
      ask("SELECT nspname || '.' || relname, pg_get_userbyid(relowner), obj_description(c.oid), "
          "(SELECT string_agg(a, ' ' ORDER BY a) FROM unnest(relacl) a) FROM pg_class c "
          "JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'S') "
          "AND nspname !~ '^(pg_|information_schema$|system$)' ORDER BY 1");
  for (const std::vector<std::string>& relation : relations.rows) {
    dump += ask("SHOW CREATE TABLE " + relation[0]).Text() + "\n";
    dump += ask("SELECT count(*), md5(string_agg(r::text, ',' ORDER BY r::text)) FROM " +
                relation[0] + " r")
                .Text() +
            "\n";
  }
  for (const char* sql : {"SELECT nspname, pg_get_userbyid(nspowner), nspacl, obj_description(oid) "
                          "FROM pg_namespace ORDER BY 1",
                          "SELECT datacl FROM pg_database WHERE datname = current_database()",
                          "SELECT defaclobjtype, defaclacl FROM pg_default_acl ORDER BY 1"}) {
    dump += ask(sql).Text() + "\n";
  }
  return dump + relations.Text();
}

}  // namespace colonnade::node
