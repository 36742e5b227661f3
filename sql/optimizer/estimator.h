#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sql/optimizer/statistics.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::optimizer {

// Guesses how many rows operations yield. It is shown a plan from the bottom up, and remembers what
// it has learnt of each column.
class Estimator {
 public:
  Estimator(Query& query, const Statistics& statistics);

  const Statistics& statistics() const { return statistics_; }
  // A new symbol of the query, like that one but perhaps of another type.
  Symbol AddSymbol(Symbol like, Type type);

  // Sets estimated_rows from those of the inputs.
  void Estimate(Plan& plan);
  // Before the scans of the CTE are estimated.
  void DefineCte(uint32_t cte, double rows, Symbols symbols) {
    ctes_[cte] = {rows, std::move(symbols)};
  }

  // The number of different values among so many rows.
  double Distinct(const Expr& expr, double rows) const;
  double Distinct(Symbol symbol, double rows) const;
  // The size of the table that the column comes from, before any filter.
  double SourceRows(Symbol symbol) const { return columns_[symbol.id].source_rows; }
  double Selectivity(const Expr& condition);
  // The rows that come out of a join for each row of its left input.
  double Fanout(const op::Join& join, double left_rows, const Plan& right);

 private:
  struct Column {
    double source_rows = 0;  // Zero if nothing is known.
    double rows = 0;         // How many rows `distinct` is for.
    double distinct = 0;
    double null_share = 0;
    std::optional<double> min;
    std::optional<double> max;
  };

  double Rows(const Plan& plan);
  double ScanRows(const op::Scan& scan);
  double GroupRows(const op::Aggregate& aggregate, double input_rows);
  double UnionRows(const Plan& plan, const Symbols& symbols, std::span<const Symbols> inputs);
  Column Describe(const Expr& expr, double rows) const;
  // The share of rows that pass. What is known of the columns is narrowed to those rows.
  double Narrow(const Expr& condition);
  double NarrowComparison(const Expr& comparison);

  SymbolTable& symbols_;
  const Statistics& statistics_;
  SymbolSet of_interest_;  // The columns whose statistics could matter.
  std::vector<Column> columns_;
  std::map<uint32_t, std::pair<double, Symbols>> ctes_;
};

// About what a row of these columns takes on the network.
double RowBytesOf(const Symbols& columns);

}  // namespace colonnade::sql::optimizer
