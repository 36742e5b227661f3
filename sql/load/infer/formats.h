#pragma once

#include <string>
#include <vector>

#include "sql/load/infer/infer.h"
#include "sql/load/input/peekable_source.h"

// Each of these reads a file of its format, and fills in all of the table but its file.
namespace colonnade::sql::load {

Task<Status> InferFromCsv(const LoadContext& context, PeekableSource& text, InferredTable& table);
Task<Status> InferFromJson(const LoadContext& context, PeekableSource& text, InferredTable& table);

// Text columns whose names are these in snake_case, made distinct.
Result<std::vector<catalog::Column>> NameColumns(const std::vector<std::string>& names_in_file);

}  // namespace colonnade::sql::load
