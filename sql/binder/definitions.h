#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/binder/statements.h"
#include "sql/parser/ast_ddl.h"

// A function for each kind of definition, and what they share.
namespace colonnade::sql {

Result<Statement> BindCreateTable(const ast::CreateTable& create, Query::Explain explain,
                                  const BindContext& context);
Result<Statement> BindCreateView(const ast::CreateView& create, const BindContext& context);
Result<Statement> BindCreateIndex(const ast::CreateIndex& create, const BindContext& context);
Result<Statement> BindCreateDatabase(const ast::CreateDatabase& create, const BindContext& context);
Result<Statement> BindCreateSchema(const ast::CreateSchema& create, const BindContext& context);
Result<Statement> BindDrop(const ast::Drop& drop, const BindContext& context);

// Tables, views and indexes share a schema's names.
bool IsNameTaken(ObjectId schema, std::string_view name, const catalog::Catalog& catalog);
// The error for an object that exists, or under IF NOT EXISTS a statement that only says so.
Result<Statement> AlreadyExists(Statement statement, bool is_allowed, const Error& error);
Error DuplicateRelation(std::string_view name, uint32_t position);
// `stem_suffix`, with a number after it if that is taken, and short enough for a name.
std::string ChooseName(std::string stem, std::string_view suffix,
                       const std::function<bool(std::string_view)>& is_taken);

}  // namespace colonnade::sql
