#include <utility>
#include <variant>

#include "base/overloaded.h"
#include "catalog/edit.pb.h"
#include "sql/binder/caps.h"
#include "sql/binder/session_settings.h"
#include "sql/binder/statements.h"
#include "sql/command_columns.h"
#include "sql/statement.h"

namespace colonnade::sql {
namespace {

using Explain = Query::Explain;
using CommandKind = Command::Kind;

Result<Statement> BindExplained(const ast::Explain& explain, const BindContext& context) {
  const auto& body = explain.statement->body;
  if (const auto* query = std::get_if<const ast::Query*>(&body)) {
    return BindQueryStatement(**query, explain.analyze ? Explain::kAnalyze : Explain::kPlan,
                              context);
  }
  if (explain.analyze)
    return Error(sqlstate::kFeatureNotSupported, "EXPLAIN ANALYZE of a write is not supported")
        .At(1);
  if (const auto* write = std::get_if<const ast::Write*>(&body))
    return BindWriteStatement(**write, Explain::kPlan, context);
  if (const auto* definition = std::get_if<const ast::Definition*>(&body))
    return BindDefinition(**definition, Explain::kPlan, context);
  UNREACHABLE();
}

Result<Statement> BindExplain(const ast::Explain& explain, const BindContext& context) {
  Statement statement = TRY(BindExplained(explain, context));
  statement.tag = "EXPLAIN";
  statement.changes.clear();
  statement.table_work.reset();
  statement.tables_guarded.clear();
  statement.write.reset();
  if (explain.as_json && statement.query != nullptr) {
    Query query = *statement.query;
    query.explains_as_json = true;
    statement.query = std::make_shared<const Query>(std::move(query));
    statement.columns[0].type = TypeId::kJson;
  }
  return statement;
}

Result<Statement> BindMaintain(const ast::Maintain& maintain, const BindContext& context) {
  for (const ast::QualifiedName& table : maintain.tables) TRY(GetRelation(table, context));
  return Statement{.tag = std::string(maintain.tag)};
}

// A snapshot already gives what the weaker modes ask for.
Result<Statement> BindLock(const ast::LockTables& lock, const BindContext& context) {
  namespace privilege = catalog::privilege;
  const catalog::Privileges enough =
      privilege::kUpdate | privilege::kDelete | privilege::kTruncate |
      (lock.only_reads ? privilege::kSelect : 0) | (lock.excludes_writers ? 0 : privilege::kInsert);
  Statement statement{.tag = "LOCK TABLE"};
  for (const ast::QualifiedName& name : lock.tables) {
    const ObjectId table = TRY(GetTable(name, context))->id;
    statement.needs.push_back({table, enough});
    if (lock.excludes_writers) statement.tables_guarded.push_back(table);
  }
  return statement;
}

Result<Statement> BindDatabaseLimit(const ast::NodeCommand& written, const BindContext& context) {
  const catalog::Object* database = context.catalog.Find(catalog::kRoot, written.name);
  if (database == nullptr) {
    return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", written.name);
  }
  const auto change = std::make_shared<catalog::pb::Change>();
  catalog::pb::LimitDatabase& limit = *change->mutable_limit_database();
  limit.set_database(Raw(database->id));
  const std::string_view value = written.value.value_or("0");
  if (written.limit == kMemoryLimit.name) {
    limit.set_memory_limit(written.value ? TRY(ParseSetting(kMemoryLimit, value)) : 0);
  } else {
    limit.set_max_queries(TRY(ParseSetting(kMaxQueries, value)));
  }
  return Statement{.tag = std::string(written.tag), .changes = {change}};
}

Result<Statement> BindCommand(const ast::NodeCommand& written, const BindContext& context) {
  if (!written.limit.empty()) return BindDatabaseLimit(written, context);
  Command command{.kind = written.kind,
                  .name = std::string(written.name),
                  .isolation = written.isolation,
                  .read_only = written.read_only,
                  .chain = written.chain,
                  .database = std::string(written.database),
                  .saved_database = std::string(written.saved_database)};
  if (written.table) command.table = TRY(GetTable(*written.table, context))->id;
  if (written.value) command.value = *written.value;
  if (written.computed_name != nullptr) {
    command.name =
        TRY(Binder(context).Evaluate(*written.computed_name, TypeId::kText, written.tag)).bytes();
  }
  return Statement{.tag = std::string(written.tag),
                   .command = std::move(command),
                   .columns = ColumnsOfCommand(written.kind)};
}

Result<Statement> RefuseWithoutConnection(const ast::SessionCommand& command) {
  return Error(sqlstate::kFeatureNotSupported, "{} needs a connection of the PostgreSQL protocol",
               command.tag)
      .At(1);
}

std::optional<CommandKind> CommandKindOf(const ast::Statement& parsed) {
  const auto* command = std::get_if<ast::NodeCommand>(&parsed.body);
  return command == nullptr ? std::nullopt : std::optional(command->kind);
}

}  // namespace

bool IsInsert(const ast::Statement& parsed) {
  const auto* write = std::get_if<const ast::Write*>(&parsed.body);
  return write != nullptr && (*write)->kind == ast::Write::Kind::kInsert;
}

bool IsTransactionControl(const ast::Statement& parsed) {
  const std::optional<CommandKind> kind = CommandKindOf(parsed);
  return kind && *kind <= CommandKind::kSetTransaction;
}

bool EndsTransaction(const ast::Statement& parsed) {
  const std::optional<CommandKind> kind = CommandKindOf(parsed);
  return kind == CommandKind::kCommit || kind == CommandKind::kRollback ||
         kind == CommandKind::kRollbackTo;
}

bool NeedsSnapshot(const ast::Statement& parsed) {
  if (const auto* show = std::get_if<ast::Show>(&parsed.body)) {
    const Session initial;
    return show->kind != ast::Show::Kind::kSetting ||
           !ShowSessionSetting(show->name.name, initial).ok();
  }
  return !IsTransactionControl(parsed) && !std::holds_alternative<ast::Set>(parsed.body);
}

Result<Statement> Bind(const ast::Statement& parsed, const BindContext& context) {
  return std::visit(
      Overloaded{
          [&](const ast::Query* query) {
            return BindQueryStatement(*query, Explain::kNo, context);
          },
          [&](const ast::Write* write) {
            return BindWriteStatement(*write, Explain::kNo, context);
          },
          [&](const ast::Definition* definition) {
            return BindDefinition(*definition, Explain::kNo, context);
          },
          [&](const ast::AccessBody* access) { return BindAccess(*access, context); },
          [&](const ast::Set& set) { return BindSet(set, context); },
          [&](const ast::Show& show) { return BindShow(show, context); },
          [&](const ast::Explain& explain) { return BindExplain(explain, context); },
          [&](const ast::Maintain& maintain) { return BindMaintain(maintain, context); },
          [&](const ast::NodeCommand& command) { return BindCommand(command, context); },
          [&](const ast::LockTables& lock) { return BindLock(lock, context); },
          [&](const ast::CopyRows& copy) { return BindCopy(copy, context); },
          [&](const ast::SessionCommand& command) { return RefuseWithoutConnection(command); },
      },
      parsed.body);
}

Result<Statement> BindWithoutValues(const ast::Statement& parsed, std::vector<Type> given,
                                    const BindContext& context) {
  const BindContext inferring{context.catalog, context.session, context.system_tables, {}, &given};
  const std::vector<Type> before = given;
  Statement statement = TRY(Bind(parsed, inferring));
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i].is(TypeId::kUnknown)) continue;
    return Error(sqlstate::kIndeterminateDatatype, "could not determine data type of parameter ${}",
                 i + 1);
  }
  // The columns must be those that values of these types will give.
  if (given != before && !statement.columns.empty()) statement = TRY(Bind(parsed, inferring));
  statement.parameter_types = std::move(given);
  return statement;
}

}  // namespace colonnade::sql
