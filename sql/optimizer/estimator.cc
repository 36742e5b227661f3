#include "sql/optimizer/estimator.h"

#include <algorithm>
#include <cmath>

#include "base/overloaded.h"
#include "sql/function/function.h"
#include "sql/plan/join_keys.h"
#include "sql/plan/walk.h"
#include "tablet/scan/statistics.h"

namespace colonnade::sql::optimizer {
namespace {

using Kind = Expr::Kind;

// For what statistics cannot tell.
constexpr double kInequalityShare = 1.0 / 3;
constexpr double kEqualityShare = 0.05;
constexpr double kOtherShare = 0.2;
constexpr double kRowsPerExpansion = 100;
constexpr double kRecursionRounds = 10;
constexpr double kMostRows = 1e30;

std::optional<double> Position(const Value& value) {
  if (value.is_null()) return std::nullopt;
  return VisitPhysical(value.type().physical(), [&]<typename T>() -> std::optional<double> {
    if constexpr (std::is_class_v<T>) {
      return std::nullopt;
    } else {
      const double position =
          static_cast<double>(value.get<T>()) / std::pow(10, value.type().scale);
      return std::isfinite(position) ? std::optional(position) : std::nullopt;
    }
  });
}

const Expr& WithoutCasts(const Expr& expr) {
  const bool is_cast =
      expr.is(Kind::kCall) && expr.function->function->name == "cast" &&
      (expr.type.id == expr.arguments[0]->type.id || !expr.type.is(TypeId::kTimestamp));
  return is_cast ? WithoutCasts(*expr.arguments[0]) : expr;
}

void CollectInterest(const Plan& plan, SymbolSet& symbols) {
  if (const auto* aggregate = plan.as<op::Aggregate>()) {
    for (const Assignment& key : aggregate->keys) CollectSymbols(*key.value, symbols);
  } else if (!plan.as<op::Sort>()) {
    ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, symbols); });
    ForEachInputSymbol(plan.operation, [&](Symbol symbol) { symbols.insert(symbol); });
  }
  for (const Plan& input : plan.inputs) CollectInterest(input, symbols);
}

}  // namespace

double RowBytesOf(const Symbols& columns) {
  constexpr double kStringBytes = 24;
  double bytes = 1;
  for (const Symbol symbol : columns) {
    const Physical physical = symbol.type.physical();
    bytes += physical == Physical::kString ? kStringBytes : WidthOf(physical);
  }
  return bytes;
}

Estimator::Estimator(Query& query, const Statistics& statistics)
    : symbols_(query.symbols), statistics_(statistics), columns_(query.symbols.size()) {
  CollectInterest(query.plan, of_interest_);
}

Symbol Estimator::AddSymbol(Symbol like, Type type) {
  columns_.emplace_back();
  return symbols_.Add(type, symbols_.name(like));
}

void Estimator::Estimate(Plan& plan) {
  plan.estimated_rows = std::clamp(Rows(plan), 1.0, kMostRows);
}

double Estimator::Rows(const Plan& plan) {
  const double input = plan.inputs.empty() ? 0 : plan.inputs[0].estimated_rows;
  return std::visit(
      Overloaded{
          [&](const op::Scan& scan) { return ScanRows(scan); },
          [&](const op::Values& values) -> double {
            return values.ready.rows + values.rows.size();
          },
          [&](const op::SystemScan&) { return kRowsPerExpansion; },
          [&](const op::Filter& filter) { return input * Narrow(*filter.condition); },
          [&](const op::Project& project) {
            for (const auto& [symbol, value] : project.columns) {
              columns_[symbol.id] = Describe(*value, input);
            }
            return input;
          },
          [&](const op::Aggregate& aggregate) { return GroupRows(aggregate, input); },
          [&](const op::Limit& limit) {
            return std::min(input,
                            limit.count ? Position(limit.count->value).value_or(input) : input);
          },
          [&](const op::Join& join) { return input * Fanout(join, input, plan.inputs[1]); },
          [&](const op::SetOperation& all) {
            return UnionRows(plan, all.symbols, all.input_symbols);
          },
          [&](const op::With&) { return plan.inputs[1].estimated_rows; },
          [&](const op::Recursive&) {
            return input + kRecursionRounds * plan.inputs[1].estimated_rows;
          },
          [&](const op::CteScan& scan) {
            const auto& [rows, symbols] = ctes_.at(scan.cte);
            for (size_t i = 0; i < symbols.size(); ++i) {
              columns_[scan.symbols[i].id] = columns_[symbols[i].id];
            }
            return rows;
          },
          [&](const op::Expand&) { return input * kRowsPerExpansion; },
          [&](const op::Sample& sample) {
            return input * Position(sample.percent->value).value_or(100) / 100;
          },
          [&](const auto&) { return input; },
      },
      plan.operation);
}

