#include "sql/exec/aggregation/large_call.h"

#include "sql/exec/expr/logic.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

size_t ArgumentsOf(const AggregateCall& call) { return call.inputs.size() - call.orders.size(); }

// By WITHIN GROUP, or else by the arguments.
ExternalSort::Keys SortKeysOf(const AggregateCall& call, size_t first_input) {
  const size_t arguments = ArgumentsOf(call);
  const bool is_ordered_set = aggregate::ImplementationOf(*call.function).ordered_set;
  ExternalSort::Keys keys{.distinct = call.distinct};
  for (size_t i = 0; is_ordered_set && i < call.orders.size(); ++i) {
    keys.columns.push_back(first_input + arguments + i);
    keys.orders.push_back(call.orders[i]);
  }
  for (size_t i = 0; !is_ordered_set && i < arguments; ++i) keys.columns.push_back(first_input + i);
  keys.orders.resize(keys.columns.size());
  return keys;
}

}  // namespace

bool LargeCall::Suits(const AggregateCall& call) {
  if (aggregate::MakeAccumulator(*call.function) != nullptr) return call.distinct;
  return aggregate::ImplementationOf(*call.function).pick != nullptr;
}

LargeCall::LargeCall(const AggregateCall& call, StoredBatches rows, size_t keys,
                     Environment& environment)
    : call_(call),
      keys_(keys),
      sorted_(std::move(rows), SortKeysOf(call, keys), environment),
      accumulator_(aggregate::MakeAccumulator(*call.function)),
      values_(environment) {
  if (accumulator_ != nullptr) accumulator_->Resize(1);
}

Result<std::optional<Value>> LargeCall::Step(FunctionContext& functions) {
  const std::optional<Batch> rows = TRY(sorted_.Next());
  if (!rows) return TRY(Finish(functions));
  if (rows->rows > 0) TRY(Take(ColumnRange(*rows, keys_, ArgumentsOf(call_))));
  return std::nullopt;
}

Status LargeCall::Take(const Batch& arguments) {
  if (accumulator_ != nullptr) return accumulator_->Update(arguments, nullptr);
  const Vector& values = arguments.columns.back();
  const Selection present = SelectTrue(Not(NullFlags(values)));
  if (present.count == 0) return Ok();
  if (direct_.is_null()) direct_ = arguments.columns[0].Get(present[0]);
  return values_.Append({{values.Gather(present.rows())}, present.count});
}

Result<Value> LargeCall::Finish(FunctionContext& functions) {
  if (accumulator_ != nullptr) return TRY(accumulator_->Finish(0, functions)).Get(0);
  TRY(values_.Flush());
  const Type type = call_.function->result_type;
  if (values_.size() == 0) return Value::Null(type);
  NumberedRows::Cursor cursor(values_);
  const auto at = [&](size_t position) -> Result<Value> {
    const size_t row = TRY(cursor.Seek(position));
    return cursor.block().columns[0].Get(row);
  };
  return aggregate::ImplementationOf(*call_.function).pick({values_.size(), at}, direct_, type);
}

}  // namespace colonnade::sql::exec
