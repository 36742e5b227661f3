#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace colonnade::node {

// A file that a tool was told to read, or standard input for "-".
class InputFile {
 public:
  explicit InputFile(std::string path) : path_(std::move(path)) {}
  InputFile(const InputFile&) = delete;
  ~InputFile();

  Status Open();
  std::optional<uint64_t> size() const { return size_; }  // Absent for a pipe.
  uint64_t position() const { return position_; }

  // The next piece, valid until the next call, or an empty one at the end.
  Result<std::string_view> Read();
  // False for a pipe that has been read from.
  bool Rewind();

 private:
  Error Failure() const;

  const std::string path_;
  int descriptor_ = -1;
  std::optional<uint64_t> size_;
  uint64_t position_ = 0;
  std::vector<char> piece_ = std::vector<char>(size_t{1} << 20);
};

}  // namespace colonnade::node
