#include "sql/exec/window/window_sort.h"

#include <optional>

#include "sql/exec/rows/selection.h"
#include "sql/exec/window/large_partition.h"

namespace colonnade::sql::exec {
namespace {

// For its runs, one call's frame and states, and the results.
size_t BytesForEachRow(const WindowSpec& spec) { return 96 + 16 * spec.calls.size(); }

}  // namespace

// Gathers whole partitions until they are enough to work on. One that is too large by itself goes
// back to the disk.
class WindowSort::SortedReader final : public MorselReader {
 public:
  SortedReader(const WindowSort& window, std::unique_ptr<MorselReader> sorted,
               FunctionContext& functions)
      : window_(window),
        spec_(window.spec_),
        environment_(window.environment()),
        functions_(functions),
        sorted_(std::move(sorted)),
        charge_(environment_.memory()) {}

  Result<std::optional<Batch>> Next() override {
    if (output_ != nullptr) {
      if (std::optional<Batch> batch = TRY(output_->Next())) return batch;
      output_.reset();
    }
    if (large_is_complete_) {
      TRY(ComputeLarge());
    } else if (unread_.rows > 0) {
      TRY(Take());
    } else if (std::optional<Batch> batch = sorted_ ? TRY(sorted_->Next()) : std::nullopt) {
      unread_ = std::move(*batch);
    } else {
      sorted_.reset();
      if (large_ == nullptr && held_rows_ == 0) return std::nullopt;
      large_is_complete_ = large_ != nullptr;
      if (held_rows_ > 0) TRY(ComputeHeld(held_rows_));
    }
    return Batch();
  }

 private:
  Status Take() {
    const Batch keys = ColumnRange(unread_, 0, spec_.partition_keys);
    // The first run, which may be empty, goes on with the partition before.
    const Runs partitions = Runs::After(last_keys_, keys);
    const size_t count = large_ != nullptr ? partitions.starts[1] : unread_.rows;
    const Batch rows = unread_.Slice(0, count);
    unread_ = unread_.Slice(count, unread_.rows - count);
    if (count > 0) last_keys_ = Compact(keys.Slice(count - 1, 1));
    if (large_ != nullptr) {
      large_is_complete_ = unread_.rows > 0;
      return large_->Append(rows);
    }

    if (partitions.size() > 1) whole_rows_ = held_rows_ + partitions.starts[partitions.size() - 1];
    TRY(Hold(rows));
    if (whole_rows_ > 0) {
      return charge_.bytes() > environment_.WorkBytes() ? ComputeHeld(whole_rows_) : Ok();
    }
    if (charge_.bytes() <= environment_.Allowance() / 2 || !LargePartition::Suits(spec_))
      return Ok();
    large_ = std::make_unique<LargePartition>(spec_, functions_, environment_);
    for (Batch& batch : held_) TRY(large_->Append(std::move(batch)));
    DropHeld();
    return Ok();
  }

  Status Hold(const Batch& rows) {
    if (rows.rows == 0) return Ok();
    TRY(charge_.Grow(2 * rows.EstimateBytes() + rows.rows * BytesForEachRow(spec_)));
    held_.push_back(Compact(rows));
    held_rows_ += rows.rows;
    return CheckRowCount(held_rows_);
  }

  void DropHeld() {
    held_.clear();
    held_rows_ = whole_rows_ = 0;
    charge_.Clear();
  }

  Status ComputeHeld(size_t count) {
    const Batch rows = Concatenate(held_);
    DropHeld();
    auto charge = std::make_unique<MemoryCharge>(environment_.memory());
    TRY(charge->Grow(rows.EstimateBytes() + count * BytesForEachRow(spec_)));
    output_ = TRY(window_.Compute(rows.Slice(0, count), std::move(charge), functions_));
    return Hold(rows.Slice(count, rows.rows - count));
  }

  Status ComputeLarge() {
    std::optional<Batch> results = TRY(large_->Next());
    large_is_complete_ = results.has_value();
    if (results) {
      output_ = ReadBatch(std::move(*results));
    } else {
      large_.reset();
    }
    return Ok();
  }

  const WindowSort& window_;
  const WindowSpec& spec_;
  Environment& environment_;
  FunctionContext& functions_;
  std::unique_ptr<MorselReader> sorted_;  // Null once it is over.
  Batch unread_;
  std::optional<Batch> last_keys_;
  MemoryCharge charge_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  size_t whole_rows_ = 0;  // Those held of partitions that have ended.
  std::unique_ptr<LargePartition> large_;
  bool large_is_complete_ = false;
  std::unique_ptr<MorselReader> output_;
};

WindowSort::WindowSort(std::vector<KeyOrder> orders, WindowSpec spec, Environment& environment)
    : PartitionedSort(std::move(orders), BytesForEachRow(spec), environment),
      spec_(std::move(spec)) {}

std::vector<uint32_t> WindowSort::PartitionsOf(const Batch& rows, size_t partitions) const {
  return HashPartitions(KeysOf(rows).first(spec_.partition_keys), rows.rows, partitions);
}

Result<std::unique_ptr<MorselReader>> WindowSort::Yield(const Batch& unsorted,
                                                        std::span<const uint32_t> order,
                                                        std::unique_ptr<MemoryCharge> charge,
                                                        FunctionContext& functions) const {
  return Compute(unsorted.Gather(order), std::move(charge), functions);
}

std::unique_ptr<MorselReader> WindowSort::YieldSorted(std::unique_ptr<MorselReader> sorted,
                                                      FunctionContext& functions) const {
  return std::make_unique<SortedReader>(*this, std::move(sorted), functions);
}

Result<std::unique_ptr<MorselReader>> WindowSort::Compute(Batch sorted,
                                                          std::unique_ptr<MemoryCharge> charge,
                                                          FunctionContext& functions) const {
  WindowRows rows{std::move(sorted)};
  rows.partitions = Runs::Of(KeysOf(rows.batch).first(spec_.partition_keys), rows.size());
  rows.peers = Runs::Of(KeysOf(rows.batch), rows.size());
  Batch output = PickColumns(rows.batch, spec_.outputs);
  MemoryAccount results(MemoryAccount::kUnlimited, &environment().memory());
  for (const WindowCall& call : spec_.calls) {
    output.columns.push_back(TRY(
        call.is_aggregate() ? ComputeWindowAggregate(rows, call, functions, environment(), results)
                            : ComputeWindowFunction(rows, call)));
  }
  TRY(charge->TakeOver(results));
  return ReadBatch(std::move(output), std::move(charge));
}

}  // namespace colonnade::sql::exec
