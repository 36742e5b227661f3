#include "sql/exec/flow/stored.h"

#include <algorithm>

namespace colonnade::sql::exec {
namespace {

class BatchReader final : public MorselReader {
 public:
  BatchReader(Batch batch, std::unique_ptr<MemoryCharge> charge)
      : batch_(std::move(batch)), charge_(std::move(charge)) {}

  Result<std::optional<Batch>> Next() override {
    const size_t count = std::min(kBatchRows, batch_.rows - offset_);
    if (count == 0) return std::nullopt;
    return batch_.Slice(std::exchange(offset_, offset_ + count), count);
  }

 private:
  const Batch batch_;
  const std::unique_ptr<MemoryCharge> charge_;
  size_t offset_ = 0;
};

class BatchSource final : public Source {
 public:
  explicit BatchSource(Batch batch) : batch_(std::move(batch)) {}

  Result<size_t> Begin() override { return CountMorsels(batch_.rows); }
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext&) override {
    return ReadBatch(MorselOf(batch_, morsel));
  }

 private:
  const Batch batch_;
};

// Joins small batches, as a selective filter leaves them, into full ones.
class ChunkReader final : public MorselReader {
 public:
  explicit ChunkReader(std::span<const StoredBatch> batches) : batches_(batches) {}

  Result<std::optional<Batch>> Next() override {
    constexpr size_t kMostBytesToJoin = size_t{1} << 20;
    if (batches_.empty()) return std::nullopt;
    size_t count = 1;
    size_t bytes = batches_[0].bytes();
    for (size_t rows = batches_[0].rows(); count < batches_.size(); ++count) {
      rows += batches_[count].rows();
      bytes += batches_[count].bytes();
      if (rows > kBatchRows || bytes > kMostBytesToJoin) break;
    }
    return TRY(LoadTogether(std::exchange(batches_, batches_.subspan(count)).first(count)));
  }

 private:
  std::span<const StoredBatch> batches_;
};

class StoreSource final : public Source {
 public:
  explicit StoreSource(std::shared_ptr<RowStore> store) : store_(std::move(store)) {}

  Result<size_t> Begin() override {
    chunks_ = ChunksOf(store_->batches(), kMorselRows, MemoryAccount::kUnlimited);
    return chunks_.size();
  }
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext&) override {
    return std::make_unique<ChunkReader>(chunks_[morsel]);
  }

 private:
  const std::shared_ptr<RowStore> store_;
  std::vector<std::span<StoredBatch>> chunks_;
};

class StoreWriter final : public Sink::Local {
 public:
  explicit StoreWriter(RowStore& store) : store_(store) {}
  Status Consume(Batch batch, uint64_t morsel) override {
    return store_.Consume(std::move(batch), morsel);
  }

 private:
  RowStore& store_;
};

}  // namespace

Batch MorselOf(const Batch& whole, size_t morsel) {
  const size_t first = morsel * kMorselRows;
  return whole.Slice(first, std::min(kMorselRows, whole.rows - first));
}

std::unique_ptr<MorselReader> ReadBatch(Batch batch, std::unique_ptr<MemoryCharge> charge) {
  return std::make_unique<BatchReader>(std::move(batch), std::move(charge));
}

std::shared_ptr<Source> MakeBatchSource(Batch batch) {
  return std::make_shared<BatchSource>(std::move(batch));
}

std::shared_ptr<Source> MakeStoreSource(std::shared_ptr<RowStore> store) {
  return std::make_shared<StoreSource>(std::move(store));
}

std::unique_ptr<Sink::Local> StoringSink::NewLocal() {
  return std::make_unique<StoreWriter>(*store_);
}

Result<Stages> StoringSink::Finalize() {
  store_->Seal();
  return Stages();
}

}  // namespace colonnade::sql::exec
