#include "sql/binder/setting_table.h"

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "base/types/ascii.h"
#include "base/types/time_zone.h"
#include "catalog/catalog.h"
#include "sql/limits.h"
#include "sql/parser/keywords.h"
#include "sql/setting_values.h"

namespace colonnade::sql {
namespace {

using Setting = SessionSetting;

std::string OnOrOff(bool is_on) { return is_on ? "on" : "off"; }

bool IsAmong(std::string_view value, std::string_view choices) {
  return value.find('|') == std::string_view::npos &&
         fmt::format("|{}|", choices).find("|" + Lowered(value) + "|") != std::string::npos;
}

Error OnlyInitial(const Setting& setting) {
  return Error(sqlstate::kFeatureNotSupported, "a value of {} other than \"{}\" is not supported",
               setting.name, setting.initial);
}

Status Keep(const Setting& setting, std::string_view value, Session& session) {
  session.other_settings[Lowered(setting.name)] = value;
  return Ok();
}

Status KeepName(const Setting& setting, std::string_view value, Session& session) {
  std::string name(value.substr(0, kMaxNameBytes));
  for (char& c : name) {
    if (c < ' ' || c > '~') c = '?';
  }
  return Keep(setting, name, session);
}

Status KeepChoice(const Setting& setting, std::string_view value, Session& session) {
  if (IsAmong(value, setting.choices)) return Keep(setting, Lowered(value), session);
  return InvalidSetting(setting.name, value).WithHint(fmt::format("use {}", setting.choices));
}

Status KeepSwitch(const Setting& setting, std::string_view value, Session& session) {
  if (const std::optional<bool> on = ParseSwitch(value))
    return Keep(setting, OnOrOff(*on), session);
  return InvalidSetting(setting.name, value);
}

// The choices are those that would mean what the initial value does.
Status KeepEquivalent(const Setting& setting, std::string_view value, Session& session) {
  if (!IsAmong(value, setting.choices)) return OnlyInitial(setting);
  return Keep(setting, Lowered(value), session);
}

Status RequireInitialSwitch(const Setting& setting, std::string_view value, Session&) {
  const std::optional<bool> on = ParseSwitch(value);
  if (!on) return InvalidSetting(setting.name, value);
  return OnOrOff(*on) == setting.initial ? Ok() : OnlyInitial(setting);
}

Status RequireIsoDates(const Setting& setting, std::string_view value, Session&) {
  const auto words = ParseNameList(value);
  if (!words) return InvalidSetting(setting.name, value);
  for (const std::string& word : *words) {
    if (!IsAmong(word, "iso|mdy|us|noneuro|noneuropean|default")) return OnlyInitial(setting);
  }
  return Ok();
}

// SQL_ASCII asks for no conversion.
Status ChangeEncoding(const Setting& setting, std::string_view value, Session& session) {
  std::string name(value);
  std::erase_if(name, [](char c) { return !IsAlphanumeric(c); });
  if (!IsAmong(name, "utf8|unicode|sqlascii")) return OnlyInitial(setting);
  return Keep(setting, IsAmong(name, "sqlascii") ? "SQL_ASCII" : "UTF8", session);
}

Status ChangeSearchPath(const Setting& setting, std::string_view value, Session& session) {
  const auto schemas = ParseNameList(value);
  if (!schemas) return InvalidSetting(setting.name, value);
  session.search_path = *schemas;
  return Ok();
}

std::string ReadSearchPath(const Session& session) {
  std::vector<std::string> names;
  for (const std::string& schema : session.search_path)
    names.push_back(schema.empty() ? "\"\"" : QuoteName(schema));
  return fmt::format("{}", fmt::join(names, ", "));
}

Status ChangeTimeZone(const Setting&, std::string_view value, Session& session) {
  TRY(TimeZone::FindSetting(std::string(value)));
  session.time_zone = EqualsIgnoringCase(value, "UTC") ? "UTC" : value;
  return Ok();
}

Status ChangeDefaultIsolation(const Setting& setting, std::string_view value, Session& session) {
  const std::optional<Isolation> isolation = ParseIsolation(Lowered(value));
  if (!isolation) return InvalidSetting(setting.name, value);
  session.default_isolation = *isolation;
  return Ok();
}

Status ChangeDefaultReadOnly(const Setting& setting, std::string_view value, Session& session) {
  const std::optional<bool> on = ParseSwitch(value);
  if (!on) return InvalidSetting(setting.name, value);
  session.default_read_only = *on;
  return Ok();
}

// Whether the login may act as the role is checked for each statement.
Status ChangeRole(const Setting&, std::string_view value, Session& session) {
  session.user = value == "none" ? session.session_user : value;
  return Ok();
}

Status ChangeAuthorization(const Setting& setting, std::string_view value, Session& session) {
  const std::string& login =
      session.reset_values.try_emplace(std::string(setting.name), session.session_user)
          .first->second;
  session.user = session.session_user = value.empty() ? login : value;
  return Ok();
}

std::string ReadIsSuperuser(const Session& session) {
  if (session.catalog == nullptr) return OnOrOff(false);
  const catalog::Access& access = session.catalog->access;
  const catalog::RoleId* role = access.role_names.Find(session.user);
  return OnOrOff(role != nullptr && access.roles.at(*role)->superuser);
}

template <int64_t Session::* kField>
constexpr Setting Timeout(std::string_view name, std::string_view meaning) {
  return {.name = name,
          .initial = "0",
          .meaning = meaning,
          .change = [](const Setting& setting, std::string_view value, Session& session) -> Status {
            const std::optional<int64_t> milliseconds = ParseMilliseconds(value);
            if (!milliseconds) return InvalidSetting(setting.name, value);
            session.*kField = *milliseconds;
            return Ok();
          },
          .read = [](const Session& session) { return FormatMilliseconds(session.*kField); }};
}

constexpr std::string_view kNoEffect = "Accepted for PostgreSQL's clients. It has no effect.";

constexpr Setting kSettings[] = {
    {"application_name", "", "What the client calls itself.", KeepName, "", true},
    {"bytea_output", "hex", "How bytea is written.", KeepEquivalent, "hex"},
    {"check_function_bodies", "on", kNoEffect, KeepSwitch},
    {"client_encoding", "UTF8", "The encoding of all text.", ChangeEncoding, "", true},
    {"client_min_messages", "notice", "The least level of the messages that a client gets.",
     KeepChoice, "debug|debug5|debug4|debug3|debug2|debug1|log|info|notice|warning|error"},
    {"DateStyle", "ISO, MDY", "How dates are written and read.", RequireIsoDates, "", true},
    {"default_table_access_method", "heap", kNoEffect, KeepEquivalent, "heap"},
    {"default_tablespace", "", kNoEffect, KeepEquivalent, "|pg_default"},
    {"default_transaction_deferrable", "off", kNoEffect, KeepSwitch},
    {"default_transaction_isolation", "repeatable read", "The isolation of new transactions.",
     ChangeDefaultIsolation, "", false,
     [](const Session& session) { return std::string(NameOf(session.default_isolation)); }},
    {"default_transaction_read_only", "off", "Whether new transactions only read.",
     ChangeDefaultReadOnly, "", true,
     [](const Session& session) { return OnOrOff(session.default_read_only); }},
    {"default_with_oids", "off", kNoEffect, RequireInitialSwitch},
    {"distribution", "auto",
     "Whether queries are split between nodes: where it pays, always or never.", KeepChoice,
     "auto|always|never"},
    {"escape_string_warning", "on", kNoEffect, KeepSwitch},
    {"extra_float_digits", "1", "Floats are always written exactly.", KeepEquivalent, "1|2|3"},
    Timeout<&Session::idle_in_transaction_timeout_ms>("idle_in_transaction_session_timeout",
                                                      "How long an open transaction may be idle."),
    Timeout<&Session::idle_session_timeout_ms>("idle_session_timeout",
                                               "How long a connection may be idle."),
    {"in_hot_standby", "off", "Every node takes writes.", nullptr, "", true},
    {"integer_datetimes", "on", "Times are whole microseconds.", nullptr, "", true},
    {"IntervalStyle", "postgres", "How intervals are written.", KeepEquivalent, "postgres", true},
    {"is_superuser", "", "Whether the current role is an administrator.", nullptr, "", false,
     ReadIsSuperuser},
    {"jit", "off", kNoEffect, KeepSwitch},
    {"lc_collate", "C", "Text compares byte by byte.", nullptr},
    {"lc_ctype", "C", "The locale that classifies characters.", nullptr},
    {"lc_messages", "C", kNoEffect, Keep},
    Timeout<&Session::lock_timeout_ms>("lock_timeout",
                                       "How long a write may wait for another's hold on a table."),
    {"maintenance_work_mem", "64MB", kNoEffect, Keep},
    {"max_identifier_length", "63", "A longer name is cut to this many bytes.", nullptr},
    {"max_index_keys", "32", "Shown for PostgreSQL's clients.", nullptr},
    {"max_parallel_workers_per_gather", "2", kNoEffect, Keep},
    {"role", "none", "The role whose privileges apply, if not the session's user.", ChangeRole, "",
     false,
     [](const Session& session) {
       return session.user == session.session_user ? "none" : session.user;
     }},
    {"row_security", "on", kNoEffect, KeepSwitch},
    {"search_path", "public", "The schemas in which a plain name is looked for.", ChangeSearchPath,
     "", false, ReadSearchPath},
    {"server_encoding", "UTF8", "The encoding of stored text.", nullptr, "", true},
    {"server_version", "15.0", "The version of PostgreSQL whose SQL this is.", nullptr, "", true},
    {"server_version_num", "150000", "That version as a number.", nullptr},
    {"session_authorization", "", "The session's user.", ChangeAuthorization, "", true,
     [](const Session& session) { return session.session_user; }},
    {"session_replication_role", "origin", kNoEffect, KeepChoice, "origin|replica|local"},
    {"standard_conforming_strings", "on", "A backslash in '...' is an ordinary character.",
     RequireInitialSwitch, "", true},
    Timeout<&Session::statement_timeout_ms>("statement_timeout", "How long a statement may run."),
    {"synchronize_seqscans", "on", kNoEffect, KeepSwitch},
    {"synchronous_commit", "on", "Every commit is durable, whatever this says.", KeepChoice,
     "on|off|true|false|local|remote_write|remote_apply"},
    {"TimeZone", "UTC", "The zone in which timestamps with time zone are written and read.",
     ChangeTimeZone, "", true, [](const Session& session) { return session.time_zone; }},
    {"transaction_isolation", "", "The isolation of this transaction.", nullptr, "", false,
     [](const Session& session) { return std::string(NameOf(session.isolation)); }},
    {"transaction_read_only", "", "Whether this transaction only reads.", nullptr, "", false,
     [](const Session& session) { return OnOrOff(session.read_only); }},
    {"transaction_timeout", "0", kNoEffect, KeepEquivalent, "0"},
    {"work_mem", "4MB", kNoEffect, Keep},
    {"xmloption", "content", kNoEffect, KeepChoice, "content|document"},
};

}  // namespace

std::string SessionSetting::ValueIn(const Session& session) const {
  if (read != nullptr) return read(session);
  if (change == nullptr) return std::string(initial);
  const auto found = session.other_settings.find(Lowered(name));
  return std::string(found == session.other_settings.end() ? initial : found->second);
}

std::span<const SessionSetting> AllSessionSettings() { return kSettings; }

}  // namespace colonnade::sql
