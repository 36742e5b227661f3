#pragma once

#include <string>

#include "base/result.h"
#include "catalog/table.h"
#include "sql/binder/binder.h"
#include "sql/parser/ast_statement.h"
#include "sql/statement.h"

// A function for each kind of statement, and what they share.
namespace colonnade::sql {

Result<Statement> BindInsert(const ast::Insert& insert, Query::Explain explain,
                             const BindContext& context);
Result<Statement> BindCreateTable(const ast::CreateTable& create, Query::Explain explain,
                                  const BindContext& context);
Result<Statement> BindCreateView(const ast::CreateView& create, const BindContext& context);
Result<Statement> BindCreateIndex(const ast::CreateIndex& create, const BindContext& context);
Result<Statement> BindCreateDatabase(const ast::CreateDatabase& create, const BindContext& context);
Result<Statement> BindCreateSchema(const ast::CreateSchema& create, const BindContext& context);
Result<Statement> BindDrop(const ast::Drop& drop, const BindContext& context);
Result<Statement> BindSet(const ast::Set& set, const BindContext& context);
Result<Statement> BindShow(const ast::Show& show, const BindContext& context);

catalog::pb::Change& AddChange(Statement& statement);
// Tables, views and indexes share a schema's names.
bool IsNameTaken(ObjectId schema, std::string_view name, const catalog::Catalog& catalog);
// The error for an object that exists, or under IF NOT EXISTS a statement that only says so.
Result<Statement> AlreadyExists(Statement statement, bool is_allowed, const Error& error);
Error DuplicateRelation(std::string_view name, uint32_t position);
Error DuplicateColumn(ast::Name name);
// `stem_suffix`, with a number after it if that is taken, and short enough for a name.
std::string ChooseName(std::string stem, std::string_view suffix,
                       const std::function<bool(std::string_view)>& is_taken);

// Converts a value for storing in the column.
Result<ExprPtr> Assign(const ExprPtr& value, const catalog::Column& column, ExprBuilder& build);
Result<ExprPtr> BindDefaultExpr(const ast::Expr& expr, const catalog::Column& column,
                                const BindContext& context);
Result<ExprPtr> BindCheckExpr(const ast::Expr& expr, const catalog::Table& table,
                              const Symbols& columns, const BindContext& context);

}  // namespace colonnade::sql
