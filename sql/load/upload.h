#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "sql/load/load.h"

namespace colonnade::sql {

inline constexpr size_t kMaxFilesInLoad = 100'000;

struct UploadedFile {
  std::string name;  // Empty if the body is the file itself.
  LoadOptions options;
};

// The files of one load, one after another. Next gives the bytes of the present one.
class Upload : public ByteSource {
 public:
  // Passes over what is left of the present file. Nothing at the end.
  virtual Task<Result<std::optional<UploadedFile>>> NextFile() = 0;
};

// The body as one file or, if the options have a boundary, as multipart/form-data (RFC 7578).
std::unique_ptr<Upload> OpenUpload(ByteSource& body, const LoadOptions& options);

// Adds one file's outcome to the load's, naming the file in what it reports.
void AddOutcome(LoadSummary& total, const std::string& file, LoadSummary outcome);

}  // namespace colonnade::sql
