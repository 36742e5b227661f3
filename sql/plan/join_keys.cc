#include "sql/plan/join_keys.h"

namespace colonnade::sql {

std::optional<JoinKey> AsJoinKey(const Expr& condition, const SymbolSet& right) {
  const bool null_safe = condition.comparison == Comparison::kNotDistinct;
  if (!condition.is(Expr::Kind::kCompare) || condition.is_volatile ||
      (condition.comparison != Comparison::kEqual && !null_safe)) {
    return std::nullopt;
  }
  for (const size_t side : {0, 1}) {
    const JoinKey key{condition.arguments[side], condition.arguments[1 - side], null_safe};
    if (UsesAny(*key.right, right) && UsesOnly(*key.right, right) && !UsesAny(*key.left, right)) {
      return key;
    }
  }
  return std::nullopt;
}

}  // namespace colonnade::sql
