#include "sql/exec/join/matcher.h"

#include <algorithm>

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

}  // namespace

Matcher::Matcher(const JoinSpec& spec, JoinTable& table, FunctionContext& functions)
    : spec_(spec), table_(table), cursor_(table) {
  if (!spec.residual.empty()) residual_.emplace(spec.residual, spec.tested_layout, functions);
  if (spec.mark_test) test_.emplace(std::span(&spec.mark_test, 1), spec.tested_layout, functions);
}

Vector Matcher::NoneMatched(size_t rows) {
  return Vector::Flat(TypeId::kBoolean, rows, Buffer::Zeroed(rows));
}

void Matcher::Start(Batch keys, Batch input, Vector& matched, bool last) {
  keys_ = std::move(keys);
  input_ = std::move(input);
  matched_ = &matched;
  cursor_.Start(keys_);
  leftovers_due_ = last && spec_.probe_leftovers != Leftovers::kNone;
}

Result<Batch> Matcher::Continue() {
  if (cursor_.done()) return std::exchange(leftovers_due_, false) ? ProbeLeftovers() : Batch();

  const bool one_match_settles = !spec_.yields_pairs && spec_.build_leftovers == Leftovers::kNone;
  RowPairs pairs = cursor_.Next(one_match_settles && !residual_ && !test_,
                                one_match_settles ? matched_->values<uint8_t>() : nullptr);
  if (residual_ && pairs.probe.count > 0) {
    const Selection passed = TRY(residual_->Select(Combine(pairs, spec_.tested)));
    pairs = {Compose(pairs.probe.rows(), passed), Compose(pairs.build.rows(), passed)};
  }
  if (pairs.probe.count == 0) return Batch();
  if (spec_.probe_leftovers != Leftovers::kNone) TRY(NoteMatches(pairs));
  if (spec_.build_leftovers != Leftovers::kNone) table_.MarkMatched(pairs.build.rows());
  return spec_.yields_pairs ? Combine(pairs, spec_.output) : Batch();
}

// The table's columns serve as dictionaries, so no value is copied before it is used.
Batch Matcher::Combine(const RowPairs& pairs, const JoinSpec::Columns& columns) const {
  const std::span<const uint32_t> rows = pairs.probe.rows();
  const bool each_once =
      rows.size() == input_.rows && std::ranges::adjacent_find(rows, std::equal_to()) == rows.end();
  Batch batch = PickColumns(input_, columns.probe);
  if (!each_once) batch = SelectRows(batch, pairs.probe);
  for (const size_t position : columns.build) {
    batch.columns.push_back(
        Vector::Dictionary(table_.column(position), pairs.build.buffer, batch.rows));
  }
  return batch;
}

Status Matcher::NoteMatches(const RowPairs& pairs) {
  auto* matched = matched_->mutable_values<uint8_t>();
  if (test_) {
    const Vector truth = TRY(test_->Evaluate(Combine(pairs, spec_.tested))).columns[0];
    const VectorView<uint8_t> view = truth.view<uint8_t>();
    for (size_t i = 0; i < pairs.probe.count; ++i) {
      if (view.is_null(i)) {
        matched_->mutable_nulls()[pairs.probe[i]] = 1;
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

// This goes by the whole build side.
void Matcher::SettleUnknownMarks() {
  const bool has_null = spec_.table->has_null_key();
  if (spec_.key_is_mark_test && spec_.table->rows() > 0 &&
      (has_null || keys_.columns[0].nulls() != nullptr)) {
    uint8_t* unknown = matched_->mutable_nulls();
    const VectorView<char> key = keys_.columns[0].view<char>();
    for (size_t row = 0; row < input_.rows; ++row) unknown[row] = has_null || key.is_null(row);
  }
  if (matched_->nulls() == nullptr) return;
  uint8_t* unknown = matched_->mutable_nulls();
  for (size_t row = 0; row < input_.rows; ++row) unknown[row] &= ~matched_->values<uint8_t>()[row];
}

Batch Matcher::ProbeLeftovers() {
  SettleUnknownMarks();
  Batch batch =
      PickLeftovers(PickColumns(input_, spec_.output.probe), spec_.probe_leftovers, *matched_);
  for (const size_t position : spec_.output.build) {
    batch.columns.push_back(
        Vector::Constant(Value::Null(table_.column(position)->type()), batch.rows));
  }
  return batch;
}

Batch BuildLeftovers(const JoinSpec& spec, const JoinTable& table, size_t first, size_t count) {
  Batch rows{.rows = count};
  for (const size_t position : spec.output.probe) {
    rows.columns.push_back(Vector::Constant(Value::Null(spec.probe_layout[position].type), count));
  }
  for (const size_t position : spec.output.build) {
    rows.columns.push_back(table.column(position)->Slice(first, count));
  }
  return PickLeftovers(std::move(rows), spec.build_leftovers,
                       Vector::Flat(TypeId::kBoolean, count, table.matched().Slice(first, count)));
}

}  // namespace colonnade::sql::exec
