#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.h"

// What keeps a statement within the stack and memory. docs/limits.md lists them for users.
namespace colonnade::sql {

inline constexpr size_t kMaxSqlBytes = size_t{256} << 20;
inline constexpr size_t kMaxTokens = 10'000'000;
inline constexpr size_t kMaxNameBytes = 63;  // A longer name is cut short, as in PostgreSQL.
inline constexpr size_t kMaxFunctionArguments = 100;
inline constexpr size_t kMaxParameters = 65'535;
inline constexpr size_t kMaxResultColumns = 1664;
inline constexpr size_t kMaxGroupingSets = 4096;
inline constexpr size_t kMaxCallsOfOneKind = 10'000;  // Aggregates, say, in one SELECT.

// The height of a statement's tree, with its views and WITH queries written out. An operator or a
// call is one level, and so is a whole list or a whole chain of AND, OR or UNION.
inline constexpr int kMaxDepth = 1000;
inline constexpr int kDepthOfJoin = 3;
inline constexpr int kDepthOfQuery = 8;
// Spelled-out casts and rewritten forms make a bound expression deeper than it was written.
inline constexpr uint32_t kMaxBoundDepth = kMaxDepth + kMaxDepth / 4;

// Queries and FROM items in a statement, with its views written out.
inline constexpr size_t kMaxRelations = 250'000;

// Parts of expressions. A shared one takes no memory, but each pass goes through it at every use.
inline constexpr uint32_t kMaxBoundParts = 2'000'000;
inline constexpr size_t kMaxPartsOfStatement = 10'000'000;
// Columns of a plan. Each nested correlated subquery can multiply them.
inline constexpr size_t kMaxSymbols = 2'000'000;

inline Error TooDeep() {
  return Error(sqlstate::kStatementTooComplex, "the statement is nested more than {} levels deep",
               kMaxDepth)
      .WithHint(fmt::format("an operator or call counts as 1 level, a join as {} and a query as {}",
                            kDepthOfJoin, kDepthOfQuery));
}

}  // namespace colonnade::sql
