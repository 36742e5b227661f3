#include "sql/binder/ddl/row_reader.h"

#include <algorithm>
#include <utility>

#include "sql/binder/statements.h"
#include "sql/binder/table_rules.h"
#include "sql/exec/expr/evaluator.h"
#include "sql/parser/parse.h"

namespace colonnade::sql {

RowReader::RowReader(catalog::Table source, const BindContext& context,
                     std::optional<std::string_view> partition)
    : source_(std::move(source)), binder_(context), range_{.name = source_.name} {
  if (partition)
    std::erase_if(source_.partitions, [&](const auto& other) { return other.name != *partition; });
  for (const catalog::Column& column : source_.columns)
    range_.columns.push_back(
        {column.name, MakeColumn(binder_.symbols().Add(column.type, column.name))});
}

ExprPtr RowReader::ValueOf(ColumnId column) const {
  return range_.columns[*source_.FindColumn(column)].value;
}

Result<ExprPtr> RowReader::Bind(const ast::Expr& expr) {
  binder_.ForbidParameters();
  Block block{.clause = {.name = "transform expressions", .subqueries = false}};
  return binder_.BindExpr(expr, {block, nullptr, {&range_, 1}});
}

void RowReader::TestAll(const catalog::Table& shape) {
  for (const catalog::Column& column : shape.columns) TestNotNull(column.id);
  for (const catalog::CheckConstraint& check : shape.checks) TestCheck(check.name);
}

void RowReader::TestPartition(catalog::Partition partition, bool inside, Error violation) {
  partition_.emplace(std::move(partition), inside, std::move(violation));
}

Result<op::Check> RowReader::Tests(const catalog::Table& shape, const Symbols& columns) {
  op::Check tests;
  for (size_t i = 0; i < columns.size(); ++i) {
    const catalog::Column& column = shape.columns[i];
    if (!column.not_null || !not_null_.contains(column.id)) continue;
    tests.constraints.push_back(
        {MakeNot(MakeIsNull(MakeColumn(columns[i]))),
         Error(sqlstate::kNotNullViolation, "column \"{}\" of table \"{}\" contains null values",
               column.name, source_.name)});
  }
  for (const catalog::CheckConstraint& check : shape.checks) {
    if (!checks_.contains(check.name)) continue;
    const Result<ExprPtr> condition =
        BindCheckExpr(*TRY(ParseExpression(check.sql)), shape, columns, binder_.context());
    if (!condition.ok()) {
      return Error(condition.error().code(),
                   "check constraint \"{}\" does not fit the new columns: {}", check.name,
                   condition.error().message());
    }
    tests.constraints.push_back(
        {*condition, Error(sqlstate::kCheckViolation,
                           "check constraint \"{}\" of table \"{}\" is violated by some row",
                           check.name, shape.name)});
  }
  if (partition_) {
    const ExprPtr inside = InPartition(shape, partition_->partition, columns);
    tests.constraints.push_back(
        {partition_->inside ? inside : MakeNot(inside), partition_->violation});
  }
  return tests;
}

Status RowReader::Finish(const catalog::Table& shape, RowPass pass, Edits& edits) {
  SymbolTable& symbols = binder_.symbols();
  op::Scan scan{.table = source_.id, .name = source_.name};
  for (const catalog::Column& column : source_.columns) {
    scan.columns.push_back(column.id);
    scan.symbols.push_back(ValueOf(column.id)->symbol);
  }
  NamedValues addresses;
  for (const ColumnId hidden :
       {catalog::kVersionColumn, catalog::kTabletColumn, catalog::kRowIdColumn}) {
    scan.columns.push_back(hidden);
    addresses.push_back({"", MakeColumn(scan.symbols.emplace_back(symbols.Add(TypeId::kBigint)))});
  }

  BoundQuery rows{MakePlan(std::move(scan))};
  for (const catalog::Column& column : shape.columns) {
    const auto value = values_.find(column.id);
    rows.columns.push_back(
        {column.name, value == values_.end() ? ValueOf(column.id) : value->second});
  }
  Materialize(rows, symbols);
  if (op::Check tests = TRY(Tests(shape, rows.symbols())); !tests.constraints.empty())
    rows.plan = MakePlan(std::move(tests), std::move(rows.plan));
  if (!pass.target) rows.columns.clear();
  rows.columns.insert(rows.columns.end(), addresses.begin(), addresses.end());

  Statement finished;
  TRY(binder_.Finish(std::move(rows), Query::Explain::kNo, finished));
  pass.rows = finished.query;
  pass.source = std::make_shared<const catalog::Table>(source_);
  edits.work().passes.push_back(std::move(pass));
  return Ok();
}

Status RowReader::Verify(const catalog::Table& shape, Edits& edits) {
  return has_tests() ? Finish(shape, {}, edits) : Ok();
}

Status RowReader::Copy(const catalog::Table& shape, TablePlace target, bool keeps_versions,
                       Edits& edits) {
  return Finish(shape, {.target = std::move(target), .keeps_versions = keeps_versions}, edits);
}

TablePlace PlaceOf(const catalog::Table& table, const catalog::Catalog& catalog) {
  return {catalog.objects.at(table.id).parent, table.name};
}

Status Rewrite(RowReader& rows, catalog::Table table, Alteration how, Edits& edits,
               std::optional<std::string> partition) {
  for (catalog::Partition& emptied : table.partitions) {
    if (!partition || emptied.name == *partition) emptied.tablets.clear();
  }
  TablePlace target = PlaceOf(table, edits.catalog());
  target.partition = std::move(partition);
  TRY(rows.Copy(table, std::move(target), /*keeps_versions=*/true, edits));
  edits.AlterTable(std::move(table), how);
  return Ok();
}

Result<Value> EvaluateNow(const ExprPtr& expr, const BindContext& context) {
  FunctionContext functions(context.session);
  return exec::EvaluateScalar(expr, functions);
}

}  // namespace colonnade::sql
