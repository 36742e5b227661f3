#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "sql/load/load.h"
#include "sql/load/upload.h"

namespace colonnade::sql {

// A table that holds all of a file, and the file again, to be loaded into it.
struct InferredTable {
  // `name` means what it does to ResolveTable.
  std::string CreateTableSql(std::string_view name) const;

  std::vector<catalog::Column> columns;
  LoadOptions options;  // Those given, and what was found out.
  std::vector<std::string> warnings;
  std::unique_ptr<ByteSource> file;  // It must not outlive the context.
};

// Looks at every value, keeping the file on disk meanwhile if it is large.
Task<Result<InferredTable>> InferTable(const LoadContext& context, const LoadOptions& options,
                                       ByteSource& file);

struct InferredUpload {
  InferredTable table;            // Without its file.
  std::unique_ptr<Upload> files;  // Each with its options. It must not outlive the context.
};

// One table for all the files. They must be of one format, and CSV files must have one header.
Task<Result<InferredUpload>> InferFromUpload(const LoadContext& context, const LoadOptions& options,
                                             Upload& upload);

}  // namespace colonnade::sql
