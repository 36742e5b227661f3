#include "sql/session_statement.h"

#include <variant>

#include "base/types/type_name.h"
#include "sql/binder/binder.h"
#include "sql/parser/ast_statement.h"

namespace colonnade::sql {

Result<std::optional<SessionStatement>> AsSessionStatement(
    const std::shared_ptr<const ast::Statement>& parsed) {
  const auto* command = std::get_if<ast::SessionCommand>(&parsed->body);
  if (command == nullptr) return std::nullopt;
  SessionStatement statement{.kind = command->kind,
                             .tag = std::string(command->tag),
                             .name = std::string(command->name),
                             .with_hold = command->with_hold,
                             .binary = command->binary,
                             .direction = command->direction,
                             .count = command->count};
  if (command->inner != nullptr) statement.inner = {parsed, command->inner};
  for (const ast::TypeName* type : command->parameter_types)
    statement.parameter_types.push_back(WithoutModifiers(TRY(GetType(*type))));
  return statement;
}

Result<std::vector<Value>> EvaluateArguments(const ast::Statement& execute,
                                             std::span<const Type> types, const Session& session,
                                             std::span<const Value> parameters) {
  const auto& command = std::get<ast::SessionCommand>(execute.body);
  if (command.arguments.size() != types.size()) {
    return Error(sqlstate::kSyntaxError, "wrong number of parameters for prepared statement \"{}\"",
                 command.name)
        .WithHint(fmt::format("it takes {}", types.size()));
  }
  const catalog::Catalog no_catalog;
  const SystemTables no_tables;
  const BindContext context{session.catalog ? *session.catalog : no_catalog, session, no_tables,
                            parameters};
  Binder binder(context);
  std::vector<Value> values;
  for (size_t i = 0; i < types.size(); ++i)
    values.push_back(TRY(binder.Evaluate(*command.arguments[i], types[i], "EXECUTE")));
  return values;
}

std::optional<Copy::Direction> CopyDirectionOf(const ast::Statement& parsed) {
  const auto* copy = std::get_if<ast::CopyRows>(&parsed.body);
  return copy == nullptr ? std::nullopt : std::optional(copy->direction);
}

}  // namespace colonnade::sql
