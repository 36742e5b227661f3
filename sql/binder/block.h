#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/parser/ast.h"
#include "sql/plan/plan.h"

namespace colonnade::sql {

// A place where expressions stand, and what they may hold there.
struct Clause {
  std::string_view name;
  bool aggregates = false;
  bool windows = false;
  bool sets = false;
  bool subqueries = true;
};

inline constexpr Clause kSelectList{"SELECT", true, true, true};
inline constexpr Clause kAggregateArguments{"the arguments of an aggregate"};

inline bool YieldsAny(const op::Expand::Call& set, const SymbolSet& symbols) {
  return std::ranges::any_of(set.symbols, [&](Symbol symbol) { return symbols.contains(symbol); });
}

// One SELECT while it is bound. Its expressions are first written over the columns of FROM, with a
// symbol standing for each call below; the operations that compute those come afterwards.
struct Block {
  struct ColumnUse {
    Symbol symbol;
    uint32_t position = 0;
  };
  struct GroupingCall {
    Symbol symbol;
    std::vector<ExprPtr> arguments;
    uint32_t position = 0;
  };

  // Whether one of the symbols stands for such a call of this block. GROUPING is an aggregate here.
  bool AnyIsAggregate(const SymbolSet& symbols) const {
    const auto is_among = [&](const auto& call) { return symbols.contains(call.symbol); };
    return std::ranges::any_of(aggregates, is_among) || std::ranges::any_of(groupings, is_among);
  }
  bool AnyIsWindowCall(const SymbolSet& symbols) const {
    const auto is_among = [&](const op::WindowCall& call) { return symbols.contains(call.symbol); };
    return std::ranges::any_of(windows, [&](const Operation& window) {
      return std::ranges::any_of(std::get<op::Window>(window).calls, is_among);
    });
  }
  bool AnyIsSet(const SymbolSet& symbols) const {
    return std::ranges::any_of(
        sets, [&](const op::Expand::Call& set) { return YieldsAny(set, symbols); });
  }

  Clause clause;
  std::vector<ColumnUse> uses;  // Of this block's columns, by subqueries too, outside aggregates.
  std::vector<op::AggregateCall> aggregates;
  std::multimap<uint64_t, size_t> aggregate_places;  // By the hash of their first argument.
  std::vector<GroupingCall> groupings;
  ast::List<ast::Window> named_windows;
  std::vector<Operation> windows;
  std::vector<op::Expand::Call> sets;  // Each comes after those in its arguments.
};

// Puts a block in a clause for as long as this lives.
class InClause {
 public:
  InClause(Block& block, Clause clause)
      : block_(block), before_(std::exchange(block.clause, clause)) {}
  InClause(const InClause&) = delete;
  ~InClause() { block_.clause = before_; }

 private:
  Block& block_;
  Clause before_;
};

}  // namespace colonnade::sql
