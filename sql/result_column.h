#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"
#include "base/types/type.h"

namespace colonnade::sql {

struct ResultColumn {
  std::string name;
  Type type;
  // If it is a table's column as it stands: that table, and the column's position there from 1.
  ObjectId table{};
  int16_t column_number = 0;
};

}  // namespace colonnade::sql
