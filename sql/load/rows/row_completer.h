#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "catalog/table.h"
#include "sql/load/rows/parsed_rows.h"
#include "sql/plan/plan.h"
#include "sql/sequences.h"
#include "sql/statement.h"

namespace colonnade::sql::load {

// Makes whole rows of a table from the columns that a file gives. Safe from any thread.
class RowCompleter {
 public:
  // `given` are positions in the table. The table and the context's session outlive the result.
  // The partition is the one that all rows must lie in, or null.
  static Result<RowCompleter> Bind(const catalog::Table& table, const catalog::Partition* partition,
                                   std::span<const size_t> given, const BindContext& context);

  // How many values of each sequence Complete may draw for the rows.
  Draws DrawsFor(const ParsedRows& rows) const;
  // Adds defaults, and leaves only the rows that were read well and meet the constraints. Calls
  // that differ in `stream` draw different random numbers.
  Status Complete(ParsedRows& rows, uint64_t stream) const;

 private:
  RowCompleter(const catalog::Table& table, const Session& session)
      : table_(&table), session_(&session) {}

  Result<Vector> Default(size_t column, size_t rows, FunctionContext& functions) const;
  Status AddDefaults(ParsedRows& rows, FunctionContext& functions) const;
  void CheckNotNull(ParsedRows& rows) const;
  void Check(const op::Check::Constraint& check, ParsedRows& rows,
             FunctionContext& functions) const;

  const catalog::Table* table_;
  const Session* session_;
  std::vector<size_t> given_;
  std::vector<ExprPtr> defaults_;
  Symbols symbols_;
  std::vector<op::Check::Constraint> checks_;
};

}  // namespace colonnade::sql::load
