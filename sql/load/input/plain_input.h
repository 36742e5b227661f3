#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/load/input/decoder.h"
#include "sql/load/input/peekable_source.h"

namespace colonnade::sql::load {

enum class Format : uint8_t { kCsv, kJson, kParquet };

// A file without its compression and, if it is text, in UTF-8 without a byte order mark.
class PlainInput {
 public:
  PlainInput(Executor& executor, ByteSource& file);

  // Called once, before all else.
  Task<Result<Format>> Open(const LoadOptions& options);

  PeekableSource& bytes() { return *bytes_; }
  std::vector<std::string>& notes() { return notes_; }

 private:
  void AddStage(std::unique_ptr<Decoder> decoder);

  Executor& executor_;
  std::vector<std::unique_ptr<ByteSource>> stages_;
  std::unique_ptr<PeekableSource> bytes_;
  std::vector<std::string> notes_;
};

}  // namespace colonnade::sql::load
