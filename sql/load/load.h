#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/runtime/executor.h"
#include "catalog/table.h"
#include "sql/row_sink.h"
#include "sql/spill_space.h"
#include "sql/statement.h"

namespace colonnade::sql {

// A file that arrives in pieces. It is read no faster than it is asked for. Event loop only.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // The next piece, or an empty one at the end. An upload that was cut short is an error.
  virtual Task<Result<Buffer>> Next() = 0;
};

enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };
enum class TextEncoding : uint8_t { kUtf8, kUtf16Little, kUtf16Big, kWindows1252 };

// What is absent is detected. docs/loading.md explains each.
struct LoadOptions {
  bool create = false;   // The table is inferred from the file, unless it exists.
  bool dry_run = false;  // The file is read and checked, and nothing is written.
  std::optional<std::string> format;
  std::optional<bool> header;
  std::optional<char> delimiter;
  std::optional<std::string> null;
  std::map<std::string, std::string> null_by_column;
  uint64_t max_errors = 0;
  std::optional<TextEncoding> encoding;
  std::optional<uint64_t> skip_lines;
  std::optional<bool> trim;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  bool quoting = true;
  bool keep_empty_rows = false;
  bool ignore_extra_columns = false;
  // What the file calls each of the table's columns, if the table was inferred from it.
  std::vector<std::string> names_in_file;
  std::string boundary;  // If not empty, the body is multipart, with a file in each part.
};

// How many of its rejected rows a load keeps, and how much of each.
inline constexpr size_t kMaxKeptRejects = 10'000;
inline constexpr size_t kMaxKeptRecordBytes = 2048;

struct RejectedRow {
  std::string file;
  std::string place;   // "line 12".
  std::string column;  // Empty if the row as a whole is at fault.
  Error error;
  std::string record;  // As the file has it, in valid UTF-8. Empty for Parquet.
};

struct LoadSummary {
  uint64_t rows_loaded = 0;
  uint64_t rows_rejected = 0;
  std::vector<std::string> warnings;
  std::vector<RejectedRow> rejected;
};

struct LoadContext {
  Executor& executor;
  MemoryAccount& memory;
  const BindContext& binding;  // For the table's defaults and checks.
  SpillSpace& spill;           // Where an upload may be kept for a moment.
};

// Parses the file on the compute pool, in memory that does not grow with it, and gives the sink
// whole, checked rows of the table. It ends only after its last use of the sink.
Task<Result<LoadSummary>> LoadFile(const LoadContext& context, const catalog::Table& table,
                                   const LoadOptions& options, ByteSource& file, RowSink& sink);

}  // namespace colonnade::sql
