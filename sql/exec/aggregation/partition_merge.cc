#include "sql/exec/aggregation/partition_merge.h"

namespace colonnade::sql::exec {
namespace {

// Keys that are still together then have the very same hash.
constexpr int kDeepestLevel = 12;

}  // namespace

PartitionMerge::PartitionMerge(const GroupStreams& streams, GroupPartition partition,
                               size_t expected_groups, Environment& environment)
    : streams_(streams), environment_(environment), expected_groups_(expected_groups) {
  waiting_.push_back(std::move(partition));
}

Result<PartitionMerge::Merged> PartitionMerge::Step(FunctionContext& functions) {
  if (scatter_) {
    TRY(SplitSome());
    return Merged();
  }
  if (table_ == nullptr) {
    partition_ = std::move(waiting_.back());
    waiting_.pop_back();
    is_one_large_group_ = false;
    NewTable();
  }
  if (TRY(MergeSome())) {
    if (2 * table_->bytes() > environment_.Allowance()) MakeSmaller();
    return Merged();
  }
  if (is_one_large_group_ && !TRY(FinishLargeCalls(functions))) return Merged();
  partition_ = {};
  return Merged{std::move(table_), std::exchange(large_results_, {})};
}

void PartitionMerge::Rewind() { stream_ = next_block_ = next_held_ = 0; }

void PartitionMerge::NewTable() {
  Rewind();
  table_ =
      std::make_unique<GroupTable>(streams_.key_types(), streams_.calls(), environment_.memory());
  table_->MakeRoom(std::exchange(expected_groups_, 0));
}

const StoredBatch* PartitionMerge::NextBlock() {
  for (; stream_ < partition_.spilled.size(); ++stream_, next_block_ = 0) {
    const StoredBatches& blocks = partition_.spilled[stream_];
    if (next_block_ < blocks.size()) return &blocks[next_block_++];
  }
  return nullptr;
}

bool PartitionMerge::IsLarge(size_t call) const {
  return is_one_large_group_ && LargeCall::Suits(streams_.calls()[call]);
}

// False if nothing was left.
Result<bool> PartitionMerge::MergeSome() {
  PartialGroups partial;
  if (const StoredBatch* block = NextBlock()) {
    for (size_t call = 0; call < streams_.calls().size(); ++call) {
      if (streams_.StreamOf(call) == stream_ && IsLarge(call)) return true;
    }
    partial = streams_.GroupsOf(TRY(block->Load()), stream_);
  } else if (next_held_ < partition_.held.size()) {
    partial = partition_.held[next_held_++];
    for (size_t call = 0; call < partial.calls.size(); ++call) {
      if (IsLarge(call)) partial.calls[call] = {};
    }
  } else {
    return false;
  }
  TRY(table_->Merge(partial));
  return true;
}

void PartitionMerge::MakeSmaller() {
  if (is_one_large_group_ || partition_.level == kDeepestLevel) return;
  const bool has_all_keys =
      streams_.key_types().empty() || (partition_.held.empty() && stream_ != GroupStreams::kStates);
  if (table_->size() == 1 && has_all_keys) {
    is_one_large_group_ = true;
    NewTable();
  } else if (table_->size() > 1 || (streams_.size() > 1 && !partition_.held.empty())) {
    table_.reset();
    Rewind();
    scatter_.emplace(streams_, partition_.level + 1, environment_);
  }
}

Status PartitionMerge::SplitSome() {
  if (const StoredBatch* block = NextBlock()) return scatter_->Add(TRY(block->Load()), stream_);
  if (next_held_ < partition_.held.size()) return scatter_->Add(partition_.held[next_held_++]);
  for (GroupPartition& part : TRY(scatter_->Finish())) {
    if (!part.spilled[GroupStreams::kStates].empty()) waiting_.push_back(std::move(part));
  }
  scatter_.reset();
  return Ok();
}

// True once all have their results.
Result<bool> PartitionMerge::FinishLargeCalls(FunctionContext& functions) {
  const size_t calls = streams_.calls().size();
  while (large_results_.size() < calls && !IsLarge(large_results_.size())) {
    large_results_.emplace_back();
  }
  const size_t call = large_results_.size();
  if (call == calls) return true;
  if (!large_call_) {
    const size_t stream = streams_.StreamOf(call);
    StoredBatches rows;
    if (!partition_.spilled.empty()) rows = std::move(partition_.spilled[stream]);
    for (const PartialGroups& held : partition_.held) {
      AppendInBlocks(streams_.RowsOf(held, stream), rows);
    }
    large_call_.emplace(streams_.calls()[call], std::move(rows), streams_.key_types().size(),
                        environment_);
  }
  if (std::optional<Value> result = TRY(large_call_->Step(functions))) {
    large_results_.push_back(std::move(result));
    large_call_.reset();
  }
  return false;
}

}  // namespace colonnade::sql::exec
