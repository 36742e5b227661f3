#pragma once

#include <re2/re2.h>

#include <string>

namespace colonnade::test {

// Has each table that the statements create spread over the nodes by its first column, with one
// replica, unless they choose a key themselves.
inline std::string WithScatteredTables(std::string sql) {
  static const RE2 kComment("(?m)(^| )-- .*$");
  static const RE2 kPlainTable(R"((CREATE TABLE \w+ ?\(\s*(\w+) [^;]*\))(;|$))");
  if (sql.find("CREATE TABLE") == sql.npos || sql.find("DISTRIBUTED BY") != sql.npos) return sql;
  RE2::GlobalReplace(&sql, kComment, "");
  RE2::GlobalReplace(&sql, kPlainTable, R"(\1 DISTRIBUTED BY (\2) WITH (replicas = 1)\3)");
  return sql;
}

}  // namespace colonnade::test
