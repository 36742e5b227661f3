#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "sql/load/load.h"

namespace colonnade::sql::load {

// Turns one stream of bytes into another, a bounded step at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // Removes what it has used from `input`. It gives nothing only once it needs more input.
  virtual Result<Buffer> Step(std::string_view& input) = 0;
  // Whether the input may end here.
  virtual Status Finish() = 0;
};

std::unique_ptr<Decoder> NewGzipDecoder();
// Null unless the file begins as gzip or zstd does. Other compression is refused by name.
Result<std::unique_ptr<Decoder>> DetectCompression(std::string_view beginning);

struct DetectedEncoding {
  TextEncoding encoding = TextEncoding::kUtf8;
  size_t mark_bytes = 0;  // Of the byte order mark.
};
DetectedEncoding DetectEncoding(std::string_view sample, std::optional<TextEncoding> given);
// To UTF-8, from any other.
std::unique_ptr<Decoder> NewTranscoder(TextEncoding from);

// Runs a decoder on the compute pool.
class DecodedSource final : public ByteSource {
 public:
  DecodedSource(Executor& executor, ByteSource& source, std::unique_ptr<Decoder> decoder)
      : executor_(executor), source_(source), decoder_(std::move(decoder)) {}

  Task<Result<Buffer>> Next() override;

 private:
  Executor& executor_;
  ByteSource& source_;
  const std::unique_ptr<Decoder> decoder_;
  Buffer piece_;
  std::string_view unread_;  // Of `piece_`.
};

}  // namespace colonnade::sql::load
