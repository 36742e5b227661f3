#include "sql/exec/expr/logic.h"

#include <algorithm>
#include <cstring>

#include "sql/exec/expr/comparison.h"

namespace colonnade::sql::exec {

Vector Not(const Vector& truth) {
  const Vector flat = truth.Flatten();
  Vector result = Vector::Allocate(TypeId::kBoolean, flat.size());
  std::transform(flat.values<uint8_t>(), flat.values<uint8_t>() + flat.size(),
                 result.mutable_values<uint8_t>(), [](uint8_t value) { return value == 0; });
  result.set_nulls(flat.null_buffer());
  return result;
}

Vector NullFlags(const Vector& values) {
  const size_t rows = values.size();
  if (values.nulls() == nullptr) return Vector::Constant(Value::Boolean(false), rows);
  if (values.is_flat()) return Vector::Flat(TypeId::kBoolean, rows, values.null_buffer());
  Vector flags = Vector::Allocate(TypeId::kBoolean, rows);
  const VectorView<char> view = values.view<char>();
  auto* out = flags.mutable_values<uint8_t>();
  for (size_t row = 0; row < rows; ++row) out[row] = view.is_null(row);
  return flags;
}

Vector AnyEqual(const Vector& operand, std::span<const Vector> candidates) {
  const size_t rows = operand.size();
  const Vector flat = operand.Flatten();
  Vector result = Vector::Flat(TypeId::kBoolean, rows, Buffer::Zeroed(rows));
  auto* found = result.mutable_values<uint8_t>();
  uint8_t* unknown = nullptr;
  for (const Vector& candidate : candidates) {
    const Vector equal = CompareVectors(Comparison::kEqual, flat, candidate);
    const auto* values = equal.values<uint8_t>();
    const uint8_t* nulls = equal.nulls();
    if (nulls == nullptr) {
      for (size_t row = 0; row < rows; ++row) found[row] |= values[row];
      continue;
    }
    unknown = result.mutable_nulls();
    for (size_t row = 0; row < rows; ++row) found[row] |= values[row] & ~nulls[row];
    for (size_t row = 0; row < rows; ++row) unknown[row] |= nulls[row];
  }
  for (size_t row = 0; unknown != nullptr && row < rows; ++row) unknown[row] &= ~found[row];
  return result;
}

Selection TakeTrue(Selection& rows, const Vector& truth) {
  const VectorView<uint8_t> view = truth.view<uint8_t>();
  Selection taken = Selection::WithRoom(rows.count);
  Selection rest = Selection::WithRoom(rows.count);
  uint32_t* to_taken = taken.data();
  uint32_t* to_rest = rest.data();
  const std::span<const uint32_t> from = rows.rows();
  for (size_t i = 0; i < from.size(); ++i) {
    const bool is_null = view.is_null(i);
    const bool is_true = (view[i] != 0) & !is_null;
    *to_taken = *to_rest = from[i];
    to_taken += is_true;
    to_rest += !is_true;
  }
  taken.count = to_taken - taken.data();
  rest.count = to_rest - rest.data();
  rows = std::move(rest);
  return taken;
}

Connective::Connective(bool deciding, size_t rows)
    : deciding_(deciding),
      result_(Vector::Allocate(TypeId::kBoolean, rows)),
      undecided_(Selection::All(rows)) {
  std::memset(result_.mutable_values<uint8_t>(), !deciding, rows);
}

void Connective::Add(const Vector& term) {
  const Vector flat = term.Flatten();
  const auto* values = flat.values<uint8_t>();
  const uint8_t* nulls = flat.nulls();
  auto* out = result_.mutable_values<uint8_t>();
  uint8_t* out_nulls = nulls || result_.nulls() ? result_.mutable_nulls() : nullptr;
  const uint8_t deciding = deciding_;
  // The old list is not overwritten: vectors that were selected by it may share it.
  const std::span<const uint32_t> rows = undecided_.rows();
  Selection rest = Selection::WithRoom(rows.size());
  uint32_t* next = rest.data();
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t row = rows[i];
    const bool is_null = nulls != nullptr && nulls[i] != 0;
    const bool decides = (values[i] == deciding) & !is_null;
    out[row] = decides == deciding;
    if (out_nulls != nullptr) out_nulls[row] = (out_nulls[row] | is_null) & !decides;
    *next = row;
    next += !decides;
  }
  rest.count = next - rest.data();
  undecided_ = std::move(rest);
}

void Patchwork::Put(const Selection& rows, const Vector& values) {
  if (rows.count == rows_) {
    result_ = values;
    borrowed_ = true;
    return;
  }
  const auto scatter = [&](std::span<const uint32_t> targets, const Vector& source) {
    VisitPhysical(type_.physical(), [&]<typename T>() {
      const VectorView<T> view = source.view<T>();
      T* out = result_->mutable_values<T>();
      for (size_t i = 0; i < targets.size(); ++i) out[targets[i]] = view[i];
      if (view.nulls == nullptr && result_->nulls() == nullptr) return;
      uint8_t* nulls = result_->mutable_nulls();
      for (size_t i = 0; i < targets.size(); ++i) nulls[targets[i]] = view.is_null(i);
    });
    if (source.heap() != nullptr) result_->mutable_heap().Retain(source.heap());
  };
  if (!result_ || borrowed_) {
    const std::optional<Vector> whole = std::exchange(result_, Vector::Allocate(type_, rows_));
    if (whole) scatter(Selection::All(rows_).rows(), *whole);
    borrowed_ = false;
  }
  scatter(rows.rows(), values);
}

std::unique_ptr<ConstantSet> ConstantSet::Of(std::span<const ExprPtr> list) {
  constexpr size_t kMostToCompare = 8;
  const auto is_constant = [](const ExprPtr& item) { return item->is(Expr::Kind::kConstant); };
  if (list.size() <= kMostToCompare || !std::ranges::all_of(list, is_constant)) return nullptr;
  std::vector<Value> values;
  for (const ExprPtr& item : list) {
    if (!item->value.is_null()) values.push_back(item->value);
  }
  auto set = std::make_unique<ConstantSet>(list[0]->type);
  set->has_null_ = values.size() < list.size();
  const Vector column = Vector::FromValues(list[0]->type, values);
  std::vector<uint32_t> numbers(values.size());
  if (!values.empty()) set->table_.Insert({&column, 1}, values.size(), numbers.data());
  return set;
}

Vector ConstantSet::Contains(const Vector& operand) const {
  const size_t rows = operand.size();
  std::vector<uint32_t> numbers(rows);
  table_.Find({&operand, 1}, rows, numbers.data());
  Vector result = Vector::Allocate(TypeId::kBoolean, rows);
  auto* found = result.mutable_values<uint8_t>();
  for (size_t row = 0; row < rows; ++row) found[row] = numbers[row] != KeyTable::kAbsent;
  if (!has_null_ && operand.nulls() == nullptr) return result;
  uint8_t* nulls = result.mutable_nulls();
  for (size_t row = 0; row < rows; ++row) {
    nulls[row] = operand.IsNull(row) || (has_null_ && found[row] == 0);
  }
  return result;
}

}  // namespace colonnade::sql::exec
