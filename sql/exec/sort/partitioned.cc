#include "sql/exec/sort/partitioned.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "sql/exec/rows/selection.h"
#include "sql/exec/sort/order.h"

namespace colonnade::sql::exec {
namespace {

constexpr size_t kPartitionRows = 1 << 15;
constexpr size_t kMaxPartitions = 512;
constexpr size_t kChunkRows = 1 << 16;

}  // namespace

PartitionedSort::PartitionedSort(std::vector<KeyOrder> orders, size_t yield_row_bytes,
                                 Environment& environment)
    : StoringSink(environment),
      orders_(std::move(orders)),
      yield_row_bytes_(yield_row_bytes),
      environment_(environment) {}

Result<Stages> PartitionedSort::Finalize() {
  RowStore& rows = *store();
  rows.Seal();
  if (rows.rows() == 0) return Stages();
  if (rows.is_spilled()) return SortOnDisk(std::move(rows.batches()));
  const size_t wanted = std::min(std::bit_ceil(rows.rows() / kPartitionRows), kMaxPartitions);
  partitions_ = wanted == 1 ? 1 : PlanPartitions(wanted);
  if (partitions_ == 1) {
    for (StoredBatch& batch : rows.batches()) {
      pieces_.push_back({std::exchange(batch.in_memory(), {})});
    }
    return CheckThatPartitionsFit();
  }
  const std::vector<std::span<StoredBatch>> chunks =
      ChunksOf(rows.batches(), kChunkRows, environment_.WorkBytes());
  pieces_.resize(chunks.size());
  return StagesOf(
      ForEach(chunks.size(), [this, chunks](size_t i) { return Deal(chunks[i], pieces_[i]); }),
      Then([this] { return CheckThatPartitionsFit(); }));
}

Status PartitionedSort::Deal(std::span<StoredBatch> chunk, std::vector<Batch>& pieces) const {
  const Batch rows = TRY(TakeTogether(chunk));
  const Buckets buckets = Buckets::Of(PartitionsOf(rows, partitions_), partitions_);
  const Batch dealt = rows.Gather(buckets.rows);
  for (size_t partition = 0; partition < partitions_; ++partition) {
    pieces.push_back(dealt.Slice(buckets.starts[partition], buckets.size(partition)));
  }
  return Ok();
}

size_t PartitionedSort::BytesToSort(size_t rows) const {
  return rows * (store()->bytes() / store()->rows() + kSortBytesPerRow + yield_row_bytes_);
}

Stages PartitionedSort::CheckThatPartitionsFit() {
  std::vector<size_t> sizes(partitions_);
  for (const std::vector<Batch>& chunk : pieces_) {
    for (size_t i = 0; i < partitions_; ++i) sizes[i] += chunk[i].rows;
  }
  std::ranges::sort(sizes, std::greater());
  sizes.resize(std::min(partitions_, environment_.threads()));
  if (!environment_.ShouldSpill(BytesToSort(std::reduce(sizes.begin(), sizes.end())))) return {};
  StoredBatches rows;
  for (const std::vector<Batch>& chunk : std::exchange(pieces_, {})) {
    for (const Batch& piece : chunk) AppendInBlocks(piece, rows);
  }
  return SortOnDisk(std::move(rows));
}

Stages PartitionedSort::SortOnDisk(StoredBatches rows) {
  ExternalSort::Keys keys{std::vector<size_t>(orders_.size()), orders_};
  std::iota(keys.columns.begin(), keys.columns.end(), 0);
  external_ = std::make_unique<ExternalSort>(std::move(rows), std::move(keys), environment_);
  return StagesOf(external_->WriteRuns(), Then([this] {
                    store()->Clear();
                    return Stages();
                  }));
}

Result<std::unique_ptr<MorselReader>> PartitionedSort::Open(size_t morsel,
                                                            FunctionContext& functions) {
  if (external_ != nullptr) return YieldSorted(std::move(external_), functions);
  std::vector<Batch> pieces;
  size_t count = 0;
  for (std::vector<Batch>& chunk : pieces_) {
    count += chunk[morsel].rows;
    pieces.push_back(std::exchange(chunk[morsel], {}));
  }
  if (count == 0) return ReadBatch({});
  TRY(CheckRowCount(count));
  auto charge = std::make_unique<MemoryCharge>(environment_.memory());
  TRY(charge->Grow(BytesToSort(count)));
  const Batch rows = Concatenate(std::exchange(pieces, {}));
  const std::vector<uint32_t> order = SortedOrder(KeysOf(rows), orders_, rows.rows);
  return Yield(rows, order, std::move(charge), functions);
}

}  // namespace colonnade::sql::exec
