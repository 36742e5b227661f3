#include "node/cli/client/load_body.h"

#include <sys/stat.h>

#include <random>
#include <utility>

namespace colonnade::node {
namespace {

// As browsers write a name in a form.
std::string EscapedName(std::string_view path) {
  std::string name;
  for (const char c : path) {
    name += c == '"' || c == '\r' || c == '\n' ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return name;
}

}  // namespace

LoadBody::LoadBody(std::vector<std::string> paths) : paths_(std::move(paths)) {
  if (paths_.size() == 1) return;
  std::random_device random;
  boundary_ = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string LoadBody::content_type() const {
  return boundary_.empty() ? "" : "multipart/form-data; boundary=" + boundary_;
}

std::string LoadBody::Separator(size_t file) const {
  if (boundary_.empty()) return "";
  const std::string start = (file == 0 ? "--" : "\r\n--") + boundary_;
  if (file == paths_.size()) return start + "--\r\n";
  return fmt::format("{}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{}\"\r\n\r\n",
                     start, EscapedName(paths_[file]));
}

Status LoadBody::Open() {
  for (size_t i = 0; i < paths_.size(); ++i) {
    struct stat about{};
    const bool is_stream =
        paths_[i] == "-" || (stat(paths_[i].c_str(), &about) == 0 && !S_ISREG(about.st_mode));
    has_stream_ |= is_stream;
    // Opening a named pipe twice would end its writer.
    if (is_stream && S_ISFIFO(about.st_mode)) {
      size_.reset();
      continue;
    }
    InputFile file(paths_[i]);
    TRY(file.Open());
    size_ = size_ && file.size() ? std::optional(*size_ + Separator(i).size() + *file.size())
                                 : std::nullopt;
  }
  if (size_) *size_ += Separator(paths_.size()).size();
  return Ok();
}

Result<std::string_view> LoadBody::ReadPiece() {
  while (true) {
    const std::string_view piece = file_ ? TRY(file_->Read()) : "";
    if (!piece.empty() || next_ > paths_.size()) return piece;
    file_.reset();
    if (next_ < paths_.size()) TRY(file_.emplace(paths_[next_]).Open());
    separator_ = Separator(next_++);
    if (!separator_.empty()) return std::string_view(separator_);
  }
}

Result<std::string_view> LoadBody::Read() {
  const std::string_view piece = TRY(ReadPiece());
  position_ += piece.size();
  return piece;
}

bool LoadBody::Rewind() {
  // Standard input can be read again if it is a file, and nothing came after it.
  if (position_ > 0 && has_stream_ && !(paths_.size() == 1 && file_ && file_->Rewind()))
    return false;
  file_.reset();
  position_ = next_ = 0;
  return true;
}

}  // namespace colonnade::node
