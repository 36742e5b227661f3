#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/session.h"

namespace colonnade::sql {

struct SessionSetting {
  std::string_view name;
  std::string_view initial;
  std::string_view meaning;
  // Checks a value and puts it in the session. Null if it cannot be changed.
  Status (*change)(const SessionSetting& setting, std::string_view value, Session& session);
  std::string_view choices;  // For some kinds of `change`, with a bar between them.
  bool reported = false;
  // Null if the value is in Session::other_settings, or else the initial one.
  std::string (*read)(const Session& session) = nullptr;

  std::string ValueIn(const Session& session) const;
};

std::span<const SessionSetting> AllSessionSettings();  // By name.

}  // namespace colonnade::sql
