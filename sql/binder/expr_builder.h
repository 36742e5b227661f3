#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "sql/function/resolve.h"
#include "sql/plan/expr.h"
#include "sql/session.h"

namespace colonnade::sql {

using Exprs = std::vector<ExprPtr>;
using LiteralReadings = std::multimap<uint32_t, Value>;  // By position.

// Makes typed expressions from others: picks overloads, spells out casts and folds constants.
class ExprBuilder {
 public:
  explicit ExprBuilder(const Session& session) : session_(session) {}

  // From now on, notes what each string is read as.
  void NoteReadingsIn(LiteralReadings* readings) { readings_ = readings; }

  // A constant. If its type is unknown, an error in reading it later points to `position`.
  ExprPtr Literal(Value value, uint32_t position);
  // Stands for a parameter without a value. If its type is unknown, the first cast decides it.
  ExprPtr Placeholder(std::vector<Type>& types, size_t index);

  Result<ExprPtr> Cast(const ExprPtr& operand, Type type,
                       CastContext context = CastContext::kExplicit);
  // For a clause that needs this type, such as WHERE or LIMIT.
  Result<ExprPtr> Require(const ExprPtr& operand, Type type, std::string_view clause);
  Result<ExprPtr> TextIfUnknown(const ExprPtr& operand);
  // For sorting or grouping.
  Result<ExprPtr> Comparable(const ExprPtr& operand);
  // Casts the branches of a `construct`, such as "CASE", to their common type.
  Result<Type> Unify(std::span<ExprPtr> branches, std::string_view construct);

  // Casts the arguments to what the overload takes.
  Result<BoundFunction> Resolve(std::string_view function, Exprs& arguments);
  Result<ExprPtr> Call(std::string_view function, Exprs arguments);
  ExprPtr Apply(BoundFunction function, Exprs arguments);
  Result<ExprPtr> Operator(std::string_view symbol, Exprs operands);

  // Each side is one value, or the fields of a row.
  Result<ExprPtr> CompareRows(std::string_view symbol, const Exprs& left, const Exprs& right);
  Result<ExprPtr> NotDistinct(const Exprs& left, const Exprs& right);
  Result<ExprPtr> In(const ExprPtr& operand, Exprs list);

 private:
  Status CastArguments(const BoundFunction& function, Exprs& arguments);

  const Session& session_;
  std::unordered_map<const Expr*, uint32_t> literal_positions_;
  std::unordered_map<ExprPtr, size_t> placeholders_;  // With their places in parameter_types_.
  std::vector<Type>* parameter_types_ = nullptr;
  LiteralReadings* readings_ = nullptr;
};

bool SameOrBothNull(const ExprPtr& a, const ExprPtr& b);
bool AllSame(const Exprs& a, const Exprs& b);

}  // namespace colonnade::sql
