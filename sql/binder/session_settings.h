#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/session.h"

// What SET and SHOW know. Names are matched in any case.
namespace colonnade::sql {

struct ShownSetting {
  std::string name;
  std::string value;
  std::string_view meaning;
  bool reported = false;  // A PostgreSQL client is told its value whenever that changes.
};

std::vector<ShownSetting> ShowSessionSettings(const Session& session);
Result<ShownSetting> ShowSessionSetting(std::string_view name, const Session& session);

// As set_config does. A local value lasts until EndLocalSettings.
Status ChangeSetting(std::string_view name, std::string_view value, bool local, Session& session);
Status ResetSetting(std::string_view name, bool local, Session& session);
// For what a client asks when it connects. RESET comes back to this value.
Status ApplyStartupSetting(std::string_view name, std::string_view value, Session& session);
// Undoes SET LOCAL when a transaction commits. After a rollback the whole earlier session returns.
void EndLocalSettings(Session& session);

}  // namespace colonnade::sql
