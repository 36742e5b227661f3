#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "node/cli/client/input_file.h"

namespace colonnade::node {

// The body of a load: one file as it is, or several as multipart/form-data.
class LoadBody {
 public:
  explicit LoadBody(std::vector<std::string> paths);

  // Checks that every file can be read, before anything is sent.
  Status Open();
  std::string content_type() const;
  std::optional<uint64_t> size() const { return size_; }  // Absent if there is a pipe among them.
  uint64_t position() const { return position_; }

  // As those of InputFile.
  Result<std::string_view> Read();
  bool Rewind();

 private:
  // What comes before a file, or after the last.
  std::string Separator(size_t file) const;
  Result<std::string_view> ReadPiece();

  const std::vector<std::string> paths_;
  std::string boundary_;  // Empty for one file.
  std::optional<uint64_t> size_ = 0;
  uint64_t position_ = 0;
  bool has_stream_ = false;
  size_t next_ = 0;
  std::optional<InputFile> file_;
  std::string separator_;
};

}  // namespace colonnade::node
