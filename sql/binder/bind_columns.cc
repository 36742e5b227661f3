#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/binder.h"
#include "sql/limits.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Expr::Kind;

NamedValue Use(const Scope& scope, NamedValue column, uint32_t position) {
  scope.block.uses.push_back({column.value->symbol, position});
  column.position = position;
  column.written = nullptr;
  return column;
}

void UseAll(const Scope& scope, const Range& range, uint32_t position, NamedValues& columns) {
  for (const NamedValue& column : range.columns) columns.push_back(Use(scope, column, position));
}

bool IsStar(const ast::Expr& expr) {
  return expr.is(Kind::kStar) || (expr.is(Kind::kField) && expr.text.empty());
}

// The fields of a record that the expression builds.
std::vector<ResultColumn> ShapeOf(const Expr& value) {
  if (!value.type.is(TypeId::kRecord)) return {};
  if (value.is(Expr::Kind::kCase)) return ShapeOf(*value.arguments[1]);
  if (!value.is(Expr::Kind::kCall)) return {};
  const std::string& function = value.function->function->name;
  const Exprs& arguments = value.arguments;
  std::vector<ResultColumn> fields;
  for (size_t i = 0; function == "row" && i < arguments.size(); ++i)
    fields.push_back({fmt::format("f{}", i + 1), arguments[i]->type});
  for (size_t i = 0; function == "named_row" && i < arguments.size(); i += 2) {
    if (!arguments[i]->is(Expr::Kind::kConstant)) return {};
    fields.push_back({arguments[i]->value.bytes(), arguments[i + 1]->type});
  }
  return fields;
}

// A name from the select list may stand only where its calls could have been written out.
// Its subquery is joined once, so it cannot be both before and after the grouping.
Status CheckAliasFits(const Expr& value, Subqueries& subqueries, const Block& block) {
  const Clause& clause = block.clause;
  if (!clause.aggregates && subqueries.AnyIn(value)) {
    return Error(sqlstate::kFeatureNotSupported, "the name of a subquery is not allowed in {}",
                 clause.name);
  }
  const SymbolSet inputs = subqueries.InputsOf(value);
  if (!clause.aggregates && block.AnyIsAggregate(inputs))
    return Error(sqlstate::kGroupingError, "aggregate functions are not allowed in {}",
                 clause.name);
  if (!clause.windows && block.AnyIsWindowCall(inputs))
    return Error(sqlstate::kWindowingError, "window functions are not allowed in {}", clause.name);
  if (clause.sets || !block.AnyIsSet(inputs)) return Ok();
  return Error(sqlstate::kFeatureNotSupported, "set-returning functions are not allowed in {}",
               clause.name);
}

}  // namespace

Result<NamedValue> Binder::BindColumn(const ast::Expr& expr, const Scope& scope) {
  if (expr.relation != nullptr) {
    TRY(SchemasToSearch(*expr.relation, context_));
    const Scope::Found found = TRY(scope.GetColumn(*expr.relation, expr.text));
    return Use(*found.scope, *found.column, expr.position);
  }
  if (scope.aliases != nullptr && TRY(scope.FindOwnColumn(expr.text)).column == nullptr) {
    const auto alias = std::ranges::find(*scope.aliases, expr.text, &NamedValue::name);
    if (alias != scope.aliases->end()) {
      TRY(CheckAliasFits(*alias->value, subqueries_, scope.block));
      return *alias;
    }
  }
  if (const Scope::Found found = TRY(scope.FindColumn(expr.text)); found.column != nullptr) {
    return Use(*found.scope, *found.column, expr.position);
  }
  const Scope::Found found = TRY(scope.FindRange({.name = expr.text}));
  if (found.range == nullptr) return scope.NoSuchColumn(expr.text);
  return NamedValue{std::string(expr.text), TRY(BindWholeRow(found, expr.position))};
}

Result<NamedValues> Binder::BindStar(const ast::Expr& expr, const Scope& scope) {
  if (expr.is(Kind::kField)) return BindFieldsOf(*expr.args[0], scope);
  NamedValues columns;
  if (expr.relation != nullptr) {
    const Result<Scope::Found> found = scope.GetRange(*expr.relation);
    if (!found.ok()) return found.error().At(expr.position);
    UseAll(*found->scope, *found->range, expr.position, columns);
    return columns;
  }
  if (scope.ranges.empty()) {
    return Error(sqlstate::kSyntaxError, "SELECT * with no tables specified is not valid")
        .At(expr.position);
  }
  for (const Range& range : scope.ranges) {
    if (!range.needs_qualifier) UseAll(scope, range, expr.position, columns);
  }
  return columns;
}

Result<ExprPtr> Binder::BindWholeRow(const Scope::Found& found, uint32_t position) {
  NamedValues columns;
  UseAll(*found.scope, *found.range, position, columns);
  if (found.range->is_scalar) return columns[0].value;
  Exprs arguments;
  for (const NamedValue& column : columns) {
    arguments.insert(arguments.end(), {MakeConstant(Value::Text(column.name)), column.value});
  }
  const ExprPtr row = TRY(build_.Call("named_row", std::move(arguments)));
  if (found.range->presence == nullptr) return row;
  return MakeCase(row->type, {found.range->presence, row, MakeConstant(Value::Null(row->type))});
}

