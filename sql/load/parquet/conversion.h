#pragma once

#include "catalog/table.h"
#include "sql/function/function.h"
#include "sql/load/rows/parsed_rows.h"
#include "sql/plan/expr.h"

namespace colonnade::sql::parquet {

// From the type of a file's values to that of a column: as in an INSERT, except that text is read
// as a CSV field would be, and that bytes may be text, which older writers leave unmarked.
class Conversion {
 public:
  static Result<Conversion> Bind(Type from, const catalog::Column& to);

  // Rejects the rows whose values do not convert.
  Vector Apply(const Vector& values, FunctionContext& functions, load::ParsedRows& rows) const;

 private:
  explicit Conversion(const catalog::Column& to) : column_(&to) {}
  Result<Vector> Convert(const Vector& values, FunctionContext& functions) const;

  const catalog::Column* column_;
  Symbol input_;
  ExprPtr cast_;  // Null if text is parsed instead.
};

}  // namespace colonnade::sql::parquet
