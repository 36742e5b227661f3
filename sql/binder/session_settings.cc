#include "sql/binder/session_settings.h"

#include <fmt/format.h>

#include <utility>

#include "base/types/ascii.h"
#include "catalog/settings.h"
#include "sql/binder/setting_table.h"
#include "sql/binder/statements.h"
#include "sql/binder/suggest.h"
#include "sql/parser/keywords.h"

namespace colonnade::sql {
namespace {

// Every statement copies the session.
constexpr size_t kMaxSettings = 1000;
constexpr size_t kMaxSettingBytes = 64 << 10;

// An application may keep any text under a name with a dot.
bool IsCustom(std::string_view name) { return name.find('.') != std::string_view::npos; }

Result<const SessionSetting*> Find(std::string_view name) {
  for (const SessionSetting& setting : AllSessionSettings()) {
    if (EqualsIgnoringCase(setting.name, name)) return &setting;
  }
  Suggestion suggestion(name);
  for (const SessionSetting& setting : AllSessionSettings())
    suggestion.Consider(Lowered(setting.name));
  return suggestion.AddTo(
      Error(sqlstate::kUndefinedObject, "unrecognized configuration parameter \"{}\"", name));
}

std::string_view TextOr(const Session::Texts& texts, std::string_view name,
                        std::string_view otherwise) {
  const auto found = texts.find(Lowered(name));
  return found == texts.end() ? otherwise : found->second;
}

ShownSetting Show(const SessionSetting& setting, const Session& session) {
  return {std::string(setting.name), setting.ValueIn(session), setting.meaning, setting.reported};
}

Status Store(std::string_view name, std::string_view value, Session& session) {
  if (name.size() + value.size() > kMaxSettingBytes) {
    return Error(sqlstate::kLimitExceeded, "a setting can have at most {} KiB",
                 kMaxSettingBytes >> 10);
  }
  if (IsCustom(name)) {
    if (session.other_settings.size() >= kMaxSettings &&
        !session.other_settings.contains(Lowered(name)))
      return Error(sqlstate::kLimitExceeded, "a session can have at most {} settings",
                   kMaxSettings);
    session.other_settings[Lowered(name)] = value;
    return Ok();
  }
  const Result<const SessionSetting*> setting = Find(name);
  if (!setting.ok() && catalog::FindSetting(name).ok()) {
    return Error(sqlstate::kCannotChangeSetting, "parameter \"{}\" holds for the whole cluster",
                 name)
        .WithHint("use ALTER SYSTEM SET");
  }
  if (TRY(setting)->change != nullptr) return (*setting)->change(**setting, value, session);
  return Error(sqlstate::kCannotChangeSetting, "parameter \"{}\" cannot be changed", name);
}

Status ResetAll(Session& session) {
  for (const SessionSetting& setting : AllSessionSettings()) {
    const bool is_identity = setting.name == "role" || setting.name == "session_authorization";
    if (setting.change != nullptr && !is_identity) TRY(ResetSetting(setting.name, false, session));
  }
  for (const auto& [name, value] : Session::Texts(session.other_settings)) {
    if (IsCustom(name)) TRY(ResetSetting(name, false, session));
  }
  return Ok();
}

Status Set(const ast::SetSetting& setting, bool local, Session& session) {
  const std::string_view name = setting.name.text;
  if (setting.values.empty()) return ResetSetting(name, local, session);
  std::vector<std::string> values(setting.values.begin(), setting.values.end());
  if (EqualsIgnoringCase(name, "search_path")) {
    for (std::string& schema : values) schema = schema.empty() ? "\"\"" : QuoteName(schema);
  } else if (values.size() > 1 && !EqualsIgnoringCase(name, "DateStyle")) {
    return Error(sqlstate::kInvalidParameterValue, "SET {} takes only one argument", name);
  }
  return ChangeSetting(name, fmt::format("{}", fmt::join(values, ", ")), local, session);
}

}  // namespace

std::vector<ShownSetting> ShowSessionSettings(const Session& session) {
  std::vector<ShownSetting> shown;
  for (const SessionSetting& setting : AllSessionSettings())
    shown.push_back(Show(setting, session));
  return shown;
}

Result<ShownSetting> ShowSessionSetting(std::string_view name, const Session& session) {
  const auto custom = session.other_settings.find(Lowered(name));
  if (IsCustom(name) && custom != session.other_settings.end())
    return ShownSetting{custom->first, custom->second};
  return Show(*TRY(Find(name)), session);
}

Status ChangeSetting(std::string_view name, std::string_view value, bool local, Session& session) {
  const Result<ShownSetting> before = ShowSessionSetting(name, session);
  if (local && EqualsIgnoringCase(name, "session_authorization"))
    session.before_local.try_emplace("role", TRY(ShowSessionSetting("role", session)).value);
  TRY(Store(name, value, session));
  if (local) {
    session.before_local.try_emplace(Lowered(name), before.ok() ? before->value : "");
  } else {
    session.before_local.erase(Lowered(name));
  }
  return Ok();
}

Status ResetSetting(std::string_view name, bool local, Session& session) {
  const Result<const SessionSetting*> setting = Find(name);
  const std::string_view initial = setting.ok() ? (*setting)->initial : "";
  const std::string value(TextOr(session.reset_values, name, initial));
  return ChangeSetting(name, value, local, session);
}

Status ApplyStartupSetting(std::string_view name, std::string_view value, Session& session) {
  TRY(Store(name, value, session));
  session.reset_values[Lowered(name)] = value;
  return Ok();
}

void EndLocalSettings(Session& session) {
  const Session::Texts before = std::exchange(session.before_local, {});
  // Backwards, as session_authorization resets the role. The session has had each of these values.
  for (auto setting = before.rbegin(); setting != before.rend(); ++setting)
    (void)Store(setting->first, setting->second, session);
}

Result<Statement> BindSet(const ast::Set& set, const BindContext& context) {
  Session session = context.session;
  if (set.settings.empty()) TRY(ResetAll(session));
  if (set.resets_role) TRY(ResetSetting("session_authorization", false, session));
  for (const ast::SetSetting& setting : set.settings) {
    if (const Status changed = Set(setting, set.local, session); !changed.ok())
      return changed.error().At(setting.name.position);
  }
  return Statement{.tag = std::string(set.tag), .session = std::move(session)};
}

}  // namespace colonnade::sql
