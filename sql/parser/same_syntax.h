#pragma once

#include "sql/parser/ast.h"

namespace colonnade::sql {

bool HasSubquery(const ast::Expr& expr);

// Whether the two are written alike, but for spaces, comments and the case of keywords. Calls with
// an order, a filter or a window never are.
bool SameSyntax(const ast::Expr& a, const ast::Expr& b);

}  // namespace colonnade::sql
