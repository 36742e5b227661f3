#include "sql/exec/aggregation/group_table.h"

#include <algorithm>

#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {

std::vector<PartialGroups> PartialGroups::Split(size_t partitions) const {
  std::vector<PartialGroups> parts(partitions);
  const auto deal = [&](const Batch& rows, const Buckets& buckets, auto put) {
    const Batch dealt = rows.Gather(buckets.rows);
    for (size_t i = 0; i < partitions; ++i) put(i, dealt.Slice(buckets.starts[i], buckets.size(i)));
  };
  const std::vector<uint32_t> partition_of = HashPartitions(keys.columns, keys.rows, partitions);
  const Buckets groups = Buckets::Of(partition_of, partitions);
  deal(keys, groups, [&](size_t i, Batch piece) { parts[i].keys = std::move(piece); });

  std::vector<uint32_t> renumbered;
  for (const aggregate::PartialStates& call : calls) {
    if (call.groups.empty() && call.rows.rows > 0) {
      deal(call.rows, groups,
           [&](size_t i, Batch piece) { parts[i].calls.push_back({std::move(piece)}); });
      continue;
    }
    if (renumbered.empty()) {
      renumbered.resize(keys.rows);
      for (uint32_t i = 0; i < keys.rows; ++i) {
        renumbered[groups.rows[i]] = i - groups.starts[partition_of[groups.rows[i]]];
      }
    }
    std::vector<uint32_t> partition_of_row;
    for (const uint32_t group : call.groups) partition_of_row.push_back(partition_of[group]);
    const Buckets rows = Buckets::Of(partition_of_row, partitions);
    deal(call.rows, rows, [&](size_t i, Batch piece) {
      aggregate::PartialStates& part = parts[i].calls.emplace_back(std::move(piece));
      for (const uint32_t row : std::span(rows.rows).subspan(rows.starts[i], rows.size(i))) {
        part.groups.push_back(renumbered[call.groups[row]]);
      }
    });
  }
  return parts;
}

size_t PartialGroups::EstimateBytes() const {
  size_t bytes = keys.EstimateBytes();
  for (const aggregate::PartialStates& call : calls) {
    bytes += call.rows.EstimateBytes() + call.groups.size() * sizeof(uint32_t);
  }
  return bytes;
}

GroupTable::GroupTable(const std::vector<Type>& key_types, std::span<const AggregateCall> calls,
                       MemoryAccount& memory)
    : calls_(calls), result_memory_(MemoryAccount::kUnlimited, &memory), charge_(memory) {
  if (!key_types.empty()) keys_.emplace(key_types);
  for (const AggregateCall& call : calls) {
    accumulators_.push_back(MakeAccumulator(call, result_memory_));
    accumulators_.back()->Resize(size());
  }
}

Status GroupTable::NumberGroups(std::span<const Vector> keys, size_t rows) {
  groups_.resize(rows);
  if (!keys_) return Ok();
  keys_->Insert(keys, rows, groups_.data());
  for (const auto& accumulator : accumulators_) accumulator->Resize(size());
  return CheckRowCount(size());
}

Status GroupTable::Add(std::span<const Vector> keys, const Batch& input) {
  TRY(NumberGroups(keys, input.rows));
  for (size_t i = 0; i < calls_.size(); ++i) {
    const Batch arguments = PickColumns(input, calls_[i].inputs);
    if (calls_[i].takes_states) {
      TRY(accumulators_[i]->Merge(arguments, groups_.data()));
      continue;
    }
    if (!calls_[i].filter) {
      TRY(accumulators_[i]->Update(arguments, keys_ ? groups_.data() : nullptr));
      continue;
    }
    const Selection passed = SelectTrue(input.columns[*calls_[i].filter]);
    if (passed.count == 0) continue;
    TRY(accumulators_[i]->Update(KeepRows(arguments, passed),
                                 keys_ ? Compose(groups_, passed).data() : nullptr));
  }
  return charge_.Set(bytes());
}

Status GroupTable::Merge(const PartialGroups& partial) {
  if (partial.keys.rows == 0) return Ok();
  TRY(NumberGroups(partial.keys.columns, partial.keys.rows));
  for (size_t i = 0; i < calls_.size(); ++i) {
    const aggregate::PartialStates& states = partial.calls[i];
    if (states.rows.rows == 0) continue;
    std::vector<uint32_t> targets = states.groups;
    for (uint32_t& group : targets) group = groups_[group];
    TRY(accumulators_[i]->Merge(states.rows, targets.empty() ? groups_.data() : targets.data()));
  }
  return charge_.Set(bytes());
}

size_t GroupTable::bytes() const {
  size_t bytes = keys_ ? keys_->bytes() : 0;
  for (const auto& accumulator : accumulators_) bytes += accumulator->bytes();
  return bytes;
}

Result<PartialGroups> GroupTable::Export() {
  PartialGroups partial{Keys()};
  for (const auto& accumulator : accumulators_) partial.calls.push_back(TRY(accumulator->Export()));
  return partial;
}

Result<Batch> GroupTable::Finish(FunctionContext& context) {
  Batch result = Keys();
  for (const auto& accumulator : accumulators_) {
    result.columns.push_back(TRY(accumulator->Finish(0, context)));
  }
  return result;
}

}  // namespace colonnade::sql::exec
