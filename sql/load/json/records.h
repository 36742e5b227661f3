#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/load/input/peekable_source.h"
#include "sql/load/text/block_reader.h"

namespace colonnade::sql::load {

// How a file holds its objects.
enum class JsonFraming : uint8_t {
  kLines,
  kSequence,  // One after another, each over any number of lines.
  kArray,
};

struct JsonBlock {
  struct Record {
    uint32_t position = 0;
    std::string_view text;
  };
  // Each should be an object, but may be any rubbish. An error means that the array is malformed.
  Result<std::vector<Record>> Split() const;

  TextBlock text;
  JsonFraming framing = JsonFraming::kLines;
  bool is_first = false;
};

class JsonBlockReader {
 public:
  explicit JsonBlockReader(PeekableSource& text) : text_(text) {}

  // Nothing at the end.
  Task<Result<std::optional<JsonBlock>>> Next();

 private:
  Task<Status> Begin();

  PeekableSource& text_;
  JsonFraming framing_ = JsonFraming::kLines;
  std::optional<BlockReader> blocks_;
  bool is_first_ = true;
  bool has_ended_array_ = false;
};

}  // namespace colonnade::sql::load
