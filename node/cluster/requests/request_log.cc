#include "node/cluster/requests/request_log.h"

#include "base/log.h"
#include "base/metrics.h"
#include "base/types/utf8.h"
#include "catalog/privileges.h"
#include "catalog/settings.h"
#include "sql/redact.h"

namespace colonnade::node {
namespace {

constexpr size_t kLoggedCharacters = 4096;
constexpr std::string_view kErrorsHelp = "Statements and loads that failed.";

metrics::Histogram statement_seconds("statement_seconds", "Time to run SQL, with its commit.");
metrics::Histogram load_seconds("load_seconds", "Time to load a file, with its upload.");
metrics::Counter client_faults("request_errors_total", kErrorsHelp, R"(fault="client")");
metrics::Counter conflicts("request_errors_total", kErrorsHelp, R"(fault="conflict")");
metrics::Counter unavailable("request_errors_total", kErrorsHelp, R"(fault="unavailable")");
metrics::Counter server_faults("request_errors_total", kErrorsHelp, R"(fault="server")");

metrics::Counter& CounterOf(SqlState code) {
  const std::string_view category = code.category();
  if (category == "58" || category == "XX") return server_faults;
  if (category == "53" || code == sqlstate::kUnavailable || code == sqlstate::kOutcomeUnknown)
    return unavailable;
  return category == "40" ? conflicts : client_faults;
}

}  // namespace

void RecordStatements(const RequestContext& request, Duration taken,
                      const Result<Response>& outcome) {
  statement_seconds.Observe(taken);
  if (!outcome.ok()) CounterOf(outcome.error().code()).Add();
  const catalog::Catalog& catalog = *request.consensus.catalog();
  if (taken < SettingDuration(catalog, catalog::setting::kSlowQueryAfter)) return;
  const catalog::Role* user = FindRole(catalog.access, request.options.login.user);
  const std::string_view text =
      request.text.substr(0, PrefixBytes(request.text, kLoggedCharacters));
  LogWarning("slow query: {} ms, user {}, database {}, {}: {}", taken / 1ms,
             user == nullptr ? "(dropped)" : user->name, request.options.database,
             outcome.ok() ? "ok" : std::string(outcome.error().code().code()), sql::Redact(text));
}

void RecordLoad(Duration taken, const Result<Response>& outcome) {
  load_seconds.Observe(taken);
  if (!outcome.ok()) CounterOf(outcome.error().code()).Add();
}

}  // namespace colonnade::node
