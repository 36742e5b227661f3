#include <algorithm>
#include <charconv>
#include <utility>

#include "sql/binder/select_state.h"
#include "sql/limits.h"
#include "sql/parser/same_syntax.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Expr::Kind;

// The select list's entry that a position or a name stands for, or null.
Result<NamedValue*> FindInSelectList(const ast::Expr& expr, NamedValues& list,
                                     std::string_view clause) {
  if (expr.kind <= Kind::kString) {
    int32_t place = 0;
    const auto [end, problem] = std::from_chars(expr.text.begin(), expr.text.end(), place);
    if (!expr.is(Kind::kNumber) || problem != std::errc() || end != expr.text.end()) {
      return Error(sqlstate::kSyntaxError, "non-integer constant in {}", clause);
    }
    if (place >= 1 && std::cmp_less_equal(place, list.size())) return &list[place - 1];
    return Error(sqlstate::kInvalidColumnReference, "{} position {} is not in select list", clause,
                 place);
  }
  // A subquery that is bound again has other symbols, so only its text can show it to be the same.
  if (HasSubquery(expr)) {
    const auto entry = std::ranges::find_if(list, [&](const NamedValue& column) {
      return column.written != nullptr && SameSyntax(*column.written, expr);
    });
    return entry == list.end() ? nullptr : &*entry;
  }
  NamedValue* found = nullptr;
  if (!expr.is(Kind::kColumn) || expr.relation != nullptr) return found;
  for (NamedValue& column : list) {
    if (column.name != expr.text) continue;
    if (found != nullptr && !Same(*found->value, *column.value)) {
      return Error(sqlstate::kAmbiguousColumn, "{} \"{}\" is ambiguous", clause, expr.text);
    }
    if (found == nullptr) found = &column;
  }
  return found;
}

Status CheckWindowNames(ast::List<ast::Window> windows) {
  std::set<std::string_view> names;
  for (const ast::Window& window : windows) {
    if (names.insert(window.name.text).second) continue;
    return Error(sqlstate::kWindowingError, "window \"{}\" is already defined", window.name.text)
        .At(window.name.position);
  }
  return Ok();
}

}  // namespace

Result<BoundQuery> Binder::BindSelect(const ast::Query& query, const Scope* outer) {
  const ast::Select& select = *query.select;
  TRY(CheckWindowNames(select.windows));
  Block block{.clause = {"FROM"}, .named_windows = select.windows};
  FromResult from = TRY(BindFromList(select.from, {block, outer}));
  const Scope scope{block, outer, from.ranges};
  if (select.where != nullptr)
    TRY(subqueries_.Filter(TRY(BindCondition(*select.where, scope, {"WHERE"})), from.plan));
  block.uses.clear();
  NamedValues list = TRY(BindSelectList(select.items, scope, kSelectList));
  return BindSelectOver(query, scope, {std::move(from.plan), std::move(list)});
}

// Everything after the select list, which `input` holds. VALUES and set operations come here too.
Result<BoundQuery> Binder::BindSelectOver(const ast::Query& query, const Scope& scope,
                                          BoundQuery input) {
  static constexpr ast::Select kNoClauses;
  const ast::Select& select = query.select != nullptr ? *query.select : kNoClauses;
  Block& block = scope.block;
  SelectState state{
      .query = std::move(input), .distinct = select.distinct, .with_ties = query.with_ties};
  if (select.having != nullptr)
    state.having = TRY(BindCondition(*select.having, scope, {"HAVING", true}));
  if (select.qualify != nullptr) {
    Scope with_aliases = scope;
    with_aliases.aliases = &state.query.columns;
    state.qualify = TRY(BindCondition(*select.qualify, with_aliases, {"QUALIFY", true, true}));
  }
  TRY(BindOrderAndDistinct(query, scope, state));
  state.limit = TRY(BindLimit(query.limit, scope, "LIMIT"));
  state.offset = TRY(BindLimit(query.offset, scope, "OFFSET"));
  if (!query.locking.empty()) TRY(BindLocking(query, scope));
  if (!select.group_by.empty() || select.group_by_all || state.having ||
      !block.aggregates.empty() || !block.groupings.empty()) {
    TRY(Grouping(*this, scope, state).Apply(select));
  }
  return PlanSelect(state, block);
}

