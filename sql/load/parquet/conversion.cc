#include "sql/load/parquet/conversion.h"

#include <algorithm>
#include <vector>

#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "sql/exec/expr/evaluator.h"
#include "sql/function/resolve.h"

namespace colonnade::sql::parquet {

Result<Conversion> Conversion::Bind(Type from, const catalog::Column& to) {
  Conversion conversion(to);
  conversion.input_.type = from;
  if (from == to.type || from.is(TypeId::kText) || from.is(TypeId::kBytea)) return conversion;
  // A list of texts is read as its elements would be. An explicit cast could also cut text short.
  const bool parses = from == Type(TypeId::kText).WithArray(true) && to.type.array &&
                      !CanCast(from, to.type, CastContext::kAssignment);
  const CastContext context = parses ? CastContext::kExplicit : CastContext::kAssignment;
  if (!CanCast(from, to.type, context)) {
    return Error(sqlstate::kDatatypeMismatch, "column \"{}\" is of type {} but the file has {}",
                 to.name, TypeName(to.type), TypeName(from));
  }
  conversion.cast_ =
      MakeCall(TRY(ResolveCast(from, to.type, context)), {MakeColumn(conversion.input_)});
  return conversion;
}

Result<Vector> Conversion::Convert(const Vector& values, FunctionContext& functions) const {
  if (cast_ != nullptr) {
    return TRY(exec::Evaluator({&cast_, 1}, {input_}, functions)
                   .Evaluate({{values}, values.size()}))
        .columns[0];
  }
  Vector parsed = Vector::Allocate(column_->type, values.size());
  const VectorView<StringRef> texts = values.view<StringRef>();
  for (size_t row = 0; row < values.size(); ++row) {
    if (texts.is_null(row)) {
      parsed.SetNull(row);
      continue;
    }
    if (input_.type.is(TypeId::kBytea)) TRY(ValidateUtf8(texts[row].view()));
    TRY(ParseInto(texts[row].view(), parsed, row, functions.zone()));
  }
  return parsed;
}

Vector Conversion::Apply(const Vector& values, FunctionContext& functions,
                         load::ParsedRows& rows) const {
  if (input_.type == column_->type) return values;
  std::vector<Vector> pieces;
  for (size_t first = 0; first < values.size(); first += kBatchRows) {
    const size_t end = std::min(first + kBatchRows, values.size());
    if (const Result<Vector> all = Convert(values.Slice(first, end - first), functions); all.ok()) {
      pieces.push_back(*all);
      continue;
    }
    for (size_t row = first; row < end; ++row) {
      const Result<Vector> one = Convert(values.Slice(row, 1).Flatten(), functions);
      if (!one.ok()) rows.Reject(row, column_->name, one.error());
      pieces.push_back(one.ok() ? *one : Vector::Constant(Value::Null(column_->type), 1));
    }
  }
  return Concatenate(column_->type, pieces);
}

}  // namespace colonnade::sql::parquet