// The fields of a record are known only where it is written out, names a FROM item, is a row of a
// set-returning function, or is a subquery's column that is one of these.
Result<NamedValues> Binder::BindFieldsOf(const ast::Expr& record, const Scope& scope) {
  if (record.is(Kind::kStar)) return BindStar(record, scope);
  NamedValues fields;
  if (record.is(Kind::kRow)) {
    for (const ExprPtr& value : TRY(BindRowFields(record, scope))) {
      fields.push_back({fmt::format("f{}", fields.size() + 1), value});
    }
    return fields;
  }
  if (record.is(Kind::kColumn) && record.relation == nullptr &&
      TRY(scope.FindColumn(record.text)).column == nullptr) {
    const ast::QualifiedName range{.name = record.text};
    return BindStar({.kind = Kind::kStar, .position = record.position, .relation = &range}, scope);
  }
  const ExprPtr value = TRY(BindExpr(record, scope));
  for (const op::Expand::Call& set : scope.block.sets) {
    if (!record.is(Kind::kCall) || record.text != set.call->function->function->name ||
        value->arguments.size() < 2 || !Same(*value->arguments[1], *MakeColumn(set.symbols[0]))) {
      continue;
    }
    for (const Symbol column : set.symbols)
      fields.push_back({symbols_.name(column), MakeColumn(column)});
    return fields;
  }
  for (const ResultColumn& field :
       record.is(Kind::kColumn) ? TRY(BindColumn(record, scope)).fields : ShapeOf(*value)) {
    const Exprs arguments = {value, MakeConstant(Value::Text(field.name)),
                             MakeConstant(Value::Null(field.type))};
    fields.push_back({field.name, TRY(build_.Call("record_field", arguments))});
  }
  if (!fields.empty()) return fields;
  const Type type = value->type;
  if (type.is(TypeId::kRecord)) {
    return Error(sqlstate::kFeatureNotSupported,
                 "selecting a field of a computed record is not supported")
        .At(record.position);
  }
  return Error(sqlstate::kWrongObjectType, "type {} is not composite", TypeName(type))
      .At(record.position);
}

// A column, a row, or a field of one.
Result<ExprPtr> Binder::BindField(const ast::Expr& expr, const Scope& scope) {
  if (expr.is(Kind::kColumn)) return TRY(BindColumn(expr, scope)).value;
  if (expr.is(Kind::kStar)) return BindWholeRow(TRY(scope.GetRange(*expr.relation)), expr.position);
  if (expr.is(Kind::kRow)) return build_.Call("row", TRY(BindRowFields(expr, scope)));
  if (expr.text.empty()) {
    return Error(sqlstate::kFeatureNotSupported, "row expansion via \"*\" is not supported here");
  }
  const NamedValues fields = TRY(BindFieldsOf(*expr.args[0], scope));
  const auto field = std::ranges::find(fields, expr.text, &NamedValue::name);
  if (field != fields.end()) return field->value;
  return Error(sqlstate::kUndefinedColumn, "the record has no column \"{}\"", expr.text);
}

Result<Exprs> Binder::BindRowFields(const ast::Expr& row, const Scope& scope) {
  Exprs fields;
  for (const ast::Expr* field : row.args) {
    if (IsStar(*field)) {
      for (const NamedValue& column : TRY(BindStar(*field, scope))) fields.push_back(column.value);
    } else {
      fields.push_back(TRY(BindExpr(*field, scope)));
    }
    if (fields.size() > kMaxResultColumns) {
      return Error(sqlstate::kTooManyColumns, "a row can have at most {} fields",
                   kMaxResultColumns);
    }
  }
  return fields;
}

Result<NamedValues> Binder::BindSelectList(ast::List<ast::SelectItem> items, const Scope& scope,
                                           Clause clause) {
  const InClause in_clause(scope.block, clause);
  NamedValues columns;
  for (const auto& [expr, alias] : items) {
    if (IsStar(*expr)) {
      std::ranges::move(TRY(BindStar(*expr, scope)), std::back_inserter(columns));
    } else {
      const ExprPtr value = TRY(BindExpr(*expr, scope));
      NamedValue source = expr->is(Kind::kColumn) ? TRY(BindColumn(*expr, scope))
                                                  : NamedValue{.declared = expr->type != nullptr};
      columns.push_back({alias.empty() ? ColumnNameOf(*expr) : std::string(alias), value,
                         source.declared, expr->position, expr,
                         source.fields.empty() ? ShapeOf(*value) : std::move(source.fields)});
    }
    if (columns.size() > kMaxResultColumns) {
      return Error(sqlstate::kTooManyColumns, "a select list can have at most {} entries",
                   kMaxResultColumns)
          .At(expr->position);
    }
  }
  return columns;
}

// The innermost name wins. Failing any, the outermost cast or CASE gives one.
std::string Binder::ColumnNameOf(const ast::Expr& outermost) const {
  std::string fallback;
  for (const ast::Expr* expr = &outermost; expr != nullptr;) {
    switch (expr->kind) {
      case Kind::kColumn:
      case Kind::kField:
      case Kind::kCall:
      case Kind::kCoalesce:
      case Kind::kNullIf:
      case Kind::kGreatest:
      case Kind::kLeast:
      case Kind::kGrouping:
        return std::string(expr->text);
      case Kind::kStar:
        return std::string(expr->relation->name);
      case Kind::kSubquery:
        return subquery_names_.at(expr);
      case Kind::kExists:
        return "exists";
      case Kind::kArray:
      case Kind::kArraySubquery:
        return "array";
      case Kind::kRow:
        return "row";
      case Kind::kCase:
        if (fallback.empty()) fallback = "case";
        expr = expr->args.back();
        break;
      case Kind::kCast:
      case Kind::kTryCast:
        if (fallback.empty()) fallback = expr->type->name;
        std::erase(fallback, '"');  // Of the type "char".
        [[fallthrough]];
      case Kind::kCollate:
      case Kind::kSubscript:
      case Kind::kSlice:
        expr = expr->args[0];
        break;
      default:
        expr = nullptr;
    }
  }
  return fallback.empty() ? "?column?" : fallback;
}

}  // namespace colonnade::sql