double Estimator::ScanRows(const op::Scan& scan) {
  double rows = std::max<double>(statistics_.CountRows(scan), 1);
  for (size_t i = 0; i < scan.symbols.size(); ++i) {
    if (!of_interest_.contains(scan.symbols[i])) continue;
    const tablet::ColumnStatistics statistics = statistics_.OfColumn(scan, scan.columns[i]);
    columns_[scan.symbols[i].id] = {rows,
                                    rows,
                                    std::clamp<double>(statistics.distinct, 1, rows),
                                    statistics.nulls / std::max<double>(statistics.rows, 1),
                                    Position(statistics.min),
                                    Position(statistics.max)};
  }
  for (const ExprPtr& filter : scan.filters) rows *= Narrow(*filter);
  return rows;
}

double Estimator::GroupRows(const op::Aggregate& aggregate, double input_rows) {
  // Keys from one table have no more combinations than it has rows.
  std::map<double, double> by_source;
  for (const Assignment& key : aggregate.keys) {
    const Column column = columns_[key.symbol.id] = Describe(*key.value, input_rows);
    double& combinations = by_source.try_emplace(column.source_rows, 1).first->second;
    combinations = std::min(combinations * column.distinct, column.source_rows);
  }
  double groups = 1;
  for (const auto& [rows, combinations] : by_source) {
    groups = std::min(groups * combinations, input_rows);
  }
  for (const Assignment& key : aggregate.keys) {
    columns_[key.symbol.id].rows = columns_[key.symbol.id].source_rows = groups;
  }
  return aggregate.grouping_sets.size() > 1 ? 2 * groups : groups;
}

double Estimator::UnionRows(const Plan& plan, const Symbols& symbols,
                            std::span<const Symbols> inputs) {
  double rows = 0;
  for (const Plan& input : plan.inputs) rows += input.estimated_rows;
  for (size_t column = 0; column < symbols.size(); ++column) {
    double distinct = std::min<double>(inputs.size(), rows);
    for (size_t i = 0; i < inputs.size(); ++i) {
      distinct = std::max(distinct, Distinct(inputs[i][column], plan.inputs[i].estimated_rows));
    }
    columns_[symbols[column].id] = {rows, rows, distinct};
  }
  return rows;
}

Estimator::Column Estimator::Describe(const Expr& expr, double rows) const {
  const Expr& plain = WithoutCasts(expr);
  Column column = plain.is(Kind::kColumn) ? columns_[plain.symbol.id] : Column();
  column.distinct = Distinct(expr, rows);
  column.rows = rows;
  if (column.source_rows == 0) column.source_rows = rows;
  return column;
}

double Estimator::Distinct(Symbol symbol, double rows) const {
  const Column& column = columns_[symbol.id];
  if (column.source_rows == 0) return rows;
  if (rows >= column.rows) return column.distinct;
  // A value is gone only if all of its rows are.
  const double gone = std::pow(1 - rows / column.rows, column.rows / column.distinct);
  return std::clamp(column.distinct * (1 - gone), 1.0, std::max(rows, 1.0));
}

double Estimator::Distinct(const Expr& expr, double rows) const {
  double distinct = 1;
  for (const Symbol symbol : SymbolsOf(expr)) distinct = std::max(distinct, Distinct(symbol, rows));
  return distinct;
}

double Estimator::Selectivity(const Expr& condition) {
  std::vector<std::pair<Symbol, Column>> saved;
  for (const Symbol symbol : SymbolsOf(condition)) saved.emplace_back(symbol, columns_[symbol.id]);
  const double share = Narrow(condition);
  for (const auto& [symbol, column] : saved) columns_[symbol.id] = column;
  return share;
}

