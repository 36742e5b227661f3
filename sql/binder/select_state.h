#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sql/binder/binder.h"

namespace colonnade::sql {

// The clauses of a SELECT that follow WHERE, bound but not yet part of the plan.
struct Binder::SelectState {
  BoundQuery query;
  ExprPtr having;
  ExprPtr qualify;
  bool distinct = false;
  Exprs distinct_on;
  std::vector<SortKey> order;
  ExprPtr limit;
  ExprPtr offset;
  bool with_ties = false;
};

// GROUP BY: binds its keys, adds the aggregation to the plan, and rewrites the later clauses to use
// its output.
class Binder::Grouping {
 public:
  Grouping(Binder& binder, const Scope& scope, SelectState& state)
      : binder_(binder), scope_(scope), state_(state) {}

  Status Apply(const ast::Select& select);

 private:
  using Set = std::vector<size_t>;  // Positions among the keys.
  using Sets = std::vector<Set>;

  Result<Sets> BindElement(const ast::Expr& element);
  Result<Set> BindSet(const ast::Expr& expr);
  Result<size_t> AddKey(const ExprPtr& key);
  Status AddDependentKeys(Sets& sets);
  std::optional<size_t> FindKey(const ExprPtr& expr) const;
  bool IsComputedLater(const Expr& expr) const;
  Result<op::Project> PlanGroupingCalls() const;
  Status RewriteLaterClauses();
  ExprPtr Rewrite(const ExprPtr& expr);
  void Rewrite(Plan& subquery);

  Binder& binder_;
  const Scope& scope_;
  SelectState& state_;
  op::Aggregate aggregate_;
  SymbolSet inputs_;
  SymbolSet rewritten_subqueries_;
  std::optional<Symbol> ungrouped_;
};

}  // namespace colonnade::sql
