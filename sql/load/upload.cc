#include "sql/load/upload.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/types/ascii.h"
#include "base/types/utf8.h"

namespace colonnade::sql {
namespace {

constexpr size_t kMaxPartHeadBytes = size_t{16} << 10;
constexpr size_t kMostWarnings = 100;

class WholeBody final : public Upload {
 public:
  WholeBody(ByteSource& body, LoadOptions options) : body_(body), options_(std::move(options)) {}

  Task<Result<std::optional<UploadedFile>>> NextFile() override {
    if (std::exchange(begun_, true)) co_return std::optional<UploadedFile>();
    co_return std::optional(UploadedFile{.options = options_});
  }
  Task<Result<Buffer>> Next() override { return body_.Next(); }

 private:
  ByteSource& body_;
  const LoadOptions options_;
  bool begun_ = false;
};

Error BadForm(std::string_view problem) {
  return Error(sqlstate::kBadFileFormat, "the multipart body {}", problem);
}

Result<std::string> FileNameIn(std::string_view head) {
  const std::string lowered = Lowered(head);
  for (const std::string_view coding : {"base64", "quoted-printable"}) {
    if (lowered.find(fmt::format("\ncontent-transfer-encoding: {}", coding)) != std::string::npos)
      return Error(sqlstate::kFeatureNotSupported, "a file cannot be sent in {}", coding);
  }
  constexpr std::string_view kKey = "filename=";
  const size_t key = lowered.find(kKey);
  if (key == std::string::npos) {
    return BadForm("has a part that is not a file")
        .WithHint("Options go in the query string. With curl, send each file as -F file=@NAME.");
  }
  std::string_view name = head.substr(key + kKey.size());
  name = name.starts_with('"') ? name.substr(1, name.find_first_of("\"\r", 1) - 1)
                               : name.substr(0, name.find_first_of(";\r"));
  TRY(ValidateUtf8(name));
  return std::string(name);
}

class MultipartBody final : public Upload {
 public:
  MultipartBody(ByteSource& body, LoadOptions options)
      : body_(body), delimiter_("\r\n--" + options.boundary), options_(std::move(options)) {
    options_.boundary.clear();
  }

  Task<Result<std::optional<UploadedFile>>> NextFile() override {
    if (closed_) co_return std::optional<UploadedFile>();
    while (in_part_) CO_TRY(co_await Next());
    while (ahead_.size() < 2) CO_TRY(co_await ReadMore());
    if (ahead_.starts_with("--")) {
      closed_ = true;
      if (files_ == 0) co_return BadForm("has no file");
      while (!CO_TRY(co_await body_.Next()).empty()) continue;
      co_return std::optional<UploadedFile>();
    }
    if (++files_ > kMaxFilesInLoad) {
      co_return Error(sqlstate::kLimitExceeded, "a load can have at most {} files",
                      kMaxFilesInLoad);
    }

    constexpr std::string_view kEndOfHead = "\r\n\r\n";
    size_t end = 0;
    while ((end = ahead_.find(kEndOfHead)) == std::string::npos &&
           ahead_.size() < kMaxPartHeadBytes)
      CO_TRY(co_await ReadMore());
    if (end >= kMaxPartHeadBytes) co_return BadForm("has a part whose header does not end");
    // A line of a file that merely begins like the boundary must not pass for it.
    if (ahead_.find_first_not_of(" \t") != ahead_.find('\r'))
      co_return BadForm("has its boundary inside a file");
    std::string name = CO_TRY(FileNameIn(std::string_view(ahead_).substr(0, end)));
    ahead_.erase(0, end + kEndOfHead.size());
    in_part_ = true;
    co_return std::optional(
        UploadedFile{name.empty() ? fmt::format("file {}", files_) : std::move(name), options_});
  }

  Task<Result<Buffer>> Next() override {
    while (in_part_) {
      const void* found =
          memmem(ahead_.data(), ahead_.size(), delimiter_.data(), delimiter_.size());
      in_part_ = found == nullptr;
      // The last bytes may be the beginning of the delimiter.
      const size_t size = in_part_ ? ahead_.size() - std::min(ahead_.size(), delimiter_.size() - 1)
                                   : static_cast<const char*>(found) - ahead_.data();
      const Buffer piece = Buffer::Copy(std::string_view(ahead_).substr(0, size));
      ahead_.erase(0, size + (in_part_ ? 0 : delimiter_.size()));
      if (size > 0) co_return piece;
      if (in_part_) CO_TRY(co_await ReadMore());
    }
    co_return Buffer();
  }

 private:
  Task<Status> ReadMore() {
    const Buffer piece = CO_TRY(co_await body_.Next());
    if (piece.empty()) co_return BadForm("ends before its closing boundary");
    ahead_ += piece.view();
    co_return Ok();
  }

  ByteSource& body_;
  const std::string delimiter_;
  LoadOptions options_;
  std::string ahead_ = "\r\n";  // The first boundary need not follow a line end.
  bool in_part_ = true;         // What comes before the first is passed over like one.
  bool closed_ = false;
  size_t files_ = 0;
};

}  // namespace

std::unique_ptr<Upload> OpenUpload(ByteSource& body, const LoadOptions& options) {
  if (options.boundary.empty()) return std::make_unique<WholeBody>(body, options);
  return std::make_unique<MultipartBody>(body, options);
}

void AddOutcome(LoadSummary& total, const std::string& file, LoadSummary outcome) {
  total.rows_loaded += outcome.rows_loaded;
  total.rows_rejected += outcome.rows_rejected;
  for (std::string& warning : outcome.warnings) {
    if (total.warnings.size() < kMostWarnings) {
      total.warnings.push_back(file.empty() ? std::move(warning) : file + ": " + warning);
    } else if (total.warnings.size() == kMostWarnings) {
      total.warnings.emplace_back("further warnings are left out");
    }
  }
  for (RejectedRow& row : outcome.rejected) {
    if (total.rejected.size() == kMaxKeptRejects) break;
    row.file = file;
    total.rejected.push_back(std::move(row));
  }
}

}  // namespace colonnade::sql