double Estimator::Narrow(const Expr& condition) {
  const Expr& first =
      condition.arguments.empty() ? condition : WithoutCasts(*condition.arguments[0]);
  Column* column = first.is(Kind::kColumn) && columns_[first.symbol.id].source_rows > 0
                       ? &columns_[first.symbol.id]
                       : nullptr;
  double share = 1;
  switch (condition.kind) {
    case Kind::kConstant:
      return condition.value == Value::Boolean(true) ? 1 : 0;
    case Kind::kAnd:
      for (const ExprPtr& term : condition.arguments) share *= Narrow(*term);
      return share;
    case Kind::kOr:
      for (const ExprPtr& term : condition.arguments) share *= 1 - Selectivity(*term);
      return 1 - share;
    case Kind::kNot:
      return std::max(1 - Selectivity(*condition.arguments[0]), kEqualityShare);
    case Kind::kIsNull:
      return column != nullptr ? std::max(column->null_share, 0.01) : kOtherShare;
    case Kind::kIn: {
      const double values = condition.arguments.size() - 1;
      if (column == nullptr) return std::min(values * kEqualityShare, 0.5);
      share = std::min(values / column->distinct, 1.0);
      column->distinct = std::max(column->distinct * share, 1.0);
      column->rows *= share;
      return share;
    }
    case Kind::kCompare:
      return NarrowComparison(condition);
    case Kind::kCall:
      // NOT LIKE and the other negated matches.
      return condition.function->function->name.starts_with("!~") ? 1 - kOtherShare : kOtherShare;
    default:
      return condition.is(Kind::kColumn) ? 0.5 : kOtherShare;
  }
}

double Estimator::NarrowComparison(const Expr& comparison) {
  using enum Comparison;
  const Expr& left = WithoutCasts(*comparison.arguments[0]);
  const Expr& right = *comparison.arguments[1];
  const Comparison kind = comparison.comparison;
  const bool known = left.is(Kind::kColumn) && columns_[left.symbol.id].source_rows > 0;
  if (kind == kNotEqual || kind == kDistinct) return 1 - kEqualityShare;
  const bool equality = kind == kEqual || kind == kNotDistinct;
  if (!known || !right.is(Kind::kConstant)) {
    if (!equality) return kInequalityShare;
    const double distinct = std::max(Distinct(left, kMostRows), Distinct(right, kMostRows));
    return right.is(Kind::kConstant) || distinct >= kMostRows ? kEqualityShare : 1 / distinct;
  }

  Column& column = columns_[left.symbol.id];
  const std::optional<double> limit = Position(right.value);
  double share = 1 / column.distinct;
  if (!equality) {
    if (!limit || !column.min || !column.max) return kInequalityShare;
    const double step = (*column.max - *column.min) / std::max(column.distinct - 1, 1.0);
    const double before = *column.max - *column.min + step;
    const double margin = kind == kLess || kind == kGreater ? step : 0;
    if (kind == kLess || kind == kLessOrEqual) {
      column.max = std::clamp(*limit - margin, *column.min, *column.max);
    } else {
      column.min = std::clamp(*limit + margin, *column.min, *column.max);
    }
    share = before > 0 && std::isfinite(before) ? (*column.max - *column.min + step) / before : 1;
  }
  column.distinct = std::max(column.distinct * share, 1.0);
  share *= 1 - std::exchange(column.null_share, 0);
  column.rows = std::max(column.rows * share, 1.0);
  return share;
}

double Estimator::Fanout(const op::Join& join, double left_rows, const Plan& right) {
  using enum op::JoinKind;
  if (join.kind == kMark || join.kind == kSingle) return 1;
  const SymbolSet outputs = OutputSetOf(right);
  const double right_rows = right.estimated_rows;
  double key_values = 1;  // How many there are in all, and the share that the right side has.
  double covered = 1;
  double residual = 1;
  for (const ExprPtr& condition : ConjunctsOf(join.condition)) {
    const std::optional<JoinKey> key = AsJoinKey(*condition, outputs);
    if (!key) {
      residual *= Selectivity(*condition);
      continue;
    }
    const double on_left = Distinct(*key->left, left_rows);
    const double on_right = Distinct(*key->right, right_rows);
    key_values =
        std::min(key_values * std::max(on_left, on_right), std::max(left_rows, right_rows));
    covered = std::min(covered, on_right / on_left);
  }
  const double matches = right_rows / std::max(key_values, 1.0) * residual;
  const double matched = std::min(covered, matches);
  if (join.kind == kSemi) return matched;
  if (join.kind == kAnti) return std::max(1 - matched, kOtherShare);
  if (join.kind == kFull) return std::max({matches, 1.0, right_rows / left_rows});
  return join.kind == kInner ? matches : std::max(matches, 1.0);
}

}  // namespace colonnade::sql::optimizer
