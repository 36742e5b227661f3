#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "base/buffer.h"
#include "base/result.h"
#include "base/runtime/disk.h"
#include "tablet/segment/chunk_cache.h"

namespace colonnade::tablet {

class Chunk;
struct Extent;
struct Footer;

// An immutable columnar file, laid out as docs/segment-format.md says. It holds no descriptor
// between reads. Bytes that are wrong or unreadable give kDataCorrupted, which names the path.
// Safe from any thread.
class Segment {
 public:
  // Reads only the footer. The disk and the cache outlive the segment.
  static Result<std::shared_ptr<Segment>> Open(Disk& disk, std::string path, uint64_t size,
                                               ChunkCache& cache);
  // `name` stands for the path in errors.
  static Result<std::shared_ptr<Segment>> FromBuffer(Buffer bytes,
                                                     std::string name = "segment in memory");
  ~Segment();

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  uint64_t rows() const;
  // Whether a read has failed, so that the file should be fetched again.
  bool damaged() const { return damaged_.load(std::memory_order_relaxed); }

  // Reads, checks and decodes every byte, past the cache.
  Status Verify() const;
  // Lines for an operator: the rows, and each column's type, encodings and bytes.
  Result<std::string> Describe() const;

  const Footer& footer() const { return *footer_; }
  // `column` is a position in the footer.
  Result<std::shared_ptr<const Chunk>> ReadChunk(size_t row_group, size_t column) const;
  // A Bloom filter or a page of an index, as the footer places it. It may be empty.
  Result<Buffer> ReadExtent(const Extent& extent) const;

 private:
  Segment(std::string path, uint64_t size);
  Status ReadFooter();
  Result<Buffer> ReadBytes(uint64_t offset, uint64_t size) const;
  Result<Buffer> ReadChecked(const Extent& extent) const;
  Result<std::shared_ptr<const Chunk>> LoadChunk(size_t row_group, size_t column) const;
  template <typename T>
  Result<T> NoteDamage(Result<T> result) const;

  const std::string path_;
  const uint64_t size_;
  // Either a file with a place in the cache, or bytes.
  Disk* disk_ = nullptr;
  ChunkCache* cache_ = nullptr;
  uint64_t number_in_cache_ = 0;
  Buffer bytes_;

  std::unique_ptr<const Footer> footer_;
  mutable std::atomic<bool> damaged_ = false;
};

}  // namespace colonnade::tablet
