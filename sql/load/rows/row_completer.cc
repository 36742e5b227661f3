#include "sql/load/rows/row_completer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/table_rules.h"
#include "sql/exec/expr/evaluator.h"

namespace colonnade::sql::load {

Result<RowCompleter> RowCompleter::Bind(const catalog::Table& table,
                                        const catalog::Partition* partition,
                                        std::span<const size_t> given, const BindContext& context) {
  RowCompleter completer(table, context.session);
  completer.given_.assign(given.begin(), given.end());
  SymbolTable symbols;
  for (const catalog::Column& column : table.columns) {
    completer.symbols_.push_back(symbols.Add(column.type));
    completer.defaults_.push_back(TRY(BindDefault(column, context)));
  }
  completer.checks_ = TRY(BindChecks(table, completer.symbols_, context));
  if (partition != nullptr)
    completer.checks_.push_back(BoundsCheck(table, *partition, completer.symbols_));
  return completer;
}

Draws RowCompleter::DrawsFor(const ParsedRows& rows) const {
  Draws draws;
  for (size_t column = 0; column < defaults_.size(); ++column) {
    if (!defaults_[column]->is_volatile) continue;
    const size_t place = std::ranges::find(given_, column) - given_.begin();
    if (place == given_.size() || rows.absent.contains(place))
      CountDraws(*defaults_[column], draws);
  }
  for (auto& [name, count] : draws) count *= rows.batch.rows;
  return draws;
}

Status RowCompleter::Complete(ParsedRows& rows, uint64_t stream) const {
  FunctionContext functions(*session_, stream);
  rows.DropRejected();
  TRY(AddDefaults(rows, functions));
  CheckNotNull(rows);
  rows.DropRejected();
  for (const op::Check::Constraint& check : checks_) {
    if (rows.batch.rows > 0) Check(check, rows, functions);
    rows.DropRejected();
  }
  return Ok();
}

Result<Vector> RowCompleter::Default(size_t column, size_t rows, FunctionContext& functions) const {
  const ExprPtr& expr = defaults_[column];
  if (rows == 0) return Vector::Allocate(expr->type, 0);
  return TRY(exec::Evaluator({&expr, 1}, {}, functions).Evaluate({.rows = rows})).columns[0];
}

Status RowCompleter::AddDefaults(ParsedRows& rows, FunctionContext& functions) const {
  const size_t count = rows.batch.rows;
  for (const auto& [index, flags] : std::exchange(rows.absent, {})) {
    std::vector<uint32_t> sources(count);
    size_t next_default = count;
    for (size_t row = 0; row < count; ++row) {
      sources[row] = flags.values<uint8_t>()[row] != 0 ? next_default++ : row;
    }
    Vector& column = rows.batch.columns[index];
    const Vector both[] = {column, TRY(Default(given_[index], next_default - count, functions))};
    column = Concatenate(column.type(), both).Gather(sources);
  }
  std::vector<std::optional<Vector>> given(table_->columns.size());
  for (size_t i = 0; i < given_.size(); ++i) given[given_[i]] = std::move(rows.batch.columns[i]);
  rows.batch.columns.clear();
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i]) given[i] = TRY(Default(i, count, functions));
    rows.batch.columns.push_back(*std::move(given[i]));
  }
  return Ok();
}

void RowCompleter::CheckNotNull(ParsedRows& rows) const {
  for (size_t i = 0; i < table_->columns.size(); ++i) {
    const catalog::Column& column = table_->columns[i];
    const Vector& values = rows.batch.columns[i];
    if (!column.not_null || values.nulls() == nullptr) continue;
    for (size_t row = 0; row < values.size(); ++row) {
      if (values.IsNull(row)) rows.Reject(row, column.name, NotNullViolation(*table_, column));
    }
  }
}

void RowCompleter::Check(const op::Check::Constraint& check, ParsedRows& rows,
                         FunctionContext& functions) const {
  exec::Evaluator evaluator({&check.condition, 1}, symbols_, functions);
  const auto check_rows = [&](size_t first, size_t count) -> Status {
    const Vector holds = TRY(evaluator.Evaluate(rows.batch.Slice(first, count))).columns[0];
    const VectorView<uint8_t> view = holds.view<uint8_t>();
    for (size_t i = 0; i < count; ++i) {
      if (!view.is_null(i) && view[i] == 0) rows.Reject(first + i, "", check.violation);
    }
    return Ok();
  };
  for (size_t first = 0; first < rows.batch.rows; first += kBatchRows) {
    const size_t count = std::min(kBatchRows, rows.batch.rows - first);
    if (check_rows(first, count).ok()) continue;
    // The condition itself fails on some row, as by dividing by zero.
    for (size_t row = first; row < first + count; ++row) {
      if (const Status checked = check_rows(row, 1); !checked.ok())
        rows.Reject(row, "", checked.error());
    }
  }
}

}  // namespace colonnade::sql::load
