#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/types/value.h"
#include "sql/function/function.h"
#include "sql/plan/symbol.h"

namespace colonnade::sql {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kNotDistinct,
  kDistinct,
};

// A bound expression: immutable, typed, with every cast spelled out. Subqueries, aggregates and
// window calls are operations of the plan, and appear here as their columns. An expression may be
// used many times, as BETWEEN and NULLIF do; it is computed once.
struct Expr {
  enum class Kind : uint8_t {
    kColumn,
    kConstant,
    kCall,     // Any function, operator or cast from the registry.
    kCompare,  // Both sides have one physical type and, if decimal, one scale.
    kAnd,      // Of two or more.
    kOr,
    kNot,
    kIsNull,
    kIn,        // The first argument among the others, which are typed as for kCompare.
    kCase,      // WHEN, THEN, WHEN, THEN, ..., ELSE. The results have the type of the whole.
    kCoalesce,  // Likewise.
  };

  bool is(Kind other) const { return kind == other; }

  Kind kind = Kind::kConstant;
  Comparison comparison = Comparison::kEqual;
  bool is_volatile = false;  // It or a part differs from call to call, as random() does.
  Type type;
  Symbol symbol;
  Value value;
  std::shared_ptr<const BoundFunction> function;
  std::vector<ExprPtr> arguments;
  uint64_t hash = 0;  // Equal for expressions that are the Same.
  // Passes recurse and visit a shared part at each use, so the binder puts limits on these.
  uint32_t depth = 1;
  uint32_t parts = 1;
};

ExprPtr MakeColumn(Symbol symbol);
ExprPtr MakeConstant(Value value);
ExprPtr MakeCall(BoundFunction function, std::vector<ExprPtr> arguments);
ExprPtr MakeCompare(Comparison comparison, ExprPtr left, ExprPtr right);
// These two flatten nested ones, skip null pointers, and take any number of terms.
ExprPtr MakeAnd(std::vector<ExprPtr> terms);
ExprPtr MakeOr(std::vector<ExprPtr> terms);
ExprPtr MakeNot(ExprPtr operand);
ExprPtr MakeIsNull(ExprPtr operand);
ExprPtr MakeIsTrue(ExprPtr operand);
ExprPtr MakeIn(ExprPtr operand, std::vector<ExprPtr> list);
ExprPtr MakeCase(Type type, std::vector<ExprPtr> arguments);
ExprPtr MakeCoalesce(Type type, std::vector<ExprPtr> arguments);
ExprPtr WithArguments(const Expr& expr, std::vector<ExprPtr> arguments);

// Whether the two are built alike.
bool Same(const Expr& a, const Expr& b);

// The terms of an AND, or else the condition itself. None for a null pointer or TRUE.
std::vector<ExprPtr> ConjunctsOf(const ExprPtr& condition);
inline bool IsConstant(const ExprPtr& expr) { return expr->is(Expr::Kind::kConstant); }
// NOT, moved inside a comparison so that it can filter a scan or join by hashing.
ExprPtr Negation(const ExprPtr& condition);
// The comparison that holds with the sides swapped.
Comparison Mirror(Comparison comparison);

void CollectSymbols(const Expr& expr, SymbolSet& symbols);
SymbolSet SymbolsOf(const Expr& expr);
bool UsesOnly(const Expr& expr, const SymbolSet& symbols);
bool UsesAny(const Expr& expr, const SymbolSet& symbols);

// From the top down, puts what `replace` gives in the place of each part. Where it gives a null
// pointer, the part's arguments are tried.
ExprPtr Replace(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);
using Substitution = std::map<Symbol, ExprPtr>;
ExprPtr Substitute(const ExprPtr& expr, const Substitution& substitution);

}  // namespace colonnade::sql
