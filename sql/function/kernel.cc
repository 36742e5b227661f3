#include "sql/function/kernel.h"

#include <cstring>

namespace colonnade::sql {

Buffer NullsOf(const Call& call) {
  Buffer nulls;
  for (const Vector& argument : call.arguments) {
    if (argument.nulls() == nullptr || argument.is_constant()) continue;
    if (nulls.empty()) {
      nulls = argument.null_buffer().Slice(0, call.rows);
      continue;
    }
    Buffer either = Buffer::Allocate(call.rows);
    const uint8_t* first = nulls.as<uint8_t>();
    const uint8_t* second = argument.nulls();
    uint8_t* __restrict into = either.mutable_as<uint8_t>();
    for (size_t row = 0, rows = call.rows; row < rows; ++row) into[row] = first[row] | second[row];
    nulls = std::move(either);
  }
  return nulls;
}

Output::Output(const Call& call, bool strict)
    : vector_(Vector::Allocate(call.result_type, call.rows)),
      slots_(vector_.mutable_values<char>()) {
  const Buffer nulls = strict ? NullsOf(call) : Buffer();
  if (nulls.empty()) return;
  std::memset(slots_, 0, vector_.value_buffer().size());
  vector_.set_nulls(Buffer::Copy(nulls.view()));
  nulls_ = vector_.nulls();
}

bool Output::Set(size_t row, std::string_view bytes) {
  if (bytes.size() <= StringRef::kInlineBytes) return Set(row, StringRef(bytes));
  // Also bounds a batch, so that no call can take all of the node's memory. The evaluator then
  // tries again with fewer rows.
  constexpr size_t kMaxBatchBytes = size_t{16} << 20;
  status_ = CheckValueSize(bytes.size());
  if (vector_.mutable_heap().allocated_bytes() > kMaxBatchBytes) {
    status_ = Error(sqlstate::kOutOfMemory, "the results for one batch of rows exceed {} MiB",
                    kMaxBatchBytes >> 20);
  }
  if (status_.ok()) vector_.SetString(row, bytes);
  return status_.ok();
}

bool Output::Set(size_t row, const Value& value) {
  if (!value.is_null() && vector_.type().physical() == Physical::kString)
    return Set(row, value.bytes());
  vector_.Set(row, value);
  return true;
}

Result<Vector> Output::Finish() {
  TRY(status_);
  return std::move(vector_);
}

Result<Vector> ForEachConstant(const Call& call, size_t index, Kernel kernel) {
  if (index >= call.arguments.size() || call[index].is_constant()) return kernel(call);
  std::vector<Vector> pieces;
  for (size_t begin = 0, end = 0; begin < call.rows; begin = end) {
    const Datum datum = DatumAt(call[index], begin);
    while (end < call.rows && DatumAt(call[index], end) == datum) ++end;
    const size_t rows = end - begin;
    std::vector<Vector> arguments;
    for (const Vector& argument : call.arguments) arguments.push_back(argument.Slice(begin, rows));
    arguments[index] = call[index].Repeat(begin, rows);
    const Call piece = {arguments, rows, call.result_type, call.context};
    // A row that is NULL anyway must not fail for what would be prepared for it.
    const Buffer nulls = NullsOf(piece);
    const bool all_null =
        !datum || (!nulls.empty() && nulls.view().find('\0') == std::string_view::npos);
    pieces.push_back(all_null ? Vector::Constant(Value::Null(call.result_type), rows)
                              : TRY(kernel(piece)));
  }
  return Concatenate(call.result_type, pieces);
}

Status KeepType(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments[0].type.id == bound.result_type.id) {
    bound.result_type = bound.argument_types[0] = arguments[0].type;
  }
  return Ok();
}

}  // namespace colonnade::sql
