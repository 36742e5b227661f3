#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/load/load.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::sql::load {

inline constexpr size_t kMaxRecordBytes = size_t{16} << 20;

// LF, CR LF and CR each count as one.
uint64_t CountLineEnds(std::string_view text);

// The whole records at the start of some text.
struct Records {
  size_t bytes = 0;
  uint64_t lines = 0;
};

// The whole lines. A CR that is the last byte counts as a line end.
Records FindLines(std::string_view text);

// Whole records of a text file, in the buffers that they arrived in.
struct TextBlock {
  // `position` counts bytes through all the texts.
  std::string Locate(uint32_t position) const;
  std::string_view From(uint32_t position) const;  // To the end of that text.

  std::vector<Buffer> texts;  // Each ends where a record does.
  size_t bytes = 0;
  uint64_t first_line = 1;
  uint64_t lines = 0;
  // The end of the file, if it is not a whole record even with a line end added. It is the last of
  // `texts`.
  bool ends_unfinished = false;
  bool lacks_line_end = false;  // It ends the file, which had none.
};

// Cuts a file into blocks of about a megabyte. Only a record that spans two pieces is copied.
class BlockReader {
 public:
  // Given text that begins with a record and lies in a Buffer. What follows is not yet known.
  using FindRecords = std::function<Records(std::string_view text)>;

  BlockReader(ByteSource& source, uint64_t first_line, FindRecords find)
      : source_(source), find_(std::move(find)), block_{.first_line = first_line} {}

  // Nothing at the end.
  Task<Result<std::optional<TextBlock>>> Next();

 private:
  void CutRecords();
  void FinishCarried();
  void AddLast();
  void Add(const Buffer& text, Records records);

  ByteSource& source_;
  const FindRecords find_;
  Buffer unread_;
  bool ended_ = false;
  tablet::ByteWriter carried_;  // The beginning of a record.
  size_t searched_bytes_ = 0;   // Of `carried_`.
  TextBlock block_;
};

}  // namespace colonnade::sql::load
