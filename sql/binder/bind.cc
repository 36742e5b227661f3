#include <utility>
#include <variant>

#include "base/overloaded.h"
#include "sql/binder/statements.h"
#include "sql/statement.h"

namespace colonnade::sql {
namespace {

using Explain = Query::Explain;

Result<Statement> BindQueryStatement(const ast::Query& query, Explain explain,
                                     const BindContext& context) {
  Statement statement{.tag = "SELECT"};
  Binder binder(context);
  TRY(binder.Finish(TRY(binder.BindRelation(query, nullptr)), explain, statement));
  return statement;
}

Result<Statement> BindExplained(const ast::Explain& explain, const BindContext& context) {
  const auto& body = explain.statement->body;
  if (const auto* query = std::get_if<const ast::Query*>(&body)) {
    return BindQueryStatement(**query, explain.analyze ? Explain::kAnalyze : Explain::kPlan,
                              context);
  }
  if (explain.analyze)
    return Error(sqlstate::kFeatureNotSupported, "EXPLAIN ANALYZE of a write is not supported")
        .At(1);
  if (const auto* insert = std::get_if<ast::Insert>(&body))
    return BindInsert(*insert, Explain::kPlan, context);
  const auto* create = std::get_if<ast::CreateTable>(&body);
  if (create != nullptr && create->as != nullptr)
    return BindCreateTable(*create, Explain::kPlan, context);
  return Error(sqlstate::kSyntaxError, "only a statement with a query can be explained").At(1);
}

Result<Statement> BindExplain(const ast::Explain& explain, const BindContext& context) {
  Statement statement = TRY(BindExplained(explain, context));
  statement.tag = "EXPLAIN";
  statement.changes.clear();
  statement.insert_into.reset();
  return statement;
}

Result<Statement> BindMaintain(const ast::Maintain& maintain, const BindContext& context) {
  for (const ast::QualifiedName& table : maintain.tables) TRY(GetRelation(table, context));
  return Statement{.tag = std::string(maintain.tag)};
}

Result<Statement> BindCommand(const ast::NodeCommand& written, const BindContext& context) {
  Command command{.kind = written.kind, .name = std::string(written.name)};
  if (written.table) command.table = TRY(GetTable(*written.table, context))->id;
  if (written.value) command.value = *written.value;
  return Statement{.tag = std::string(written.tag), .command = std::move(command)};
}

}  // namespace

bool IsInsert(const ast::Statement& parsed) {
  return std::holds_alternative<ast::Insert>(parsed.body);
}

Result<Statement> Bind(const ast::Statement& parsed, const BindContext& context) {
  return std::visit(
      Overloaded{
          [&](const ast::Query* query) {
            return BindQueryStatement(*query, Explain::kNo, context);
          },
          [&](const ast::Insert& insert) { return BindInsert(insert, Explain::kNo, context); },
          [&](const ast::CreateTable& create) {
            return BindCreateTable(create, Explain::kNo, context);
          },
          [&](const ast::CreateView& create) { return BindCreateView(create, context); },
          [&](const ast::CreateIndex& create) { return BindCreateIndex(create, context); },
          [&](const ast::CreateDatabase& create) { return BindCreateDatabase(create, context); },
          [&](const ast::CreateSchema& create) { return BindCreateSchema(create, context); },
          [&](const ast::Drop& drop) { return BindDrop(drop, context); },
          [&](const ast::Set& set) { return BindSet(set, context); },
          [&](const ast::Show& show) { return BindShow(show, context); },
          [&](const ast::Explain& explain) { return BindExplain(explain, context); },
          [&](const ast::Maintain& maintain) { return BindMaintain(maintain, context); },
          [&](const ast::NodeCommand& command) { return BindCommand(command, context); },
      },
      parsed.body);
}

}  // namespace colonnade::sql
