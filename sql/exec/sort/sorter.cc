#include "sql/exec/sort/sorter.h"

#include <algorithm>
#include <cstring>

#include "base/random.h"
#include "sql/exec/expr/comparison.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/sort/order.h"

namespace colonnade::sql::exec {
namespace {

// The rows whose value sorts before the limit, a constant, and those whose value ties with it.
std::pair<Selection, Selection> BeforeAndTied(const Vector& values, const Vector& limit,
                                              KeyOrder order) {
  const size_t rows = values.size();
  const Vector flat = values.Flatten();
  Vector before =
      CompareVectors(order.descending ? Comparison::kGreater : Comparison::kLess, flat, limit);
  auto* flags = before.mutable_values<uint8_t>();
  const bool limit_is_null = limit.IsNull(0);
  for (size_t row = 0; before.nulls() != nullptr && row < rows; ++row) {
    if (before.nulls()[row] == 0) continue;
    const bool is_null = flat.IsNull(row);
    flags[row] = is_null != limit_is_null && is_null == order.nulls_first;
  }
  return {SelectFlagged(flags, rows),
          SelectTrue(CompareVectors(Comparison::kNotDistinct, flat, limit))};
}

uint64_t PrefixOf(std::string_view key) {
  uint64_t prefix = 0;
  std::memcpy(&prefix, key.data(), std::min(key.size(), sizeof prefix));
  return __builtin_bswap64(prefix);
}

class ColumnPicker final : public MorselReader {
 public:
  ColumnPicker(std::unique_ptr<MorselReader> reader, std::span<const size_t> columns)
      : reader_(std::move(reader)), columns_(columns) {}

  Result<std::optional<Batch>> Next() override {
    std::optional<Batch> batch = TRY(reader_->Next());
    if (batch && batch->rows > 0) batch = PickColumns(*batch, columns_);
    return batch;
  }

 private:
  const std::unique_ptr<MorselReader> reader_;
  const std::span<const size_t> columns_;
};

}  // namespace

// Candidates pile up and are cut back now and then. The last that stays bars worse rows from then
// on.
class Sorter::TopRows final : public Local {
 public:
  explicit TopRows(Sorter& sorter) : sorter_(sorter), charge_(sorter.environment().memory()) {}

  Status Consume(Batch batch, uint64_t morsel) override {
    if (!first_morsel_) first_morsel_ = morsel;
    if (bar_) batch = KeepRows(batch, BeforeBar(batch));
    if (batch.rows == 0) return Ok();
    if (is_too_many_) return sorter_.store()->Consume(std::move(batch), morsel);
    TRY(charge_.Grow(batch.EstimateBytes() + batch.rows * kSortBytesPerRow));
    rows_ += batch.rows;
    candidates_.push_back(Compact(batch));
    constexpr size_t kFewestToCut = 256;
    if (rows_ >= 2 * *sorter_.top_ + kFewestToCut) TRY(Cut());
    is_too_many_ = 2 * charge_.bytes() > sorter_.environment().Allowance();
    return is_too_many_ ? HandOver() : Ok();
  }

  Status Finish() override {
    if (rows_ > *sorter_.top_) TRY(Cut());
    return HandOver();
  }

 private:
  Status HandOver() {
    StoredBatches blocks;
    for (const Batch& batch : std::exchange(candidates_, {})) AppendInBlocks(batch, blocks);
    rows_ = 0;
    charge_.Clear();
    for (StoredBatch& block : blocks) {
      TRY(sorter_.store()->Consume(std::move(block.in_memory()), *first_morsel_));
    }
    return Ok();
  }

