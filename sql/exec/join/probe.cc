#include "sql/exec/join/probe.h"

#include <algorithm>
#include <optional>

#include "sql/exec/expr/evaluator.h"

namespace colonnade::sql::exec {
namespace {

// Of the rows of one side, given a flat boolean that tells which were matched.
Batch PickLeftovers(Batch rows, Leftovers wanted, const Vector& matched) {
  if (wanted == Leftovers::kAllWithMark) {
    rows.columns.push_back(matched);
    return rows;
  }
  const Selection kept =
      SelectFlagged(matched.values<uint8_t>(), rows.rows, wanted == Leftovers::kMatched);
  return KeepRows(std::move(rows), kept);
}

class Probe final : public Operator {
 public:
  Probe(const JoinSpec& spec, FunctionContext& functions)
      : spec_(spec), keys_(spec.probe_keys, spec.probe_layout, functions), cursor_(*spec.table) {
    if (!spec.residual.empty()) residual_.emplace(spec.residual, spec.tested_layout, functions);
    if (spec.mark_test) test_.emplace(std::span(&spec.mark_test, 1), spec.tested_layout, functions);
  }

  Result<Batch> Process(Batch input) override {
    input_ = std::move(input);
    const bool tracks_matches = spec_.probe_leftovers != Leftovers::kNone;
    if (spec_.table->rows() == 0 && !tracks_matches) return Batch();
    key_values_ = TRY(keys_.Evaluate(input_));
    cursor_.Start(key_values_);
    if (tracks_matches) {
      matched_ = Vector::Flat(TypeId::kBoolean, input_.rows, Buffer::Zeroed(input_.rows));
    }
    leftovers_due_ = tracks_matches;
    return Continue();
  }

  bool has_more() const override { return !cursor_.done() || leftovers_due_; }

  Result<Batch> Continue() override {
    if (cursor_.done()) return std::exchange(leftovers_due_, false) ? ProbeLeftovers() : Batch();

    const bool one_match_settles = !spec_.yields_pairs && spec_.build_leftovers == Leftovers::kNone;
    RowPairs pairs = cursor_.Next(one_match_settles && !residual_ && !test_,
                                  one_match_settles ? matched_.values<uint8_t>() : nullptr);
    if (residual_ && pairs.probe.count > 0) {
      const Selection passed = TRY(residual_->Select(Combine(pairs, spec_.tested)));
      pairs = {Compose(pairs.probe.rows(), passed), Compose(pairs.build.rows(), passed)};
    }
    if (pairs.probe.count == 0) return Batch();
    if (leftovers_due_) TRY(NoteMatches(pairs));
    if (spec_.build_leftovers != Leftovers::kNone) spec_.table->MarkMatched(pairs.build.rows());
    return spec_.yields_pairs ? Combine(pairs, spec_.output) : Batch();
  }

 private:
  // The table's columns serve as dictionaries, so no value is copied before it is used.
  Batch Combine(const RowPairs& pairs, const JoinSpec::Columns& columns) const {
    const std::span<const uint32_t> rows = pairs.probe.rows();
    const bool each_once = rows.size() == input_.rows &&
                           std::ranges::adjacent_find(rows, std::equal_to()) == rows.end();
    Batch batch = PickColumns(input_, columns.probe);
    if (!each_once) batch = SelectRows(batch, pairs.probe);
    for (const size_t position : columns.build) {
      batch.columns.push_back(
          Vector::Dictionary(spec_.table->column(position), pairs.build.buffer, batch.rows));
    }
    return batch;
  }

  Status NoteMatches(const RowPairs& pairs) {
    auto* matched = matched_.mutable_values<uint8_t>();
    if (test_) {
      const Vector truth = TRY(test_->Evaluate(Combine(pairs, spec_.tested))).columns[0];
      const VectorView<uint8_t> view = truth.view<uint8_t>();
      for (size_t i = 0; i < pairs.probe.count; ++i) {
        if (view.is_null(i)) {
          matched_.mutable_nulls()[pairs.probe[i]] = 1;
        } else {
          matched[pairs.probe[i]] |= view[i];
        }
      }
      return Ok();
    }
    for (const uint32_t row : pairs.probe.rows()) {
      if (spec_.at_most_one_match && matched[row] != 0) {
        return Error(sqlstate::kCardinalityViolation,
                     "more than one row returned by a subquery used as an expression");
      }
      matched[row] = 1;
    }
    return Ok();
  }

  void SettleUnknownMarks() {
    const bool has_null = spec_.table->has_null_key();
    if (spec_.key_is_mark_test && spec_.table->rows() > 0 &&
        (has_null || key_values_.columns[0].nulls() != nullptr)) {
      uint8_t* unknown = matched_.mutable_nulls();
      const VectorView<char> key = key_values_.columns[0].view<char>();
      for (size_t row = 0; row < input_.rows; ++row) unknown[row] = has_null || key.is_null(row);
    }
    if (matched_.nulls() == nullptr) return;
    uint8_t* unknown = matched_.mutable_nulls();
    for (size_t row = 0; row < input_.rows; ++row) unknown[row] &= ~matched_.values<uint8_t>()[row];
  }

  Batch ProbeLeftovers() {
    SettleUnknownMarks();
    Batch batch =
        PickLeftovers(PickColumns(input_, spec_.output.probe), spec_.probe_leftovers, matched_);
    for (const size_t position : spec_.output.build) {
      batch.columns.push_back(
          Vector::Constant(Value::Null(spec_.table->column(position)->type()), batch.rows));
    }
    return batch;
  }

  const JoinSpec& spec_;
  Evaluator keys_;
  std::optional<Evaluator> residual_;
  std::optional<Evaluator> test_;
  JoinTable::Cursor cursor_;
  Batch input_;
  Batch key_values_;
  Vector matched_;
  bool leftovers_due_ = false;
};

class BuildLeftovers final : public Source {
 public:
  explicit BuildLeftovers(std::shared_ptr<const JoinSpec> spec) : spec_(std::move(spec)) {}

  Result<size_t> Begin() override { return CountMorsels(spec_->table->rows()); }

  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext&) override {
    const JoinTable& table = *spec_->table;
    Batch all{.rows = table.rows()};
    for (const size_t position : spec_->output.probe) {
      all.columns.push_back(
          Vector::Constant(Value::Null(spec_->probe_layout[position].type), all.rows));
    }
    for (const size_t position : spec_->output.build)
      all.columns.push_back(*table.column(position));
    const Batch matched = {{Vector::Flat(TypeId::kBoolean, all.rows, table.matched())}, all.rows};
    return ReadBatch(PickLeftovers(MorselOf(all, morsel), spec_->build_leftovers,
                                   MorselOf(matched, morsel).columns[0]));
  }

 private:
  const std::shared_ptr<const JoinSpec> spec_;
};

}  // namespace

OperatorFactory MakeProbe(std::shared_ptr<const JoinSpec> spec) {
  return [spec = std::move(spec)](FunctionContext& functions) {
    return std::make_unique<Probe>(*spec, functions);
  };
}

std::shared_ptr<Source> MakeBuildLeftovers(std::shared_ptr<const JoinSpec> spec) {
  return std::make_shared<BuildLeftovers>(std::move(spec));
}

}  // namespace colonnade::sql::exec
