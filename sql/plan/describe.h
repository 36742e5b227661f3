#pragma once

#include <string>

#include "sql/plan/plan.h"

// Plans in words, for EXPLAIN.
namespace colonnade::sql {

std::string Describe(const Expr& expr, const SymbolTable& symbols);
std::string Describe(const Operation& operation, const SymbolTable& symbols);

}  // namespace colonnade::sql
