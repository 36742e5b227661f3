#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/runtime/disk.h"

namespace colonnade::raft {

// One small value, kept twice in a file of fixed size. The copies are written one after the other,
// so neither a torn write nor damage to one of them can bring back a value that had been replaced,
// and a full disk stops no write. Every call blocks.
class TwinFile {
 public:
  static constexpr size_t kMaxValueBytes = 496;  // A copy fills at most one sector.

  // `format` is that of the value: the one to write, and the newest that may be read.
  static Result<TwinFile> Create(Disk& disk, const std::string& path, uint32_t format,
                                 std::string_view value);
  // Changes nothing. kUndefinedFile, kDataCorrupted, or kFeatureNotSupported for a newer format.
  static Result<TwinFile> Open(Disk& disk, const std::string& path, uint32_t format);

  // After Open it may be one whose write did not finish; write it again before relying on it.
  const std::string& value() const { return value_; }
  Status Write(std::string_view value);

 private:
  TwinFile(std::unique_ptr<MappedFile> file, uint32_t format)
      : file_(std::move(file)), format_(format) {}

  std::unique_ptr<MappedFile> file_;
  uint32_t format_;
  std::string value_;
};

}  // namespace colonnade::raft
