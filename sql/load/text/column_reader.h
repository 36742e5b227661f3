#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/types/time_zone.h"
#include "catalog/table.h"
#include "sql/load/rows/parsed_rows.h"
#include "sql/load/text/spelling.h"

namespace colonnade::sql::load {

// A value as text, which is valid UTF-8 and lies in a Buffer.
struct Cell {
  std::string_view view() const { return {text, size}; }

  const char* text;
  uint32_t size;
  bool is_null;
};

// How the cells of one column are to be read.
struct ColumnFormat {
  const catalog::Column* column = nullptr;
  Spelling spelling;
  bool reads_usual_nulls = false;  // In a column that is not text, NA and the like are NULL.
  TimeZone zone;
};

// Turns the cells of one column of a piece into a vector.
class ColumnReader {
 public:
  // `heap` keeps the cells' text alive.
  ColumnReader(const ColumnFormat& format, size_t capacity, std::shared_ptr<StringHeap> heap);

  // The cells are those of the rows from `first_row` on. It rejects rows whose cells are wrong.
  void Read(std::span<const Cell> cells, size_t first_row, ParsedRows& rows);
  Vector Finish(size_t rows) const;

 private:
  struct Strip {
    std::span<const Cell> cells;
    size_t first_row = 0;
    ParsedRows& rows;
  };

  template <typename T, typename Quick>
  void ReadEach(const Strip& strip, Quick quick);
  template <typename T>
  void ReadIntegers(const Strip& strip);
  void ReadDecimals(const Strip& strip);
  void ReadDoubles(const Strip& strip);
  void ReadTimestamps(const Strip& strip);
  void ReadStrings(const Strip& strip);
  void ReadCarefully(const Cell& cell, size_t row, ParsedRows& rows);
  Status Parse(std::string_view text, size_t row, ParsedRows& rows);
  void NoteGuess(std::string_view guess, ParsedRows& rows);

  const ColumnFormat* format_;
  std::shared_ptr<StringHeap> heap_;
  Vector values_;
  std::string_view last_guess_;
};

}  // namespace colonnade::sql::load
