#include <algorithm>
#include <numeric>
#include <utility>

#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "sql/binder/statements.h"
#include "sql/binder/writing.h"

namespace colonnade::sql {

using Kind = ast::Expr::Kind;
using Overriding = ast::Write::Overriding;

// Makes the query that yields whole, checked rows of the table.
class Binder::Writing::Insert {
 public:
  explicit Insert(const Writing& writing)
      : writing_(writing),
        insert_(writing.written_),
        table_(writing.table_),
        binder_(writing.binder_),
        defaults_(table_.columns.size()) {}

  Result<BoundQuery> Bind() {
    const ast::Query* source = insert_.source;
    TRY(ListTargets());
    BoundQuery rows{SingleRow()};
    if (source == nullptr) {
      targets_.clear();
    } else if (source->kind == ast::Query::Kind::kValues && source->with.empty() &&
               !source->has_tail() && source->locking.empty()) {
      rows = TRY(BindValues(source->rows));
    } else {
      rows = TRY(BindSelect(*source));
    }
    TRY(AddDefaults(rows));
    std::vector<bool> may_be_null;
    for (const NamedValue& column : rows.columns)
      may_be_null.push_back(MayBeNull(column.value->symbol, rows.plan));
    TRY(writing_.AddChecks(rows, may_be_null));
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
    if (defaults_[column] == nullptr) defaults_[column] = TRY(writing_.DefaultOf(column));
    return defaults_[column];
  }

  Status CheckMayBeGiven(size_t column, uint32_t position) const {
    if (table_.columns[column].identity != catalog::Identity::kAlways ||
        insert_.overriding != Overriding::kNone) {
      return Ok();
    }
    return Error(sqlstate::kGeneratedAlways, "cannot insert a non-DEFAULT value into column \"{}\"",
                 table_.columns[column].name)
        .WithHint("it is GENERATED ALWAYS; use OVERRIDING SYSTEM VALUE to override")
        .At(position);
  }

  Result<BoundQuery> BindSelect(const ast::Query& source) {
    BoundQuery rows = TRY(binder_.BindQuery(source, nullptr));
    TRY(MatchWidth(rows.columns.size()));
    for (size_t i = 0; i < targets_.size(); ++i) {
      TRY(CheckMayBeGiven(targets_[i], rows.columns[i].position));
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
    for (const ast::ExprList row : written) {
      for (size_t i = 0; i < row.size(); ++i) {
        if (!row[i]->is(Kind::kDefault)) TRY(CheckMayBeGiven(targets_[i], row[i]->position));
      }
    }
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
    for (size_t i = 0; i < targets_.size(); ++i) {
      const catalog::Column& column = table_.columns[targets_[i]];
      if (insert_.overriding != Overriding::kUserValue ||
          column.identity == catalog::Identity::kNone)
        all[targets_[i]] = {column.name, rows.columns[i].value, true};
    }
    op::Values* values = ReadyValues(rows.plan);
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].value != nullptr) continue;
      all[i] = {table_.columns[i].name, TRY(DefaultOf(i)), true};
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

  const Writing& writing_;
  const ast::Write& insert_;
  const catalog::Table& table_;
  Binder& binder_;
  std::vector<size_t> targets_;  // The table's column for each value of a row.
  Exprs defaults_;               // Bound when first needed.
};

Result<BoundQuery> Binder::Writing::BindInsert() const {
  BoundQuery rows = TRY(Insert(*this).Bind());
  Range target = TargetRange();
  target.columns = rows.columns;
  // Every key holds for all rows, and so for those of any condition.
  if (written_.on_conflict != nullptr && written_.on_conflict->index_condition != nullptr) {
    Block block;
    TRY(binder_.BindCondition(*written_.on_conflict->index_condition,
                              {block, nullptr, {&target, 1}},
                              {.name = "index predicates", .subqueries = false}));
  }
  TRY(AddReturning(rows, {&target, 1}));
  return rows;
}

}  // namespace colonnade::sql
