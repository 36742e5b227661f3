#pragma once

#include <cstddef>

#include "sql/load/csv/layout.h"
#include "sql/load/rows/parsed_rows.h"
#include "sql/load/text/block_reader.h"

namespace colonnade::sql::load {

size_t MostRowsIn(const TextBlock& block, const CsvLayout& layout);

// The positions are those of TextBlock::Locate. An unfinished record at the end is left out.
ParsedRows ParseCsvBlock(const TextBlock& block, const CsvLayout& layout);

}  // namespace colonnade::sql::load
