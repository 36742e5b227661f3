#include "sql/exec/spill/stored_batch.h"

#include <algorithm>
#include <cstring>

#include "base/checksum.h"
#include "sql/exec/rows/memory_charge.h"
#include "sql/spill_space.h"
#include "tablet/batch_codec.h"
#include "tablet/encoding/compression.h"

namespace colonnade::sql::exec {

// Blocks, one after another. Each is a header and an encoded batch, compressed if that pays.
class SpillFile : public std::enable_shared_from_this<SpillFile> {
 public:
  SpillFile(std::unique_ptr<File> file, Environment& environment)
      : workspace_(environment.workspace()),
        file_(std::move(file)),
        index_charge_(environment.memory()) {}
  ~SpillFile() { workspace_.spill->GiveBack(size_); }

  Result<StoredBatch> Append(const Batch& batch) {
    const Buffer plain = tablet::EncodeBatch(batch);
    const tablet::Compressed packed = tablet::Compress(tablet::Effort::kQuick, plain);
    Buffer block = Buffer::Allocate(sizeof(Header) + packed.bytes.size());
    Header& header = *block.mutable_as<Header>();
    header = {.codec = static_cast<uint32_t>(packed.codec), .plain_bytes = plain.size()};
    packed.bytes.view().copy(block.mutable_data() + sizeof(Header), packed.bytes.size());
    header.checksum = ChecksumOf(block);

    StoredBatch stored;
    stored.rows_ = batch.rows;
    stored.bytes_ = batch.EstimateBytes() + batch.columns.size() * sizeof(Vector);
    stored.file_ = shared_from_this();
    stored.size_ = block.size();
    TRY(index_charge_.Grow(sizeof stored));
    TRY(workspace_.spill->Take(block.size()));
    workspace_.spilled_bytes += block.size();
    const std::lock_guard lock(mutex_);
    stored.offset_ = std::exchange(size_, size_ + block.size());
    TRY(file_->Write(stored.offset_, block.view()));
    return stored;
  }

  Result<Batch> Read(uint64_t offset, size_t size) const {
    Buffer block = Buffer::Allocate(size);
    TRY(file_->Read(offset, {block.mutable_data(), size}));
    const Header& header = *block.as<Header>();
    if (header.checksum != ChecksumOf(block)) {
      return Error(sqlstate::kDataCorrupted, "a spill file is damaged at byte {}", offset);
    }
    const tablet::Compressed packed{static_cast<tablet::Codec>(header.codec),
                                    block.Slice(sizeof(Header), size - sizeof(Header))};
    return tablet::DecodeBatch(TRY(tablet::Decompress(packed, header.plain_bytes)).view());
  }

 private:
  struct Header {
    uint32_t checksum = 0;  // Of all that follows it.
    uint32_t codec = 0;
    uint64_t plain_bytes = 0;
  };

  static uint32_t ChecksumOf(const Buffer& block) {
    return Crc32c(block.view().substr(sizeof(Header::checksum)));
  }

  Workspace& workspace_;
  const std::unique_ptr<File> file_;
  MemoryCharge index_charge_;
  std::mutex mutex_;  // Guards writes.
  uint64_t size_ = 0;
};

Result<Batch> StoredBatch::Load() const {
  if (!is_spilled()) return batch_;
  return file_->Read(offset_, size_);
}

size_t RowsIn(std::span<const StoredBatch> batches) {
  size_t rows = 0;
  for (const StoredBatch& batch : batches) rows += batch.rows();
  return rows;
}

size_t BytesIn(std::span<const StoredBatch> batches) {
  size_t bytes = 0;
  for (const StoredBatch& batch : batches) bytes += batch.bytes();
  return bytes;
}

void AppendInBlocks(const Batch& batch, StoredBatches& blocks) {
  for (size_t first = 0; first < batch.rows; first += kBatchRows) {
    const Batch block = batch.Slice(first, std::min(kBatchRows, batch.rows - first));
    blocks.emplace_back(block, block.EstimateBytes());
  }
}

Result<Batch> LoadTogether(std::span<const StoredBatch> batches) {
  std::vector<Batch> pieces;
  pieces.reserve(batches.size());
  for (const StoredBatch& batch : batches) pieces.push_back(TRY(batch.Load()));
  return Concatenate(pieces);
}

Result<Batch> TakeTogether(std::span<StoredBatch> batches) {
  Result<Batch> whole = LoadTogether(batches);
  std::ranges::fill(batches, StoredBatch());
  return whole;
}

std::vector<std::span<StoredBatch>> ChunksOf(std::span<StoredBatch> batches, size_t rows,
                                             size_t bytes) {
  std::vector<std::span<StoredBatch>> chunks;
  while (!batches.empty()) {
    size_t count = 0;
    size_t rows_taken = 0;
    size_t bytes_taken = 0;
    do {
      rows_taken += batches[count].rows();
      bytes_taken += batches[count].bytes();
    } while (++count < batches.size() && rows_taken < rows && bytes_taken < bytes);
    chunks.push_back(std::exchange(batches, batches.subspan(count)).first(count));
  }
  return chunks;
}

Result<StoredBatch> Spiller::Write(const Batch& batch) {
  std::unique_lock lock(mutex_);
  if (file_ == nullptr) {
    file_ =
        std::make_shared<SpillFile>(TRY(environment_.workspace().spill->NewFile()), environment_);
  }
  const std::shared_ptr<SpillFile> file = file_;
  lock.unlock();
  return file->Append(batch);
}

Status Spiller::WriteBlocks(const Batch& batch, size_t block_bytes, StoredBatches& blocks) {
  if (batch.rows == 0) return Ok();
  const size_t row_bytes = batch.EstimateBytes() / batch.rows + 1;
  const size_t step = std::clamp<size_t>(block_bytes / row_bytes, 1, kBatchRows);
  for (size_t first = 0; first < batch.rows; first += step) {
    blocks.push_back(TRY(Write(batch.Slice(first, std::min(step, batch.rows - first)))));
  }
  return environment_.CheckCancelled();
}

void Spiller::LetGo() {
  const std::lock_guard lock(mutex_);
  file_.reset();
}

}  // namespace colonnade::sql::exec
