#include "catalog/settings.h"

#include <optional>
#include <string>

#include "catalog/shown_setting.h"
#include "sql/binder/session_settings.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

Result<Vector> CurrentSetting(const Call& call) {
  const Session& session = call.context.session();
  return MapRows(call, [&](size_t row) -> Result<std::optional<std::string>> {
    const std::string_view name = Operand<std::string_view>(call[0])[row];
    const Result<ShownSetting> own = ShowSessionSetting(name, session);
    if (own.ok()) return std::optional(own->value);
    const Result<const catalog::Setting*> shared = catalog::FindSetting(name);
    if (shared.ok() && session.catalog != nullptr)
      return std::optional(std::string(ShownText(*session.catalog, **shared, session.user)));
    if (ArgumentOr(call, 1, row, false)) return std::optional<std::string>();
    return own.error();
  });
}

// The binder carries out the calls that are supported, as a running query cannot change its
// session.
Result<Vector> RefuseSetConfig(const Call&) {
  return Error(sqlstate::kFeatureNotSupported, "set_config is not supported here")
      .WithHint("call it in a SELECT of its own, without FROM");
}

}  // namespace

void RegisterSettings(FunctionRegistry& registry) {
  registry
      .Define("current_setting",
              "A setting's value, as SHOW gives it. With true, NULL if there is no such setting.",
              kStable)
      .Add("text -> text", CurrentSetting)
      .Add("text, bool -> text", CurrentSetting);
  registry
      .Define("set_config",
              "SET, or with true SET LOCAL. Only in a SELECT that has nothing but such calls.",
              kVolatile)
      .Add("text, text, bool -> text", RefuseSetConfig);
}

}  // namespace colonnade::sql
