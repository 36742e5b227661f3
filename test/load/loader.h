#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table.h"
#include "sql/load/load.h"

namespace colonnade::sql {

// From "a int, b text NOT NULL, c numeric(5,2) DEFAULT 1".
catalog::Table TableOf(std::string_view columns);

// Loads files from memory, in the simulator, into a sink that keeps the rows.
struct Loader {
  struct Loaded {
    // Rows are parted by ";" and values by "|".
    std::string Text() const;

    LoadSummary summary;
    Batch rows;
  };

  explicit Loader(std::string_view columns, LoadOptions load_options = {})
      : table(TableOf(columns)), options(std::move(load_options)) {}

  Result<Loaded> Load(std::string_view file);
  // The rows as text, or the error with its code.
  std::string operator()(std::string_view file);

  catalog::Table table;
  LoadOptions options;
  size_t piece_bytes = size_t{1} << 20;
  size_t memory_limit = MemoryAccount::kUnlimited;
  uint64_t spill_limit = UINT64_MAX;
  std::optional<Error> end_of_upload;  // Instead of the ordinary end.
  size_t bytes_read = 0;
  std::string create_table;  // What the option `create` made of the last file.
};

std::optional<std::string> ReadFile(const std::string& path);
// Of the folder beside the checkout, which may be absent.
inline std::optional<std::string> SharedFile(const std::string& path) {
  return ReadFile("../shared/" + path);
}

}  // namespace colonnade::sql
