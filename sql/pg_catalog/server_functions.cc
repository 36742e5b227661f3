// Functions about the server and its sessions.
#include <algorithm>
#include <cmath>

#include "base/runtime/clock.h"
#include "base/types/ascii.h"
#include "base/types/calendar.h"
#include "catalog/privileges.h"
#include "sql/binder/session_settings.h"
#include "sql/function/set/rowwise_expansion.h"
#include "sql/parser/keywords.h"
#include "sql/pg_catalog/backends.h"
#include "sql/pg_catalog/functions.h"
#include "sql/pg_catalog/oids.h"
#include "sql/temporary.h"

namespace colonnade::sql::pg_catalog {
namespace {

using Text = std::string_view;

constexpr Text kEncoding = "UTF8";
constexpr double kMaxSleepSeconds = 1e6;

Error NotHere(Text function) {
  return {sqlstate::kFeatureNotSupported, "{} cannot be used here", function};
}

std::string Version(const Directory& directory) {
  return fmt::format("PostgreSQL {} (Colonnade), 64-bit",
                     ShowSessionSetting("server_version", directory.session())->value);
}

int64_t OwnTemporarySchema(const Directory& directory) {
  return directory.FindSchema(directory.session().temp_schema).value_or(0);
}

bool IsOthersTemporarySchema(const Directory& directory, int64_t oid) {
  const std::optional<std::string_view> name = directory.NameOfSchema(oid);
  return name && name->starts_with(kTemporarySchema) && *name != directory.session().temp_schema;
}

MaybeText CurrentSchema(const Directory& directory) {
  const std::vector<std::string> path = directory.SearchPath(false);
  return path.empty() ? std::nullopt : MaybeText(path[0]);
}

std::string CurrentSchemas(const Directory& directory, bool implicit) {
  ArrayBuilder names;
  for (const std::string& schema : directory.SearchPath(implicit)) names.Add(schema);
  return names.Finish();
}

// The sleep that is still owed counts as having passed.
Result<int64_t> ClockTimestamp(const Directory& directory) {
  const Session& session = directory.session();
  if (session.clock == nullptr) return NotHere("clock_timestamp");
  const int64_t owed = session.sleep_micros == nullptr ? 0 : session.sleep_micros->load();
  return session.clock->WallMicros() + owed - kTimestampEpochMicros;
}

Result<Text> Sleep(const Directory& directory, double seconds) {
  std::atomic<int64_t>* owed = directory.session().sleep_micros;
  if (owed == nullptr) return NotHere("pg_sleep");
  if (!(seconds > 0)) return Text();
  if (seconds + static_cast<double>(owed->load()) / kMicrosPerSecond > kMaxSleepSeconds) {
    return Error(sqlstate::kLimitExceeded, "a statement may sleep at most {} seconds",
                 kMaxSleepSeconds);
  }
  *owed += std::llround(seconds * kMicrosPerSecond);
  return Text();
}

template <bool kTerminate>
Result<bool> SignalBackend(const Directory& directory, int32_t pid) {
  Backends* backends = directory.session().backends;
  if (backends == nullptr) return false;
  const std::vector<Backends::Backend> all = backends->List();
  const auto target = std::ranges::find(all, pid, &Backends::Backend::pid);
  if (target == all.end()) return false;
  const catalog::Access& access = directory.catalog().access;
  const catalog::Role* user = catalog::FindRole(access, target->user);
  if (!catalog::IsAdministrator(access, directory.role()) &&
      (user == nullptr || user->superuser ||
       !catalog::ActsAs(access, directory.role(), user->id))) {
    return Error(sqlstate::kInsufficientPrivilege,
                 "must be a member of the role whose session it is");
  }
  backends->Signal(pid, kTerminate);
  return true;
}

Result<std::string> ListKeywords(const Call&, size_t) {
  constexpr std::pair<Text, Text> kClasses[] = {
      {"U", "unreserved"},
      {"C", "unreserved (cannot be function or type name)"},
      {"T", "reserved (can be function or type name)"},
      {"R", "reserved"}};
  ArrayBuilder list;
  for (const Text word : AllKeywords()) {
    const auto& [code, meaning] = kClasses[Raw(ClassOf(word))];
    const bool bare = !NeedsAsBeforeLabel(word);
    for (const Text field : {word, code, BytesOf(bare), meaning}) list.Add(field);
  }
  return list.Finish();
}

void DefineSessions(FunctionRegistry& registry) {
  registry.Define("pg_backend_pid", "The id of the session's PostgreSQL connection.", kStable)
      .Add("-> int4", WithDirectory<+[](const Directory& directory) {
             return directory.session().backend_pid;
           }>);
  registry
      .Define("pg_cancel_backend", "Cancels the statement of a session on this node.", kVolatile)
      .Add("int4 -> bool", WithDirectory<SignalBackend<false>>);
  registry.Define("pg_terminate_backend", "Ends a session on this node.", kVolatile)
      .Add("int4 -> bool", WithDirectory<SignalBackend<true>>);
  registry.Define("pg_sleep", "Makes the statement end that many seconds later.", kVolatile)
      .Add("float8 -> void", WithDirectory<Sleep>);
  registry.Define("clock_timestamp", "The time, which moves on during a statement.", kVolatile)
      .Add("-> timestamptz", WithDirectory<ClockTimestamp>);
  registry.Define("statement_timestamp", "When the statement began.", kStable)
      .Add("-> timestamptz", WithDirectory<+[](const Directory& directory) {
             return directory.session().statement_start_micros - kTimestampEpochMicros;
           }>);
  registry.Define("current_schema", "The first schema of the search path that exists.", kStable)
      .Add("-> name", WithDirectory<CurrentSchema>);
  registry.Define("current_schemas", "Those that exist, and if true also pg_catalog.", kStable)
      .Add("bool -> name[]", WithDirectory<CurrentSchemas>);
}

}  // namespace

void RegisterServerFunctions(FunctionRegistry& registry) {
  DefineSessions(registry);
  registry.Define("version", "The version of PostgreSQL whose SQL this is.", kStable)
      .Add("-> text", WithDirectory<Version>);
  registry.Define("pg_is_in_recovery", "False: every node takes writes.")
      .Add("-> bool", Scalar<[] { return false; }>);
  registry.Define("pg_my_temp_schema", "This session's temporary schema, or zero.", kStable)
      .Add("-> oid", WithDirectory<OwnTemporarySchema>);
  registry
      .Define("pg_is_other_temp_schema", "Whether it is another session's temporary schema.",
              kStable)
      .Add("oid -> bool", WithDirectory<IsOthersTemporarySchema>);
  registry.Define("pg_tablespace_location", "Empty: all data lies in the data directory.")
      .Add("oid -> text", Scalar<[] { return Text(); }>);
  registry.Define("pg_encoding_to_char", "The name of an encoding's number, if that is UTF8.")
      .Add("int4 -> name",
           Scalar<[](int32_t number) { return number == kUtf8Encoding ? kEncoding : ""; }>);
  registry.Define("pg_char_to_encoding", "The number of UTF8, and -1 for any other encoding.")
      .Add("name -> int4", Scalar<[](Text name) -> int32_t {
             return EqualsIgnoringCase(name, kEncoding) ? kUtf8Encoding : -1;
           }>);
  registry.Define("getdatabaseencoding", "UTF8.")
      .Add("-> name", Scalar<[] { return kEncoding; }>)
      .Alias("pg_client_encoding");
  registry.Define("pg_get_keywords", "The words that need quotes or AS in some places.")
      .AddSet("-> word text, catcode \"char\", barelabel bool, catdesc text", [](const Call& call) {
        return ExpandLists(call, ListKeywords,
                           {TypeId::kText, TypeId::kSingleChar, TypeId::kBoolean, TypeId::kText});
      });
}

}  // namespace colonnade::sql::pg_catalog
