#pragma once

#include <string>

#include "base/types/type.h"

namespace colonnade::sql {

struct ResultColumn {
  std::string name;
  Type type;
};

}  // namespace colonnade::sql
