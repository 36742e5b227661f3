#include <algorithm>
#include <limits>

#include "sql/exec/expr/evaluator.h"
#include "sql/exec/flow/operators.h"

namespace colonnade::sql::exec {
namespace {

constexpr uint32_t kNoRow = std::numeric_limits<uint32_t>::max();

// One call's place in its expansion.
struct Cursor {
  uint32_t source_row() const { return at < piece.batch.rows ? piece.source_rows[at] : kNoRow; }
  bool needs_piece() const { return expansion != nullptr && at == piece.batch.rows; }

  std::unique_ptr<Evaluator> evaluator;
  Batch arguments;
  std::unique_ptr<Expansion> expansion;  // Null once it is over.
  Expansion::Piece piece;
  uint32_t at = 0;
};

// The rows of the piece that were taken, and NULL where there was none to take.
Vector Padded(const Cursor& cursor, size_t column, Type type, std::span<const uint32_t> taken) {
  if (cursor.piece.batch.rows == 0) return Vector::Constant(Value::Null(type), taken.size());
  std::vector<uint32_t> rows(taken.begin(), taken.end());
  std::ranges::replace(rows, kNoRow, 0);
  Vector values = cursor.piece.batch.columns[column].Gather(rows).WithType(type);
  for (size_t row = 0; row < taken.size(); ++row) {
    if (taken[row] == kNoRow) values.SetNull(row);
  }
  return values;
}

class Expander final : public Operator {
 public:
  Expander(const op::Expand& expand, const Symbols& layout, FunctionContext& functions)
      : expand_(expand), functions_(functions) {
    for (const op::Expand::Call& call : expand.calls) {
      cursors_.push_back({std::make_unique<Evaluator>(call.call->arguments, layout, functions)});
    }
  }

  Result<Batch> Process(Batch input) override {
    input_ = std::move(input);
    last_source_ = kNoRow;
    for (size_t i = 0; i < cursors_.size(); ++i) {
      Cursor& cursor = cursors_[i];
      cursor.arguments = TRY(cursor.evaluator->Evaluate(input_));
      cursor.expansion = expand_.calls[i].call->function->Expand(cursor.arguments.columns,
                                                                 input_.rows, functions_);
    }
    return Continue();
  }

  bool has_more() const override {
    return std::ranges::any_of(cursors_, [](const Cursor& c) { return c.expansion != nullptr; });
  }

  Result<Batch> Continue() override {
    for (Cursor& cursor : cursors_) {
      if (!cursor.needs_piece()) continue;
      cursor.piece = TRY(cursor.expansion->Next());
      cursor.at = 0;
      if (cursor.piece.batch.rows == 0) cursor.expansion.reset();
    }
    Selection sources = Selection::WithRoom(kBatchRows);
    std::vector<std::vector<uint32_t>> taken(cursors_.size());
    Vector ordinals = Vector::Allocate(TypeId::kBigint, kBatchRows);
    while (sources.count < kBatchRows && std::ranges::none_of(cursors_, &Cursor::needs_piece)) {
      uint32_t source = kNoRow;
      for (const Cursor& cursor : cursors_) source = std::min(source, cursor.source_row());
      if (source == kNoRow) break;
      for (size_t i = 0; i < cursors_.size(); ++i) {
        taken[i].push_back(cursors_[i].source_row() == source ? cursors_[i].at++ : kNoRow);
      }
      ordinal_ = source == std::exchange(last_source_, source) ? ordinal_ + 1 : 1;
      ordinals.mutable_values<int64_t>()[sources.count] = ordinal_;
      sources.data()[sources.count++] = source;
    }
    if (sources.count == 0) return Batch();

    Batch output = SelectRows(input_, sources);
    for (size_t i = 0; i < cursors_.size(); ++i) {
      const Symbols& symbols = expand_.calls[i].symbols;
      for (size_t column = 0; column < symbols.size(); ++column) {
        output.columns.push_back(Padded(cursors_[i], column, symbols[column].type, taken[i]));
      }
    }
    if (expand_.ordinality) output.columns.push_back(ordinals.Slice(0, sources.count));
    return output;
  }

 private:
  const op::Expand& expand_;
  FunctionContext& functions_;
  std::vector<Cursor> cursors_;
  Batch input_;
  uint32_t last_source_ = kNoRow;
  int64_t ordinal_ = 0;
};

}  // namespace

OperatorFactory MakeExpansion(op::Expand expand, Symbols layout) {
  return [expand = std::move(expand), layout = std::move(layout)](FunctionContext& functions) {
    return std::make_unique<Expander>(expand, layout, functions);
  };
}

}  // namespace colonnade::sql::exec
