#include <algorithm>
#include <numeric>
#include <utility>

#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "sql/binder/statements.h"
#include "sql/binder/table_rules.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Expr::Kind;

// Makes the query that yields whole, checked rows of a table.
class InsertBinder {
 public:
  InsertBinder(const ast::Insert& insert, const catalog::Table& table, Binder& binder)
      : insert_(insert), table_(table), binder_(binder), defaults_(table.columns.size()) {}

  Result<BoundQuery> Bind() {
    const ast::Query* source = insert_.source;
    TRY(ListTargets());
    BoundQuery rows{SingleRow()};
    if (source == nullptr) {
      targets_.clear();
    } else if (source->kind == ast::Query::Kind::kValues && source->with.empty() &&
               !source->has_tail()) {
      rows = TRY(BindValues(source->rows));
    } else {
      rows = TRY(BindSelect(*source));
    }
    TRY(AddDefaults(rows));
    TRY(AddChecks(rows));
    return rows;
  }

 private:
  Status ListTargets() {
    for (const ast::Name& name : insert_.columns) {
      const size_t column = TRY(GetColumn(table_, name));
      if (std::ranges::count(targets_, column) > 0) return DuplicateColumn(name);
      targets_.push_back(column);
    }
    if (targets_.empty()) {
      targets_.resize(table_.columns.size());
      std::iota(targets_.begin(), targets_.end(), 0);
    }
    return Ok();
  }

  Status MatchWidth(size_t width) {
    if (width > targets_.size()) {
      return Error(sqlstate::kSyntaxError, "INSERT has more expressions than target columns")
          .At(insert_.source->position);
    }
    if (width < insert_.columns.size()) {
      return Error(sqlstate::kSyntaxError, "INSERT has more target columns than expressions")
          .At(insert_.columns[width].position);
    }
    targets_.resize(width);
    return Ok();
  }

  Result<ExprPtr> DefaultOf(size_t column) {
    if (defaults_[column] == nullptr)
      defaults_[column] = TRY(BindDefault(table_.columns[column], binder_.context()));
    return defaults_[column];
  }

  Result<BoundQuery> BindSelect(const ast::Query& source) {
    BoundQuery rows = TRY(binder_.BindQuery(source, nullptr));
    TRY(MatchWidth(rows.columns.size()));
    for (size_t i = 0; i < targets_.size(); ++i) {
      const Result<ExprPtr> value =
          Assign(rows.columns[i].value, table_.columns[targets_[i]], binder_.build());
      if (!value.ok()) return value.error().At(rows.columns[i].position);
      rows.columns[i].value = *value;
    }
    return rows;
  }

  Result<BoundQuery> BindValues(ast::List<ast::ExprList> written) {
    for (const ast::ExprList row : written) {
      if (row.size() == written[0].size()) continue;
      return Error(sqlstate::kSyntaxError, "VALUES lists must all be the same length")
          .At(row[0]->position);
    }
    TRY(MatchWidth(written[0].size()));
    BoundQuery rows;
    op::Values values{.ready = {.rows = written.size()}};
    for (const size_t target : targets_) {
      const catalog::Column& column = table_.columns[target];
      values.symbols.push_back(binder_.symbols().Add(column.type, column.name));
      values.ready.columns.push_back(Vector::Allocate(column.type, written.size()));
      rows.columns.push_back({column.name, MakeColumn(values.symbols.back())});
    }
    if (TRY(FillWithConstants(written, values.ready))) {
      rows.plan = MakePlan(std::move(values));
      return rows;
    }
    std::vector<Exprs> computed(written.size());
    for (size_t row = 0; row < written.size(); ++row) {
      for (size_t i = 0; i < targets_.size(); ++i)
        computed[row].push_back(TRY(BindCell(*written[row][i], targets_[i])));
    }
    rows.plan = TRY(binder_.PlanRows(std::move(computed), rows.columns));
    return rows;
  }

  // False if some value must be computed.
  Result<bool> FillWithConstants(ast::List<ast::ExprList> written, Batch& batch) {
    for (size_t row = 0; row < batch.rows; ++row) {
      for (size_t i = 0; i < targets_.size(); ++i) {
        const ast::Expr& cell = *written[row][i];
        if (StoreLiteral(cell, batch.columns[i], row)) continue;
        const ExprPtr value = TRY(BindCell(cell, targets_[i]));
        if (!value->is(Expr::Kind::kConstant)) return false;
        batch.columns[i].Set(row, value->value);
      }
    }
    return true;
  }

