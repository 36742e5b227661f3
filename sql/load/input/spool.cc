#include "sql/load/input/spool.h"

#include <algorithm>
#include <utility>

#include "base/async/promise.h"
#include "base/checksum.h"

namespace colonnade::sql::load {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kMaxBlocksInMemory = 16;
constexpr size_t kMemoryToLeave = size_t{32} << 20;  // For reading the file.
constexpr size_t kPageBytes = size_t{32} << 10;

}  // namespace

Spool::~Spool() {
  context_.memory.Release(blocks_in_memory_.size() * kBlockBytes);
  context_.spill.GiveBack(file_bytes_);
}

Task<Status> Spool::Fill(ByteSource& source) {
  Buffer block;
  size_t filled = 0;
  while (true) {
    const Buffer piece = CO_TRY(co_await source.Next());
    if (piece.empty()) break;
    if (filled == 0 && piece.size() == kBlockBytes) {
      CO_TRY(co_await Keep(piece));
      continue;
    }
    for (std::string_view rest = piece.view(); !rest.empty();) {
      if (filled == 0) block = Buffer::Allocate(kBlockBytes);
      const size_t copied = rest.copy(block.mutable_data() + filled, kBlockBytes - filled);
      rest.remove_prefix(copied);
      filled = (filled + copied) % kBlockBytes;
      if (filled == 0) CO_TRY(co_await Keep(std::exchange(block, {})));
    }
  }
  if (filled > 0) CO_TRY(co_await Keep(block.Slice(0, filled)));
  co_return Ok();
}

Task<Status> Spool::Keep(Buffer block) {
  size_ += block.size();
  if (file_ == nullptr && blocks_in_memory_.size() < kMaxBlocksInMemory &&
      context_.memory.Reserve(kBlockBytes + kMemoryToLeave).ok()) {
    context_.memory.Release(kMemoryToLeave);
    blocks_in_memory_.push_back(std::move(block));
    co_return Ok();
  }
  co_return co_await Offload(context_.executor, Pool::kDisk, [&] { return Write(block.view()); });
}

Status Spool::Write(std::string_view block) {
  if (file_ == nullptr) file_ = TRY(context_.spill.NewFile());
  TRY(context_.spill.Take(block.size()));
  file_bytes_ += block.size();
  TRY(file_->Write(checksums_.size() * kPageBytes, block));
  for (size_t offset = 0; offset < block.size(); offset += kPageBytes) {
    checksums_.push_back(Crc32c(block.substr(offset, kPageBytes)));
  }
  return Ok();
}

Result<Buffer> Spool::ReadWithinBlock(uint64_t offset, size_t size) const {
  if (const size_t block = offset / kBlockBytes; block < blocks_in_memory_.size()) {
    return blocks_in_memory_[block].Slice(offset % kBlockBytes, size);
  }
  const size_t lead = offset % kPageBytes;
  const size_t whole_pages = (lead + size + kPageBytes - 1) / kPageBytes * kPageBytes;
  Buffer pages = Buffer::Allocate(std::min(whole_pages, size_ - (offset - lead)));
  const uint64_t file_offset = offset - lead - blocks_in_memory_.size() * kBlockBytes;
  TRY(file_->Read(file_offset, {pages.mutable_data(), pages.size()}));
  for (size_t at = 0; at < pages.size(); at += kPageBytes) {
    if (Crc32c(pages.view().substr(at, kPageBytes)) !=
        checksums_[(file_offset + at) / kPageBytes]) {
      return Error(sqlstate::kIoError, "the upload was damaged while it was kept on disk");
    }
  }
  return pages.Slice(lead, size);
}

Result<Buffer> Spool::Read(uint64_t offset, size_t size) const {
  CHECK(offset <= size_ && size <= size_ - offset);
  if (size > 0 && offset % kBlockBytes + size <= kBlockBytes) return ReadWithinBlock(offset, size);
  Buffer joined = Buffer::Allocate(size);
  for (size_t done = 0; done < size;) {
    const size_t step = std::min(size - done, kBlockBytes - (offset + done) % kBlockBytes);
    done +=
        TRY(ReadWithinBlock(offset + done, step)).view().copy(joined.mutable_data() + done, step);
  }
  return joined;
}

Task<Result<Buffer>> Spool::Next() {
  const size_t size = std::min(kBlockBytes, size_ - next_offset_);
  const uint64_t offset = std::exchange(next_offset_, next_offset_ + size);
  co_return co_await Offload(context_.executor, Pool::kDisk, [&] { return Read(offset, size); });
}

}  // namespace colonnade::sql::load
