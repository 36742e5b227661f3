#pragma once

#include <vector>

#include "sql/result_column.h"
#include "sql/statement.h"

namespace colonnade::sql {

// Empty for a command that answers with no rows.
inline std::vector<ResultColumn> ColumnsOfCommand(Command::Kind kind) {
  using enum Command::Kind;
  if (kind == kAcceptLoss) return {{"rows_lost", TypeId::kBigint}};
  if (kind == kCheckTable) {
    return {{"table_name", TypeId::kText},
            {"tablet_id", TypeId::kBigint},
            {"node", TypeId::kText},
            {"fault", TypeId::kText}};
  }
  if (kind < kBackup || kind > kShowBackups) return {};
  std::vector<ResultColumn> columns = {
      {"name", TypeId::kText},      {"database", TypeId::kText},
      {"version", TypeId::kBigint}, {"taken_at", TypeId::kTimestampTz},
      {"tables", TypeId::kBigint},  {"rows", TypeId::kBigint},
      {"bytes", TypeId::kBigint}};
  if (kind == kBackup) columns.push_back({"bytes_written", TypeId::kBigint});
  if (kind == kShowBackups) columns.push_back({"state", TypeId::kText});
  return columns;
}

}  // namespace colonnade::sql