  // A short cut for the literals whose text the column's type reads as it stands.
  static bool StoreLiteral(const ast::Expr& cell, Vector& column, size_t row) {
    const Type type = column.type();
    if (cell.is(Kind::kNull)) {
      column.SetNull(row);
      return true;
    }
    // A float would keep the sign of -0, which as a number has none.
    const bool reads_number = cell.is(Kind::kNumber) && CategoryOf(type) == TypeCategory::kNumber &&
                              !(IsFloat(type) && cell.text.starts_with("-0"));
    const bool reads_string = cell.is(Kind::kString) && type.id != TypeId::kTimestampTz;
    return (reads_number || reads_string) && ParseInto(cell.text, column, row).ok();
  }

  Result<ExprPtr> BindCell(const ast::Expr& cell, size_t column) {
    if (cell.is(Kind::kDefault)) return DefaultOf(column);
    Block block{.clause = {"VALUES"}};
    Result<ExprPtr> value =
        Assign(TRY(binder_.BindExpr(cell, {block})), table_.columns[column], binder_.build());
    if (!value.ok()) return value.error().At(cell.position);
    return value;
  }

  // Puts the columns in the table's order, with the missing ones filled in.
  Status AddDefaults(BoundQuery& rows) {
    NamedValues all(table_.columns.size());
    for (size_t i = 0; i < targets_.size(); ++i) all[targets_[i]] = std::move(rows.columns[i]);
    op::Values* values = ReadyValues(rows.plan);
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].value != nullptr) continue;
      all[i] = {table_.columns[i].name, TRY(DefaultOf(i))};
      if (values == nullptr || !all[i].value->is(Expr::Kind::kConstant)) continue;
      values->ready.columns.push_back(Vector::Constant(all[i].value->value, values->ready.rows));
      values->symbols.push_back(binder_.symbols().Add(table_.columns[i].type, all[i].name));
      all[i].value = MakeColumn(values->symbols.back());
    }
    rows.columns = std::move(all);
    Materialize(rows, binder_.symbols());
    return Ok();
  }

  static op::Values* ReadyValues(Plan& plan) {
    auto* values = plan.as<op::Values>();
    return values != nullptr && values->rows.empty() ? values : nullptr;
  }

  static bool MayBeNull(Symbol symbol, Plan& plan) {
    const op::Values* values = ReadyValues(plan);
    if (values == nullptr) return true;
    return values->ready
               .columns[std::ranges::find(values->symbols, symbol) - values->symbols.begin()]
               .nulls() != nullptr;
  }

  Status AddChecks(BoundQuery& rows) {
    op::Check check;
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      const ExprPtr& value = rows.columns[i].value;
      if (!table_.columns[i].not_null || !MayBeNull(value->symbol, rows.plan)) continue;
      check.constraints.push_back(
          {MakeNot(MakeIsNull(value)), NotNullViolation(table_, table_.columns[i])});
    }
    std::ranges::move(TRY(BindChecks(table_, rows.symbols(), binder_.context())),
                      std::back_inserter(check.constraints));
    if (!check.constraints.empty()) rows.plan = MakePlan(std::move(check), std::move(rows.plan));
    return Ok();
  }

  const ast::Insert& insert_;
  const catalog::Table& table_;
  Binder& binder_;
  std::vector<size_t> targets_;  // The table's column for each value of a row.
  Exprs defaults_;               // Bound when first needed.
};

}  // namespace

Result<Statement> BindInsert(const ast::Insert& insert, Query::Explain explain,
                             const BindContext& context) {
  if (TRY(GetRelation(insert.table, context)).view != nullptr) {
    return Error(sqlstate::kFeatureNotSupported, "INSERT into a view is not supported")
        .At(insert.table.position);
  }
  const catalog::Table& table = *TRY(GetTable(insert.table, context));
  Binder binder(context);
  const auto bind_rows = [&] { return InsertBinder(insert, table, binder).Bind(); };
  BoundQuery rows =
      TRY(insert.with.empty() ? bind_rows()
                              : binder.BindWith(insert.with, insert.recursive, nullptr, bind_rows));
  Statement statement{.tag = "INSERT", .insert_into = table.id};
  TRY(binder.Finish(std::move(rows), explain, statement));
  return statement;
}

}  // namespace colonnade::sql
