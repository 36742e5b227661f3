#pragma once

#include <cstddef>
#include <deque>

#include "sql/load/load.h"

namespace colonnade::sql::load {

// How much of a file its format is guessed from.
inline constexpr size_t kSampleBytes = size_t{1} << 20;

// Lets a reader look at the beginning of a file before it decides how to read it.
class PeekableSource final : public ByteSource {
 public:
  struct Sample {
    Buffer bytes;
    bool is_whole_file = false;
  };

  explicit PeekableSource(ByteSource& source) : source_(source) {}

  // The next `size` bytes, or all that are left.
  Task<Result<Sample>> Peek(size_t size);
  // Of those that were peeked at.
  void Skip(size_t size);

  Task<Result<Buffer>> Next() override;

 private:
  ByteSource& source_;
  std::deque<Buffer> ahead_;
  bool ended_ = false;
};

}  // namespace colonnade::sql::load
