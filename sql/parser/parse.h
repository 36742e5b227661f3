#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"
#include "sql/parser/ast.h"

// Pieces of SQL that the catalog or a request holds. Parse, for statements, is in sql/statement.h.
namespace colonnade::sql {

Result<std::shared_ptr<const ast::Expr>> ParseExpression(std::string_view text);
Result<std::shared_ptr<const ast::Query>> ParseQuery(std::string_view text);
Result<std::shared_ptr<const ast::QualifiedName>> ParseQualifiedName(std::string_view text);

Error TooDeep();

}  // namespace colonnade::sql
