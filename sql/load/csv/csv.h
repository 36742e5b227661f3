#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/load/input/peekable_source.h"
#include "sql/load/rows/piece.h"

namespace colonnade::sql::load {

// Reads the beginning of the file to learn its layout. `text` is UTF-8.
Task<Result<std::unique_ptr<PieceSource>>> OpenCsv(const LoadContext& context,
                                                   const catalog::Table& table,
                                                   const LoadOptions& options, PeekableSource& text,
                                                   std::vector<std::string>& notes);

}  // namespace colonnade::sql::load
