#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "base/vector/string_heap.h"
#include "sql/load/text/block_reader.h"

// Finds where fields and records end, 64 bytes at a time. A quote opens only at the start of a
// field, and is an ordinary character anywhere else. All text lies in a Buffer.
namespace colonnade::sql::load {

struct Dialect {
  char delimiter = ',';
  bool quoting = true;
  bool trim = false;  // Spaces around a field mean nothing.
};

Records FindCsvRecords(std::string_view text, const Dialect& dialect);

// The ends of fields in some text that begins with a record.
struct FieldEnds {
  size_t count = 0;
  size_t records = 0;
  bool has_quotes = false;
  bool is_ascii = true;  // And has no zero byte.
};

// Writes the offset of the delimiter or line end after each field; of CR LF, that of the LF. A CR
// that is the last byte counts as a line end. `offsets` has room for text.size() + 64.
FieldEnds FindFieldEnds(std::string_view text, const Dialect& dialect, uint32_t* offsets);

struct CsvField {
  std::string_view text;
  bool was_quoted = false;
};

// Takes off the quotes and, if the dialect says so, the spaces. It may build the text in `heap`.
Result<CsvField> Unquote(std::string_view raw, const Dialect& dialect, StringHeap& heap);

}  // namespace colonnade::sql::load
