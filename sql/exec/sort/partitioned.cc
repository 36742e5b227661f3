#include "sql/exec/sort/partitioned.h"

#include <algorithm>
#include <bit>

#include "sql/exec/rows/selection.h"
#include "sql/exec/sort/order.h"

namespace colonnade::sql::exec {
namespace {

constexpr size_t kPartitionRows = 1 << 15;
constexpr size_t kMaxPartitions = 512;
constexpr size_t kChunkRows = 1 << 16;

}  // namespace

Result<Stages> PartitionedSort::Finalize() {
  RowStore& rows = *store();
  rows.Seal();
  if (rows.rows() == 0) return Stages();
  const size_t wanted = std::min(std::bit_ceil(rows.rows() / kPartitionRows), kMaxPartitions);
  partitions_ = wanted == 1 ? 1 : PlanPartitions(wanted);
  if (partitions_ == 1) {
    for (StoredBatch& batch : rows.batches())
      pieces_.push_back({std::exchange(batch.in_memory(), {})});
    return Stages();
  }
  const std::vector<std::span<StoredBatch>> chunks =
      ChunksOf(rows.batches(), kChunkRows, MemoryAccount::kUnlimited);
  pieces_.resize(chunks.size());
  return StagesOf(ForEach(chunks.size(), [this, chunks](size_t chunk) {
    Deal(chunks[chunk], pieces_[chunk]);
    return Ok();
  }));
}

void PartitionedSort::Deal(std::span<StoredBatch> chunk, std::vector<Batch>& pieces) const {
  const Batch rows = *TakeTogether(chunk);
  const Buckets buckets = Buckets::Of(PartitionsOf(rows, partitions_), partitions_);
  const Batch dealt = rows.Gather(buckets.rows);
  for (size_t partition = 0; partition < partitions_; ++partition) {
    pieces.push_back(dealt.Slice(buckets.starts[partition], buckets.size(partition)));
  }
}

Result<std::unique_ptr<MorselReader>> PartitionedSort::Open(size_t morsel,
                                                            FunctionContext& functions) {
  std::vector<Batch> pieces;
  size_t count = 0;
  for (std::vector<Batch>& chunk : pieces_) {
    count += chunk[morsel].rows;
    pieces.push_back(std::exchange(chunk[morsel], {}));
  }
  if (count == 0) return ReadBatch({});
  TRY(CheckRowCount(count));
  auto charge = std::make_unique<MemoryCharge>(environment_.memory());
  TRY(charge->Grow(count * (store()->bytes() / store()->rows() + kSortBytesPerRow)));
  const Batch rows = Concatenate(std::exchange(pieces, {}));
  const std::vector<uint32_t> order = SortedOrder(KeysOf(rows), orders_, rows.rows);
  return ReadBatch(TRY(Yield(rows, order, functions)), std::move(charge));
}

}  // namespace colonnade::sql::exec
