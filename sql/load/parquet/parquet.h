#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/load/input/peekable_source.h"
#include "sql/load/input/spool.h"
#include "sql/load/parquet/metadata.h"
#include "sql/load/rows/piece.h"

namespace colonnade::sql::parquet {

// It may block.
Result<Metadata> ReadMetadata(const load::Spool& file);

// Top-level fields go to the columns of their names, and are converted as an INSERT would.
Task<Result<std::unique_ptr<load::PieceSource>>> OpenParquet(const LoadContext& context,
                                                             const catalog::Table& table,
                                                             const LoadOptions& options,
                                                             load::PeekableSource& file,
                                                             std::vector<std::string>& notes);

}  // namespace colonnade::sql::parquet
