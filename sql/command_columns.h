#pragma once

#include <vector>

#include "sql/result_column.h"
#include "sql/statement.h"

namespace colonnade::sql {

// Empty for a command that answers with no rows.
inline std::vector<ResultColumn> ColumnsOfCommand(Command::Kind kind) {
  if (kind == Command::Kind::kAcceptLoss) return {{"rows_lost", TypeId::kBigint}};
  if (kind != Command::Kind::kCheckTable) return {};
  return {{"table_name", TypeId::kText},
          {"tablet_id", TypeId::kBigint},
          {"node", TypeId::kText},
          {"fault", TypeId::kText}};
}

}  // namespace colonnade::sql
