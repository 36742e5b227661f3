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

// For a name in an option or a route. One that SQL would need quotes for, such as `order` or
// `my-data`, may come without them. The result has no position, and may point into the text.
Result<std::shared_ptr<const ast::QualifiedName>> ParseLooseName(std::string_view text);

}  // namespace colonnade::sql
