#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/result.h"
#include "sql/plan/plan.h"

namespace colonnade::sql {

// The subqueries inside expressions. A symbol stands for each one's result. It waits here until an
// operation needs that symbol, and is then joined to the operation's input.
class Subqueries {
 public:
  struct Waiting {
    op::Join join;  // A single or mark join.
    Plan plan;
    bool is_sealed = false;
  };

  void Add(Waiting subquery, const Symbols& results);
  // Null unless a subquery with this result is waiting.
  Waiting* Find(Symbol result);
  bool AnyIn(const Expr& expr);

  // Those added since a count are needed only for the rows where the condition is true, as in
  // a branch of CASE. For the other rows they must not fail.
  size_t count() const { return subqueries_.size(); }
  void Guard(size_t first, const ExprPtr& condition);
  // Those inside an aggregate or window call run before any condition around the call is known.
  void Seal(size_t first);

  // Joins to the plan whatever the expression, which may be null, or the operation waits for.
  Status Attach(const ExprPtr& expr, Plan& plan);
  Status Stack(Operation operation, Plan& plan);
  // Like stacking a filter, but EXISTS and IN become semi and anti joins where they can.
  Status Filter(const ExprPtr& condition, Plan& plan);

  // The columns that the expression needs, through its waiting subqueries too.
  SymbolSet InputsOf(const Expr& expr);

 private:
  Status Join(Symbol result, Plan& plan);

  std::vector<std::optional<Waiting>> subqueries_;
  std::map<Symbol, size_t> by_result_;
};

}  // namespace colonnade::sql
