#include "sql/exec/sort/external_sort.h"

#include <algorithm>
#include <string>

#include "sql/exec/rows/memory_charge.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/sort/order.h"

namespace colonnade::sql::exec {

class ExternalSort::Merger {
 public:
  Merger(const Keys& keys, MemoryAccount& memory) : keys_(keys), charge_(memory) {}

  // A block and its keys are held at a time.
  static size_t BytesToRead(const StoredBatches& run) {
    return 2 * std::ranges::max(run, {}, &StoredBatch::bytes).bytes();
  }

  Status Add(StoredBatches run) {
    TRY(charge_.Grow(BytesToRead(run)));
    spent_.push_back(heads_.size());
    heads_.push_back({std::move(run)});
    return Ok();
  }
  size_t runs() const { return heads_.size(); }
  size_t bytes() const { return charge_.bytes(); }

  // Stops at the end of any run's block.
  Result<std::optional<Batch>> Next() {
    for (const uint32_t run : std::exchange(spent_, {})) TRY(Refill(run));
    if (heap_.empty()) return std::nullopt;
    std::vector<std::pair<uint32_t, uint32_t>> picks;  // A run, and a row of its block.
    std::vector<uint32_t> touched;
    for (size_t steps = 0; steps < kBatchRows && spent_.empty(); ++steps) {
      const auto [key, run] = heap_[0];
      Head& head = heads_[run];
      if (head.row == head.first_unsent) touched.push_back(run);
      if (!keys_.distinct || last_key_ != key) picks.emplace_back(run, head.row);
      if (keys_.distinct) last_key_ = key;
      if (++head.row < head.block.rows) {
        heap_[0].first = head.key();
      } else {
        spent_.push_back(run);
        heap_[0] = heap_.back();
        heap_.pop_back();
      }
      SiftDown();
    }
    return Collect(touched, picks);
  }

 private:
  struct Head {
    std::string_view key() const { return keys.values<StringRef>()[row].view(); }

    StoredBatches run;
    size_t next_block = 0;
    Batch block;
    Vector keys;
    uint32_t row = 0;
    uint32_t first_unsent = 0;
    uint32_t shift = 0;  // From a row of the block to its place among those being collected.
  };

  Status Refill(uint32_t run) {
    Head& head = heads_[run];
    if (head.next_block == head.run.size()) {
      head = {};
      return Ok();
    }
    head.block = TRY(std::exchange(head.run[head.next_block++], {}).Load());
    head.keys =
        EncodeKeys(PickColumns(head.block, keys_.columns).columns, keys_.orders, head.block.rows);
    head.row = head.first_unsent = 0;
    heap_.emplace_back(head.key(), run);
    std::ranges::push_heap(heap_, std::greater());
    return Ok();
  }

  void SiftDown() {
    for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (heap_[at] < heap_[child]) return;
      std::swap(heap_[at], heap_[child]);
    }
  }

  Batch Collect(std::span<const uint32_t> touched,
                std::span<const std::pair<uint32_t, uint32_t>> picks) {
    std::vector<Batch> pieces;
    uint32_t count = 0;
    for (const uint32_t run : touched) {
      Head& head = heads_[run];
      head.shift = count - head.first_unsent;
      pieces.push_back(head.block.Slice(head.first_unsent, head.row - head.first_unsent));
      count += pieces.back().rows;
      head.first_unsent = head.row;
    }
    std::vector<uint32_t> rows;
    rows.reserve(picks.size());
    for (const auto& [run, row] : picks) rows.push_back(row + heads_[run].shift);
    return Concatenate(pieces).Gather(rows);
  }

  const Keys& keys_;
  MemoryCharge charge_;
  std::vector<Head> heads_;
  std::vector<std::pair<std::string_view, uint32_t>> heap_;  // The least key first.
  std::vector<uint32_t> spent_;
  std::optional<std::string> last_key_;
};

ExternalSort::ExternalSort(StoredBatches rows, Keys keys, Environment& environment)
    : keys_(std::move(keys)),
      environment_(environment),
      spiller_(environment),
      unsorted_(std::move(rows)) {
  std::erase_if(unsorted_, [](const StoredBatch& batch) { return batch.rows() == 0; });
  const size_t bytes = environment.WorkBytes();
  chunks_ = ChunksOf(unsorted_, bytes / kSortBytesPerRow, bytes);
  runs_.resize(chunks_.size());
}

ExternalSort::~ExternalSort() = default;

size_t ExternalSort::BlockBytes() const {
  return std::min(size_t{128} << 10, environment_.WorkBytes() / 8);
}

std::unique_ptr<Stage> ExternalSort::WriteRuns() {
  next_chunk_ = chunks_.size();
  return ForEach(chunks_.size(), [this](size_t number) { return WriteRun(number); });
}

Status ExternalSort::WriteRun(size_t number) {
  const std::span<StoredBatch> chunk = chunks_[number];
  MemoryCharge charge(environment_.memory());
  TRY(charge.Grow(2 * BytesIn(chunk) + RowsIn(chunk) * kSortBytesPerRow));
  const Batch rows = TRY(TakeTogether(chunk));
  const std::vector<uint32_t> order =
      SortedOrder(PickColumns(rows, keys_.columns).columns, keys_.orders, rows.rows);
  return spiller_.WriteBlocks(rows.Gather(order), BlockBytes(), runs_[number]);
}

Status ExternalSort::BeginMerge() {
  if (runs_.empty()) runs_.swap(merged_runs_);
  if (merged_runs_.empty()) spiller_.LetGo();  // So that each pass frees the file of the last.
  const size_t room = environment_.Allowance() / 2;
  merger_ = std::make_unique<Merger>(keys_, environment_.memory());
  for (; !runs_.empty() && (merger_->runs() < 2 || merger_->bytes() < room); runs_.pop_front()) {
    TRY(merger_->Add(std::move(runs_.front())));
  }
  if (!runs_.empty() || !merged_runs_.empty()) merged_runs_.emplace_back();
  return Ok();
}

Result<std::optional<Batch>> ExternalSort::Next() {
  if (next_chunk_ < chunks_.size()) {
    TRY(WriteRun(next_chunk_++));
    return Batch();
  }
  if (merger_ == nullptr) TRY(BeginMerge());
  std::optional<Batch> batch = TRY(merger_->Next());
  if (merged_runs_.empty()) return batch;
  if (batch) {
    TRY(spiller_.WriteBlocks(*batch, BlockBytes(), merged_runs_.back()));
  } else {
    merger_.reset();
  }
  return Batch();
}

}  // namespace colonnade::sql::exec