// An entry of ORDER BY, DISTINCT ON or GROUP BY.
Result<ExprPtr> Binder::BindSelectKey(const ast::Expr& expr, const Scope& scope, NamedValues& list,
                                      Clause clause) {
  const auto bind = [&]() -> Result<ExprPtr> {
    const bool prefers_input = !clause.aggregates && expr.is(Kind::kColumn) &&
                               expr.relation == nullptr &&
                               TRY(scope.FindOwnColumn(expr.text)).column != nullptr;
    if (NamedValue* entry =
            prefers_input ? nullptr : TRY(FindInSelectList(expr, list, clause.name))) {
      return entry->value = TRY(build_.Comparable(entry->value));
    }
    const InClause in_clause(scope.block, clause);
    return build_.Comparable(TRY(BindExpr(expr, scope)));
  };
  Result<ExprPtr> key = bind();
  if (!key.ok()) return key.error().At(expr.position);
  return key;
}

Status Binder::BindOrderAndDistinct(const ast::Query& query, const Scope& scope,
                                    SelectState& state) {
  NamedValues& list = state.query.columns;
  if (state.distinct) {
    for (NamedValue& column : list) column.value = TRY(build_.Comparable(column.value));
  }
  for (const ast::Expr* expr :
       query.select != nullptr ? query.select->distinct_on : ast::ExprList()) {
    state.distinct_on.push_back(
        TRY(BindSelectKey(*expr, scope, list, {"DISTINCT ON", true, true, true})));
  }
  Exprs unsorted = state.distinct_on;
  for (const ast::SortItem& item : query.order_by) {
    const ExprPtr key = TRY(BindSelectKey(*item.expr, scope, list, {"ORDER BY", true, true, true}));
    const auto is_key = [&](const ExprPtr& other) { return Same(*other, *key); };
    const bool is_selected = std::ranges::any_of(list, is_key, &NamedValue::value);
    if (state.distinct && !is_selected) {
      return Error(sqlstate::kInvalidColumnReference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
          .At(item.expr->position);
    }
    if (!query.operands.empty() && !is_selected) {
      return Error(sqlstate::kFeatureNotSupported,
                   "only result columns can order a UNION, INTERSECT or EXCEPT")
          .At(item.expr->position);
    }
    if (std::ranges::any_of(state.order, is_key, &SortKey::value)) continue;
    if (!unsorted.empty() && std::erase_if(unsorted, is_key) == 0) {
      return Error(sqlstate::kInvalidColumnReference,
                   "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
          .At(item.expr->position);
    }
    state.order.push_back({key, item.descending, item.nulls_first});
    if (state.order.size() > kMaxResultColumns) {
      return Error(sqlstate::kTooManyColumns, "ORDER BY can have at most {} entries",
                   kMaxResultColumns);
    }
  }
  for (const ExprPtr& key : unsorted) state.order.push_back({key});
  return Ok();
}

Result<ExprPtr> Binder::BindLimit(const ast::Expr* expr, const Scope& scope,
                                  std::string_view clause) {
  if (expr == nullptr) return ExprPtr();
  const InClause in_clause(scope.block, {clause});
  const size_t uses = scope.block.uses.size();
  Result<ExprPtr> count = build_.Require(TRY(BindExpr(*expr, scope)), TypeId::kBigint, clause);
  if (!count.ok()) return count.error().At(expr->position);
  if (scope.block.uses.size() == uses) return count;
  return Error(sqlstate::kInvalidColumnReference, "argument of {} must not contain variables",
               clause)
      .At(expr->position);
}

}  // namespace colonnade::sql