  Selection BeforeBar(const Batch& batch) const {
    std::vector<uint8_t> passes(batch.rows);
    Selection tied;
    for (size_t key = 0; key < sorter_.orders().size(); ++key) {
      const Vector values = key == 0 ? batch.columns[0] : batch.columns[key].Gather(tied.rows());
      auto [before, still_tied] =
          BeforeAndTied(values, bar_->columns[key].Repeat(0, values.size()), sorter_.orders()[key]);
      for (const uint32_t row : before.rows()) passes[key == 0 ? row : tied[row]] = 1;
      tied = key == 0 ? std::move(still_tied) : Compose(tied.rows(), still_tied);
      if (tied.count == 0) break;
    }
    return SelectFlagged(passes.data(), batch.rows);
  }

  Status Cut() {
    const Batch all = Concatenate(candidates_);
    std::vector<uint32_t> order = SortedOrder(sorter_.KeysOf(all), sorter_.orders(), all.rows);
    order.resize(rows_ = *sorter_.top_);
    candidates_ = {Compact(all.Gather(order))};
    bar_ = Compact(candidates_[0].Slice(rows_ - 1, 1));
    return charge_.Set(candidates_[0].EstimateBytes());
  }

  Sorter& sorter_;
  MemoryCharge charge_;
  std::vector<Batch> candidates_;
  size_t rows_ = 0;
  std::optional<Batch> bar_;
  std::optional<uint64_t> first_morsel_;
  bool is_too_many_ = false;  // For memory. All that pass the bar are then sorted.
};

std::unique_ptr<Sink::Local> Sorter::NewLocal() {
  if (top_ > 0) return std::make_unique<TopRows>(*this);
  return PartitionedSort::NewLocal();
}

size_t Sorter::PlanPartitions(size_t wanted) {
  constexpr size_t kSamplesPerPartition = 32;
  const uint64_t gap = store()->rows() / (wanted * kSamplesPerPartition);
  Random random(0);
  std::vector<std::string> samples;
  uint64_t next = 0;
  for (StoredBatch& stored : store()->batches()) {
    const Batch& batch = stored.in_memory();
    for (; next < batch.rows; next += 1 + random.Below(2 * gap)) {
      std::string& sample = samples.emplace_back();
      for (size_t key = 0; key < orders().size(); ++key) {
        AppendKey(batch.columns[key], next, orders()[key], sample);
      }
    }
    next -= batch.rows;
  }
  std::ranges::sort(samples);
  for (size_t i = 1; i < wanted; ++i) splitters_.push_back(samples[i * samples.size() / wanted]);
  splitters_.erase(std::unique(splitters_.begin(), splitters_.end()), splitters_.end());
  return splitters_.size() + 1;
}

std::vector<uint32_t> Sorter::PartitionsOf(const Batch& rows, size_t /*partitions*/) const {
  std::vector<uint64_t> prefixes;
  for (const std::string& splitter : splitters_) prefixes.push_back(PrefixOf(splitter));
  const Vector keys = EncodeKeys(KeysOf(rows), orders(), rows.rows);
  std::vector<uint32_t> numbers(rows.rows);
  for (size_t row = 0; row < rows.rows; ++row) {
    const std::string_view key = keys.values<StringRef>()[row].view();
    const uint64_t prefix = PrefixOf(key);
    size_t low = 0;
    for (size_t count = prefixes.size() + 1; count > 1;) {
      const size_t half = count / 2;
      const size_t at = low + half - 1;
      const bool reached = prefixes[at] == prefix ? splitters_[at] <= key : prefixes[at] < prefix;
      low += reached ? half : 0;
      count -= half;
    }
    numbers[row] = low;
  }
  return numbers;
}

Result<std::unique_ptr<MorselReader>> Sorter::Yield(const Batch& rows,
                                                    std::span<const uint32_t> order,
                                                    std::unique_ptr<MemoryCharge> charge,
                                                    FunctionContext&) const {
  return ReadBatch(PickColumns(rows, outputs_).Gather(order), std::move(charge));
}

std::unique_ptr<MorselReader> Sorter::YieldSorted(std::unique_ptr<MorselReader> sorted,
                                                  FunctionContext&) const {
  return std::make_unique<ColumnPicker>(std::move(sorted), outputs_);
}

}  // namespace colonnade::sql::exec
