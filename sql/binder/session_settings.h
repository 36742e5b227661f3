#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/session.h"

namespace colonnade::sql {

struct ShownSetting {
  std::string name;
  std::string value;
  std::string_view meaning;
};

// What SET and SHOW know, by name. Names are matched in any case.
std::vector<ShownSetting> ShowSessionSettings(const Session& session);
Result<ShownSetting> ShowSessionSetting(std::string_view name, const Session& session);

}  // namespace colonnade::sql
