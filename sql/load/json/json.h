#pragma once

#include <memory>

#include "sql/load/input/peekable_source.h"
#include "sql/load/rows/piece.h"

namespace colonnade::sql::load {

// Each object is a row, and its keys name columns. `text` is UTF-8.
Result<std::unique_ptr<PieceSource>> OpenJson(const LoadContext& context,
                                              const catalog::Table& table,
                                              const LoadOptions& options, PeekableSource& text);

}  // namespace colonnade::sql::load
