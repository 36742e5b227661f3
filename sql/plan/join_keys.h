#pragma once

#include <optional>

#include "sql/plan/expr.h"

namespace colonnade::sql {

// A condition that a hash table can test.
struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  bool null_safe = false;
};

// If the condition equates something made of the columns of `right` with something made of others.
std::optional<JoinKey> AsJoinKey(const Expr& condition, const SymbolSet& right);

}  // namespace colonnade::sql
