#include "sql/binder/session_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/types/ascii.h"
#include "base/types/time_zone.h"
#include "catalog/settings.h"
#include "sql/binder/statements.h"
#include "sql/binder/suggest.h"
#include "sql/parser/keywords.h"

namespace colonnade::sql {
namespace {

constexpr std::string_view kSearchPath = "search_path";
constexpr std::string_view kTimeZone = "TimeZone";

struct Setting {
  std::string_view name;
  std::string_view initial;
  std::string_view meaning;
  // For one that cannot change: the values that SET takes, as they change no result.
  std::string_view accepted;
};

constexpr Setting kSettings[] = {
    {"client_encoding", "UTF8", "The encoding of all text.", "|utf8|utf-8|unicode|"},
    {"DateStyle", "ISO, MDY", "How dates are written and read.", "|iso|iso, mdy|iso,mdy|mdy|"},
    {"extra_float_digits", "1", "Floats are always written exactly.", "|1|2|3|"},
    {"integer_datetimes", "on", "Times are whole microseconds.", "|"},
    {"IntervalStyle", "postgres", "How intervals are written.", "|postgres|"},
    {kSearchPath, "", "The schemas in which a plain name is looked for."},
    {"server_encoding", "UTF8", "The encoding of stored text.", "|"},
    {"server_version", "15.0", "The version of PostgreSQL whose SQL this is.", "|"},
    {"standard_conforming_strings", "on", "A backslash in '...' is an ordinary character.",
     "|on|true|"},
    {kTimeZone, "", "The zone in which timestamps with time zone are written and read."},
    {"transaction_isolation", "repeatable read", "Transactions have snapshot isolation.",
     "|repeatable read|read committed|"},
};

Result<const Setting*> Find(std::string_view name) {
  Suggestion suggestion(name);
  for (const Setting& setting : kSettings) {
    if (EqualsIgnoringCase(setting.name, name)) return &setting;
    suggestion.Consider(Lowered(setting.name));
  }
  return suggestion.AddTo(
      Error(sqlstate::kUndefinedObject, "unrecognized configuration parameter \"{}\"", name));
}

ShownSetting Show(const Setting& setting, const Session& session) {
  std::string value(setting.name == kTimeZone ? session.time_zone : setting.initial);
  if (setting.name == kSearchPath) {
    for (const std::string& schema : session.search_path)
      value += (value.empty() ? "" : ", ") + QuoteName(schema);
  }
  return {std::string(setting.name), value, setting.meaning};
}

// No values stand for the default.
Status Change(std::string_view name, ast::List<std::string_view> values, Session& session) {
  if (catalog::FindSetting(name).ok()) {
    return Error(SqlState{"55P02"}, "parameter \"{}\" holds for the whole cluster", name)
        .WithHint("use ALTER SYSTEM SET");
  }
  if (EqualsIgnoringCase(name, "work_mem")) return Ok();  // It can change no result.
  if (EqualsIgnoringCase(name, "statement_timeout")) {
    if (values.empty()) return Ok();
    return Error(sqlstate::kFeatureNotSupported, "statement_timeout is not supported")
        .WithHint("give the request a timeout_ms");
  }
  const Setting& setting = *TRY(Find(name));
  const std::string value = fmt::format("{}", fmt::join(values, ", "));
  if (setting.name == kSearchPath) {
    session.search_path = values.empty() ? Session().search_path
                                         : std::vector<std::string>(values.begin(), values.end());
  } else if (setting.name == kTimeZone) {
    session.time_zone = values.empty() ? Session().time_zone : value;
    TRY(TimeZone::FindSetting(session.time_zone));
  } else if (!values.empty() &&
             setting.accepted.find("|" + Lowered(value) + "|") == std::string_view::npos) {
    return Error(sqlstate::kFeatureNotSupported, "a value of {} other than \"{}\" is not supported",
                 setting.name, setting.initial);
  }
  return Ok();
}

}  // namespace

std::vector<ShownSetting> ShowSessionSettings(const Session& session) {
  std::vector<ShownSetting> shown;
  for (const Setting& setting : kSettings) shown.push_back(Show(setting, session));
  return shown;
}

Result<ShownSetting> ShowSessionSetting(std::string_view name, const Session& session) {
  return Show(*TRY(Find(name)), session);
}

Result<Statement> BindSet(const ast::Set& set, const BindContext& context) {
  Session session = context.session;
  if (set.name.empty()) {
    for (const Setting& setting : kSettings) TRY(Change(setting.name, {}, session));
  } else if (Status changed = Change(set.name.text, set.values, session); !changed.ok()) {
    return changed.error().At(set.name.position);
  }
  return Statement{.tag = set.is_reset ? "RESET" : "SET", .session = std::move(session)};
}

}  // namespace colonnade::sql
