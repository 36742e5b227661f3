#include <algorithm>
#include <utility>

#include "sql/binder/binder.h"

namespace colonnade::sql {
namespace {

using FromKind = ast::FromItem::Kind;

// unnest(a, b) in FROM is short for ROWS FROM (unnest(a), unnest(b)).
std::vector<ast::Expr> SeparateCalls(ast::ExprList functions) {
  std::vector<ast::Expr> calls;
  for (const ast::Expr* function : functions) {
    const bool is_unnest = function->is(ast::Expr::Kind::kCall) && function->text == "unnest";
    if (!is_unnest || function->args.size() < 2) {
      calls.push_back(*function);
      continue;
    }
    for (size_t i = 0; i < function->args.size(); ++i)
      calls.emplace_back(*function).args = function->args.subspan(i, 1);
  }
  return calls;
}

}  // namespace

Status ApplyAliases(NamedValues& columns, ast::List<ast::Name> names, std::string_view owner) {
  if (names.size() > columns.size()) {
    return Error(sqlstate::kInvalidColumnReference,
                 "\"{}\" has {} columns available but {} columns specified", owner, columns.size(),
                 names.size())
        .At(names[columns.size()].position);
  }
  for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i].text;
  return Ok();
}

Status CheckRangeNames(std::span<const Range> ranges, size_t first_new) {
  for (const Range& range : ranges.subspan(first_new)) {
    for (const Range& other : ranges.first(first_new)) {
      const bool in_two_schemas =
          !range.schema.empty() && !other.schema.empty() && range.schema != other.schema;
      if (!range.name.empty() && range.name == other.name && !in_two_schemas) {
        return Error(sqlstate::kDuplicateAlias, "table name \"{}\" specified more than once",
                     range.name);
      }
    }
  }
  return Ok();
}

Result<Binder::FromResult> Binder::BindFromList(ast::List<const ast::FromItem*> items,
                                                const Scope& outer) {
  FromResult all{SingleRow()};
  for (const ast::FromItem* item : items) {
    const size_t uses = outer.block.uses.size();
    FromResult next = TRY(BindFromItem(*item, outer, {outer.block, &outer, all.ranges}));
    const size_t first_new = all.ranges.size();
    std::ranges::move(next.ranges, std::back_inserter(all.ranges));
    if (Status unique = CheckRangeNames(all.ranges, first_new); !unique.ok())
      return unique.error().At(item->position);
    const op::Join join{.dependent = outer.block.uses.size() > uses};
    all.plan = first_new == 0 ? std::move(next.plan)
                              : TRY(PlanJoin(join, std::move(all.plan), std::move(next.plan)));
  }
  return all;
}

Result<Binder::FromResult> Binder::BindFromItem(const ast::FromItem& item, const Scope& outer,
                                                const Scope& lateral) {
  TRY(CountRelation());
  if (item.kind == FromKind::kJoin && item.alias.empty()) return BindJoin(item, outer, lateral);
  Range range;
  const size_t first_scan = scans_.size();
  Result<BoundQuery> bound = BoundQuery();
  if (item.kind == FromKind::kTable) {
    bound = BindTable(item, outer, range);
  } else if (item.kind == FromKind::kSubquery) {
    bound = BindRelation(*item.query, item.lateral ? &lateral : &outer);
  } else if (item.kind == FromKind::kFunctions) {
    bound = BindFunctions(item, lateral, range);
  } else {
    FromResult join = TRY(BindJoin(item, outer, lateral));
    bound = BoundQuery{std::move(join.plan), VisibleColumns(join.ranges)};
  }
  if (!bound.ok()) return bound.error().At(item.position);
  range.columns = std::move(bound->columns);
  range.scans.assign(scans_.begin() + first_scan, scans_.end());
  if (!item.alias.empty()) {
    range.name = item.alias.text;
    range.schema = {};
  }
  TRY(ApplyAliases(range.columns, item.column_aliases, range.name));
  FromResult result{std::move(bound->plan)};
  result.ranges.push_back(std::move(range));
  return result;
}

Result<BoundQuery> Binder::BindFunctions(const ast::FromItem& item, const Scope& lateral,
                                         Range& range) {
  Block block{.clause = {.name = "functions in FROM", .sets = true}};
  const Scope scope{block, &lateral};
  const std::vector<ast::Expr> calls = SeparateCalls(item.functions);
  BoundQuery bound{SingleRow()};
  op::Expand expand;
  for (const ast::Expr& call : calls) {
    const ExprPtr value = TRY(build_.TextIfUnknown(TRY(BindExpr(call, scope))));
    const bool named_by_alias = calls.size() == 1 && !item.alias.empty();
    const std::string name = named_by_alias ? std::string(item.alias.text) : ColumnNameOf(call);
    if (block.sets.empty() && calls.size() == 1) {
      bound.columns.push_back({name, value});
      continue;
    }
    if (block.sets.size() != 1 || block.sets[0].call->function->function->name != call.text) {
      return Error(
          sqlstate::kFeatureNotSupported,
          "set-returning functions must appear at top level of FROM, and only they in ROWS FROM");
    }
    const op::Expand::Call& set = expand.calls.emplace_back(std::move(block.sets[0]));
    block.sets.clear();
    const bool has_names = !set.call->function->function->columns.empty();
    for (const Symbol symbol : set.symbols)
      bound.columns.push_back({has_names ? symbols_.name(symbol) : name, MakeColumn(symbol)});
  }
  range.name = calls[0].text;
  range.is_scalar = bound.columns.size() == 1 && !item.with_ordinality;
  if (item.with_ordinality) {
    if (!expand.calls.empty()) expand.ordinality = symbols_.Add(TypeId::kBigint, "ordinality");
    bound.columns.push_back({"ordinality", expand.ordinality ? MakeColumn(*expand.ordinality)
                                                             : MakeConstant(Value::Bigint(1))});
  }
  if (!expand.calls.empty()) TRY(subqueries_.Stack(std::move(expand), bound.plan));
  for (const NamedValue& column : bound.columns) TRY(subqueries_.Attach(column.value, bound.plan));
  Materialize(bound, symbols_);
  return bound;
}

}  // namespace colonnade::sql
