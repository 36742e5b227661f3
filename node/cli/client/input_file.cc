#include "node/cli/client/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace colonnade::node {

InputFile::~InputFile() { close(descriptor_); }

Error InputFile::Failure() const {
  if (errno == EINTR) return Error(sqlstate::kQueryCanceled, "interrupted");
  return Error(sqlstate::kIoError, "cannot read {}: {}", path_, std::strerror(errno));
}

Status InputFile::Open() {
  descriptor_ = path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat details{};
  if (descriptor_ < 0 || fstat(descriptor_, &details) != 0) return Failure();
  // Files such as those of /proc claim to be empty.
  if (S_ISREG(details.st_mode) && details.st_size > 0)
    size_ = details.st_size - lseek(descriptor_, 0, SEEK_CUR);
  return Ok();
}

Result<std::string_view> InputFile::Read() {
  const ssize_t count = read(descriptor_, piece_.data(), piece_.size());
  if (count < 0) return Failure();
  position_ += count;
  const bool at_end = count < static_cast<ssize_t>(piece_.size());
  if (size_ && (at_end ? position_ != *size_ : position_ > *size_)) {
    return Error(sqlstate::kIoError, "{} changed while it was being read", path_);
  }
  return std::string_view(piece_.data(), count);
}

bool InputFile::Rewind() {
  if (position_ > 0 && lseek(descriptor_, -static_cast<off_t>(position_), SEEK_CUR) < 0)
    return false;
  position_ = 0;
  return true;
}

}  // namespace colonnade::node
