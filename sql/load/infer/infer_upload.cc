#include <algorithm>
#include <deque>
#include <utility>

#include "sql/load/infer/formats.h"
#include "sql/load/infer/infer.h"
#include "sql/load/input/spool.h"

namespace colonnade::sql {
namespace {

struct KeptFile {
  UploadedFile file;
  uint64_t bytes = 0;
  bool is_empty = false;  // Of anything that tells of columns.
};

// All the files' bytes as one stream, noting where each ends.
class Concatenation final : public ByteSource {
 public:
  explicit Concatenation(Upload& upload) : upload_(upload) {}

  Task<Result<Buffer>> Next() override {
    while (true) {
      const Buffer piece = files.empty() ? Buffer() : CO_TRY(co_await upload_.Next());
      if (!piece.empty()) {
        files.back().bytes += piece.size();
        co_return piece;
      }
      std::optional<UploadedFile> next = CO_TRY(co_await upload_.NextFile());
      if (!next) co_return Buffer();
      files.push_back({std::move(*next)});
    }
  }

  std::vector<KeptFile> files;

 private:
  Upload& upload_;
};

// Gives them back, as often as it is rewound.
class KeptUpload final : public Upload {
 public:
  explicit KeptUpload(const LoadContext& context) : spool_(context) {}

  Task<Status> Fill(Upload& upload) {
    Concatenation all(upload);
    CO_TRY(co_await spool_.Fill(all));
    files_ = std::move(all.files);
    co_return Ok();
  }
  void Rewind() {
    spool_.Rewind();
    next_ = left_ = 0;
    ahead_ = {};
  }
  std::vector<KeptFile>& files() { return files_; }

  Task<Result<std::optional<UploadedFile>>> NextFile() override {
    while (left_ > 0) CO_TRY(co_await Next());
    if (next_ == files_.size()) co_return std::optional<UploadedFile>();
    left_ = files_[next_].bytes;
    co_return std::optional(files_[next_++].file);
  }
  Task<Result<Buffer>> Next() override {
    if (left_ == 0) co_return Buffer();
    if (ahead_.empty()) ahead_ = CO_TRY(co_await spool_.Next());
    CHECK(!ahead_.empty());
    const size_t size = std::min<uint64_t>(left_, ahead_.size());
    const Buffer piece = ahead_.Slice(0, size);
    ahead_ = ahead_.Slice(size, ahead_.size() - size);
    left_ -= size;
    co_return piece;
  }

 private:
  load::Spool spool_;
  std::vector<KeptFile> files_;
  size_t next_ = 0;
  uint64_t left_ = 0;
  Buffer ahead_;
};

// The one file of a plain body, which inference has kept already.
class InferredFile final : public Upload {
 public:
  explicit InferredFile(InferredTable& table)
      : bytes_(std::move(table.file)), upload_(OpenUpload(*bytes_, table.options)) {}

  Task<Result<std::optional<UploadedFile>>> NextFile() override { return upload_->NextFile(); }
  Task<Result<Buffer>> Next() override { return upload_->Next(); }

 private:
  const std::unique_ptr<ByteSource> bytes_;
  const std::unique_ptr<Upload> upload_;
};

}  // namespace

Task<Result<InferredUpload>> InferFromUpload(const LoadContext& context, const LoadOptions& options,
                                             Upload& upload) {
  InferredUpload inferred;
  if (options.boundary.empty()) {
    CO_TRY(co_await upload.NextFile());
    inferred.table = CO_TRY(co_await InferTable(context, options, upload));
    inferred.files = std::make_unique<InferredFile>(inferred.table);
    co_return inferred;
  }

  auto kept = std::make_unique<KeptUpload>(context);
  CO_TRY(co_await kept->Fill(upload));
  load::Evidence evidence;
  LoadSummary notes;
  for (KeptFile& entry : kept->files()) {
    CO_TRY(co_await kept->NextFile());
    auto& [name, own] = entry.file;
    Result<InferredTable> table = co_await load::InferFromFile(context, own, *kept, evidence);
    if (!table.ok()) co_return table.error().While(name);
    entry.is_empty = table->columns.empty();
    if (entry.is_empty) continue;
    AddOutcome(notes, name, {.warnings = std::move(table->warnings)});
    table->options.encoding = own.encoding;  // What is kept here is the file as it came.
    table->file.reset();
    own = table->options;
    inferred.table = std::move(*table);
  }
  if (inferred.table.columns.empty()) co_return load::NoColumns();
  // The last file's conclusions rest on the values of them all. But files with different delimiters
  // come of different programs, and each must show its own spelling.
  const bool are_alike = std::ranges::all_of(kept->files(), [&](const KeptFile& entry) {
    return entry.is_empty || entry.file.options.delimiter == inferred.table.options.delimiter;
  });
  const LoadOptions& spelling = are_alike ? inferred.table.options : options;
  for (KeptFile& entry : kept->files()) {
    entry.file.options.names_in_file = inferred.table.options.names_in_file;
    entry.file.options.decimal_mark = spelling.decimal_mark;
    entry.file.options.date_order = spelling.date_order;
  }
  inferred.table.warnings = std::move(notes.warnings);
  kept->Rewind();
  inferred.files = std::move(kept);
  co_return inferred;
}

}  // namespace colonnade::sql
