#include "sql/optimizer/unnest/unnest.h"

#include <utility>

#include "sql/optimizer/unnest/domain.h"
#include "sql/optimizer/unnest/pull_up.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

// Each nested use of a domain can multiply the plan.
constexpr size_t kMaxSymbols = 2'000'000;

// From the bottom up: to an inner join, the columns of queries further out are just constants.
Status UnnestAll(Plan& plan, SymbolTable& symbols, uint32_t& next_cte) {
  for (Plan& input : plan.inputs) TRY(UnnestAll(input, symbols, next_cte));
  auto* join = plan.as<op::Join>();
  if (join == nullptr || !std::exchange(join->dependent, false)) return Ok();
  SymbolSet outer = FreeSymbolsOf(plan.inputs[1]);
  if (outer.empty()) return Ok();
  const SymbolSet left = OutputSetOf(plan.inputs[0]);
  std::erase_if(outer, [&](Symbol symbol) { return !left.contains(symbol); });
  if (outer.empty() || PullUpCorrelation(plan, outer, symbols)) return Ok();
  if (symbols.size() > kMaxSymbols)
    return Error(sqlstate::kStatementTooComplex, "the query has too many correlated subqueries");
  return JoinThroughDomain(plan, outer, next_cte++, symbols);
}

}  // namespace

Status Unnest(Plan& plan, SymbolTable& symbols, uint32_t next_cte) {
  return UnnestAll(plan, symbols, next_cte);
}

}  // namespace colonnade::sql
