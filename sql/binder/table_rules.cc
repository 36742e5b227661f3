#include "sql/binder/table_rules.h"

#include "base/types/type_name.h"
#include "sql/binder/statements.h"
#include "sql/parser/parse.h"

namespace colonnade::sql {

Result<ExprPtr> Assign(const ExprPtr& value, const catalog::Column& column, ExprBuilder& build) {
  if (value->type == column.type) return value;
  if (!CanCast(value->type, column.type, CastContext::kAssignment)) {
    return Error(sqlstate::kDatatypeMismatch,
                 "column \"{}\" is of type {} but expression is of type {}", column.name,
                 TypeName(column.type), TypeName(value->type))
        .WithHint("rewrite or cast the expression");
  }
  return build.Cast(value, column.type, CastContext::kAssignment);
}

Result<ExprPtr> BindDefaultExpr(const ast::Expr& expr, const catalog::Column& column,
                                const BindContext& context, LiteralReadings* readings) {
  Binder binder(context);
  binder.build().NoteReadingsIn(readings);
  binder.ForbidParameters();
  Block block{.clause = {.name = "DEFAULT expressions", .subqueries = false}};
  Result<ExprPtr> value = binder.BindExpr(expr, {block});
  if (!value.ok() && value.error().code() == sqlstate::kUndefinedColumn) {
    return Error(sqlstate::kFeatureNotSupported,
                 "cannot use column reference in DEFAULT expression")
        .At(value.error().position());
  }
  if (value.ok()) value = Assign(*value, column, binder.build());
  if (!value.ok()) return value.error().At(expr.position);
  return value;
}

Result<ExprPtr> BindCheckExpr(const ast::Expr& expr, const catalog::Table& table,
                              const Symbols& columns, const BindContext& context,
                              LiteralReadings* readings) {
  Range range{.name = table.name};
  for (size_t i = 0; i < columns.size(); ++i)
    range.columns.push_back({table.columns[i].name, MakeColumn(columns[i])});
  Binder binder(context);
  binder.build().NoteReadingsIn(readings);
  binder.ForbidParameters();
  Block block;
  return binder.BindCondition(expr, {block, nullptr, {&range, 1}},
                              {.name = "CHECK", .subqueries = false});
}

Result<ExprPtr> BindDefault(const catalog::Column& column, const BindContext& context) {
  if (column.default_sql.empty()) return MakeConstant(Value::Null(column.type));
  return BindDefaultExpr(*TRY(ParseExpression(column.default_sql)), column, context);
}

Result<std::vector<op::Check::Constraint>> BindChecks(const catalog::Table& table,
                                                      const Symbols& columns,
                                                      const BindContext& context) {
  std::vector<op::Check::Constraint> constraints;
  for (const catalog::CheckConstraint& check : table.checks) {
    constraints.push_back(
        {TRY(BindCheckExpr(*TRY(ParseExpression(check.sql)), table, columns, context)),
         Error(sqlstate::kCheckViolation,
               "new row for table \"{}\" violates check constraint \"{}\"", table.name,
               check.name)});
  }
  return constraints;
}

ExprPtr InPartition(const catalog::Table& table, const catalog::Partition& partition,
                    const Symbols& columns) {
  Exprs terms;
  if (partition.is_default) {
    for (const catalog::Partition& other : table.partitions) {
      if (!other.is_default) terms.push_back(InPartition(table, other, columns));
    }
    return MakeNot(MakeOr(std::move(terms)));
  }
  const ExprPtr value = MakeColumn(columns[*table.FindColumn(table.partitioning.column)]);
  terms.push_back(MakeNot(MakeIsNull(value)));
  if (partition.from)
    terms.push_back(MakeCompare(Comparison::kGreaterOrEqual, value, MakeConstant(*partition.from)));
  if (partition.to)
    terms.push_back(MakeCompare(Comparison::kLess, value, MakeConstant(*partition.to)));
  Exprs listed;
  for (const Value& one : partition.values) {
    if (!one.is_null()) listed.push_back(MakeConstant(one));
  }
  const bool takes_null = listed.size() < partition.values.size();
  if (takes_null && listed.empty()) return MakeIsNull(value);
  if (!listed.empty()) terms.push_back(MakeIn(value, std::move(listed)));
  return MakeOr({MakeAnd(std::move(terms)), takes_null ? MakeIsNull(value) : nullptr});
}

Error DuplicateColumn(ast::Name name) {
  return Error(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", name.text)
      .At(name.position);
}

Error NotNullViolation(const catalog::Table& table, const catalog::Column& column) {
  return Error(sqlstate::kNotNullViolation,
               "null value in column \"{}\" of table \"{}\" violates not-null constraint",
               column.name, table.name);
}

}  // namespace colonnade::sql
