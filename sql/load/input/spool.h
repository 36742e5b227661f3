#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/runtime/disk.h"
#include "sql/load/load.h"

namespace colonnade::sql::load {

// A whole upload, for formats that are read from the end or twice. Its first megabytes stay in
// memory, and the rest goes under checksums to a file that has no name and so outlives nothing.
class Spool final : public ByteSource {
 public:
  explicit Spool(const LoadContext& context) : context_(context) {}
  ~Spool() override;

  Task<Status> Fill(ByteSource& source);

  uint64_t size() const { return size_; }
  // Of bytes within size(). It may block, and is safe from any thread.
  Result<Buffer> Read(uint64_t offset, size_t size) const;

  // Gives the bytes in order, from the start again after Rewind.
  Task<Result<Buffer>> Next() override;
  void Rewind() { next_offset_ = 0; }

 private:
  Task<Status> Keep(Buffer block);
  Status Write(std::string_view block);
  Result<Buffer> ReadWithinBlock(uint64_t offset, size_t size) const;

  const LoadContext& context_;
  uint64_t size_ = 0;
  std::vector<Buffer> blocks_in_memory_;
  std::unique_ptr<File> file_;
  uint64_t file_bytes_ = 0;          // Taken from the spill space.
  std::vector<uint32_t> checksums_;  // Of the file's pages.
  uint64_t next_offset_ = 0;
};

}  // namespace colonnade::sql::load
