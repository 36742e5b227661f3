#include "sql/exec/window/state_builder.h"

#include <algorithm>

#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {

StateBuilder::StateBuilder(const WindowCall& call, size_t states, const Environment& environment)
    : call_(call),
      environment_(environment),
      states_(aggregate::MakeAccumulator(*call.function)),
      charge_(environment.memory()) {
  states_->Resize(states);
}

Status StateBuilder::Add(const Batch& rows, std::span<const uint32_t> states) {
  const Selection passed =
      call_.filter ? SelectTrue(rows.columns[*call_.filter]) : Selection::All(rows.rows);
  Selection targets = Compose(states, passed);
  const Batch kept = KeepRows(PickColumns(rows, call_.arguments), passed);
  for (size_t first = 0; first < kept.rows; first += kBatchRows) {
    TRY(states_->Update(kept.Slice(first, std::min(kBatchRows, kept.rows - first)),
                        targets.data() + first));
    TRY(charge_.Set(states_->bytes()));
  }
  return Ok();
}

Status StateBuilder::Merge(const Batch& partial, uint32_t state) {
  return states_->Merge(partial, std::vector(partial.rows, state).data());
}

Status StateBuilder::Combine(uint32_t target, uint32_t source) {
  targets_.push_back(target);
  sources_.push_back(source);
  return targets_.size() < kBatchRows ? Ok() : Flush();
}

Status StateBuilder::Flush() {
  TRY(states_->Combine(targets_, sources_));
  targets_.clear();
  sources_.clear();
  TRY(charge_.Set(states_->bytes()));
  return environment_.CheckCancelled();
}

Result<Batch> StateBuilder::Export() { return TRY(states_->Export()).rows; }

Result<Vector> StateBuilder::Finish(size_t first_state, FunctionContext& functions) {
  TRY(Flush());
  return states_->Finish(first_state, functions);
}

Result<Vector> StateBuilder::FinishFrames(uint32_t leaves, const Frames& frames,
                                          FunctionContext& functions) {
  constexpr uint32_t kMostToAddInOrder = 32;
  for (uint32_t node = leaves; node-- > 1;) {
    TRY(Combine(node, 2 * node));
    TRY(Combine(node, 2 * node + 1));
  }
  for (uint32_t row = 0; row < frames.size(); ++row) {
    const uint32_t result = 2 * leaves + row;
    for (const RowSpan piece : frames[row]) {
      uint32_t low = piece.begin + leaves;
      uint32_t high = piece.end + leaves;
      if (high - low <= kMostToAddInOrder) {
        while (low < high) TRY(Combine(result, low++));
      }
      for (; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1) TRY(Combine(result, low++));
        if (high % 2 == 1) TRY(Combine(result, --high));
      }
    }
  }
  return Finish(size_t{2} * leaves, functions);
}

}  // namespace colonnade::sql::exec
