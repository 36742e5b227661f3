#include "sql/exec/aggregation/spilled_groups.h"

#include <algorithm>

#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {

GroupStreams::GroupStreams(std::vector<Type> key_types, std::span<const AggregateCall> calls)
    : key_types_(std::move(key_types)), calls_(calls) {
  size_t next_column = key_types_.size();
  for (const AggregateCall& call : calls) {
    const auto plain = call.distinct ? nullptr : aggregate::MakeAccumulator(*call.function);
    if (plain == nullptr) {
      places_.push_back({streams_++, key_types_.size(), call.inputs.size()});
    } else {
      places_.push_back({kStates, next_column, plain->Export()->rows.columns.size()});
      next_column += places_.back().columns;
    }
  }
}

Batch GroupStreams::RowsOf(const PartialGroups& partial, size_t stream) const {
  Batch rows = partial.keys;
  for (size_t call = 0; call < calls_.size(); ++call) {
    if (StreamOf(call) != stream) continue;
    const aggregate::PartialStates& states = partial.calls[call];
    if (stream != kStates) rows = rows.Gather(states.groups);
    rows.columns.insert(rows.columns.end(), states.rows.columns.begin(), states.rows.columns.end());
  }
  return rows;
}

PartialGroups GroupStreams::GroupsOf(const Batch& rows, size_t stream) const {
  PartialGroups partial{ColumnRange(rows, 0, key_types_.size())};
  for (const Place& place : places_) {
    partial.calls.push_back(
        {place.stream == stream ? ColumnRange(rows, place.first_column, place.columns) : Batch()});
  }
  return partial;
}

GroupScatter::GroupScatter(const GroupStreams& streams, int level, Environment& environment)
    : streams_(streams), level_(level) {
  while (scatters_.size() < streams.size()) {
    scatters_.emplace_back(streams.key_types().size(), kPartitions, level, environment);
  }
}

Status GroupScatter::Add(const PartialGroups& partial) {
  if (partial.keys.rows == 0) return Ok();
  for (size_t stream = 0; stream < streams_.size(); ++stream) {
    const Batch rows = streams_.RowsOf(partial, stream);
    for (size_t first = 0; first < rows.rows; first += kBatchRows) {
      TRY(Add(rows.Slice(first, std::min(kBatchRows, rows.rows - first)), stream));
    }
  }
  return Ok();
}

Result<std::vector<GroupPartition>> GroupScatter::Finish() {
  std::vector<GroupPartition> partitions(kPartitions, {.level = level_});
  for (Scatter& scatter : scatters_) {
    std::vector<StoredBatches> dealt = TRY(scatter.Finish());
    for (size_t i = 0; i < kPartitions; ++i) partitions[i].spilled.push_back(std::move(dealt[i]));
  }
  return partitions;
}

}  // namespace colonnade::sql::exec
