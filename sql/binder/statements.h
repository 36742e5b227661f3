#pragma once

#include "base/result.h"
#include "catalog/table.h"
#include "sql/binder/binder.h"
#include "sql/parser/ast_statement.h"
#include "sql/statement.h"

// A function for each kind of statement, and what they share.
namespace colonnade::sql {

Result<Statement> BindQueryStatement(ast::Query query, Query::Explain explain,
                                     const BindContext& context);
Result<Statement> BindWriteStatement(ast::Write write, Query::Explain explain,
                                     const BindContext& context);
// Completes a statement whose steps are bound.
Status BindWrite(const ast::Write& written, Query::Explain explain, const BindContext& context,
                 Statement& statement);
Result<Statement> BindCopy(const ast::CopyRows& written, const BindContext& context);
Result<Statement> BindDefinition(const ast::Definition& definition, Query::Explain explain,
                                 const BindContext& context);
Result<Statement> BindAccess(const ast::AccessBody& access, const BindContext& context);
Result<Statement> BindSet(const ast::Set& set, const BindContext& context);
Result<Statement> BindShow(const ast::Show& show, const BindContext& context);

catalog::pb::Change& AddChange(Statement& statement);
Error DuplicateColumn(ast::Name name);

// Converts a value for storing in the column.
Result<ExprPtr> Assign(const ExprPtr& value, const catalog::Column& column, ExprBuilder& build);
Result<ExprPtr> BindDefaultExpr(const ast::Expr& expr, const catalog::Column& column,
                                const BindContext& context, LiteralReadings* readings = nullptr);
Result<ExprPtr> BindCheckExpr(const ast::Expr& expr, const catalog::Table& table,
                              const Symbols& columns, const BindContext& context,
                              LiteralReadings* readings = nullptr);

}  // namespace colonnade::sql
