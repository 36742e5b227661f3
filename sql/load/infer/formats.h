#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/load/infer/column_profile.h"
#include "sql/load/infer/infer.h"
#include "sql/load/input/peekable_source.h"
#include "sql/load/input/plain_input.h"

namespace colonnade::sql::load {

// What the files of a load have shown so far.
struct Evidence {
  struct Column {
    ColumnProfile values;
    std::optional<Type> type;  // Where the file declares one, or has nested JSON.
  };

  // Adds it if it is new.
  Column& Named(std::string_view name);

  std::optional<Format> format;
  std::vector<std::string> names;
  std::vector<Column> columns;
};

// The table that holds this file and those before it. It has no columns if an empty file
// says nothing about them.
Task<Result<InferredTable>> InferFromFile(const LoadContext& context, const LoadOptions& options,
                                          ByteSource& file, Evidence& evidence);

// Each of these reads a file of its format, and fills in all of the table but its file.
Task<Status> InferFromCsv(const LoadContext& context, PeekableSource& text, Evidence& evidence,
                          InferredTable& table);
Task<Status> InferFromJson(const LoadContext& context, PeekableSource& text, Evidence& evidence,
                           InferredTable& table);

Error NoColumns();

// Text columns whose names are these in snake_case, made distinct.
Result<std::vector<catalog::Column>> NameColumns(const std::vector<std::string>& names_in_file);

}  // namespace colonnade::sql::load
