#include "sql/load/csv/block_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/types/ascii.h"
#include "base/types/utf8.h"
#include "sql/load/rows/column_names.h"

// A block is read in strips that fit in the nearest caches: first the ends of all a strip's fields
// are found, and then each column is read by a loop made for its type.
namespace colonnade::sql::load {
namespace {

constexpr size_t kStripBytes = 16 * 1024;
constexpr size_t kStripBytesPerField = 512;

// Field f of row r lies between bounds[r * stride + f] and the next bound.
struct Strip {
  const char* text = nullptr;
  uint32_t position = 0;
  const uint32_t* bounds = nullptr;
  size_t stride = 0;
  size_t rows = 0;
  bool is_plain = false;  // It has no quotes or spaces to take off, and is valid UTF-8.
  bool is_valid_utf8 = false;
};

class BlockParser {
 public:
  BlockParser(const TextBlock& block, const CsvLayout& layout)
      : block_(block), layout_(layout), width_(layout.fields.size()) {
    const size_t capacity = MostRowsIn(block, layout);
    rows_.positions.reserve(capacity);
    for (const Buffer& text : block.texts) heap_->Retain(text);
    for (const CsvLayout::Field& field : layout.fields) {
      if (field.format) readers_.emplace_back(*field.format, capacity, heap_);
    }
  }

  ParsedRows Parse() {
    uint32_t position = 0;
    for (const Buffer& buffer : block_.texts) {
      if (block_.ends_unfinished && &buffer == &block_.texts.back()) break;
      for (std::string_view text = buffer.view(); !text.empty();) {
        const size_t used = ParseStrip(text, position);
        text.remove_prefix(used);
        position += used;
      }
    }
    rows_.batch.rows = rows_.positions.size();
    for (const ColumnReader& reader : readers_) {
      rows_.batch.columns.push_back(reader.Finish(rows_.batch.rows));
    }
    return std::move(rows_);
  }

 private:
  // Reads the first records of the text, and returns how many bytes they take.
  size_t ParseStrip(std::string_view all, uint32_t position) {
    std::string_view text;
    FieldEnds found;
    for (size_t size = std::max(kStripBytes, width_ * kStripBytesPerField); found.records == 0;
         size *= 2) {
      CHECK(text.size() < all.size());
      text =
          all.substr(0, size + (size < all.size() && all[size - 1] == '\r' && all[size] == '\n'));
      const size_t room = (text.size() + 65) * sizeof(uint32_t);
      if (ends_.size() < room) ends_ = Buffer::Allocate(room + sizeof(uint32_t));
      found = FindFieldEnds(text, layout_.dialect, ends_.mutable_as<uint32_t>() + 1);
    }
    uint32_t* bounds = ends_.mutable_as<uint32_t>();
    bounds[0] = -1;
    while (text[bounds[found.count]] == layout_.dialect.delimiter) --found.count;
    text = text.substr(0, bounds[found.count] + 1);

    Strip strip = {text.data(), position, bounds, width_, found.records};
    strip.is_valid_utf8 = found.is_ascii || IsValidUtf8(text);
    strip.is_plain = strip.is_valid_utf8 && !found.has_quotes && !layout_.dialect.trim;
    if (found.count != found.records * width_ || !IsRegular(strip)) Regularize(strip, found.count);
    ReadColumns(strip);
    return text.size();
  }

  // Whether each line ends where it should, and none is empty.
  bool IsRegular(const Strip& strip) const {
    const char delimiter = layout_.dialect.delimiter;
    bool regular = true;
    for (size_t row = 0; row < strip.rows; ++row) {
      const uint32_t end = strip.bounds[(row + 1) * width_];
      regular &= (strip.text[end] != delimiter) & (end - strip.bounds[row * width_] > width_ + 1);
    }
    return regular;
  }

  // Leaves out records that are empty or have the wrong number of fields.
  void Regularize(Strip& strip, size_t field_count) {
    regular_bounds_.clear();
    const uint32_t* first = strip.bounds;
    for (const uint32_t* last = first + 1; last <= strip.bounds + field_count; ++last) {
      if (strip.text[*last] == layout_.dialect.delimiter) continue;
      const uint32_t begin = *first + 1;
      std::string_view record(strip.text + begin, *last - begin);
      if (record.ends_with('\r')) record.remove_suffix(1);
      const size_t fields = last - first;
      if (!IsEmpty(record, fields) || (layout_.keeps_empty_rows && fields == width_)) {
        if (fields == width_) {
          regular_bounds_.insert(regular_bounds_.end(), first, last + 1);
        } else {
          rows_.RejectRecord(strip.position + begin, WrongWidth(record, fields));
        }
      } else if (layout_.keeps_empty_rows) {
        regular_bounds_.insert(regular_bounds_.end(), width_ + 1, *first);
      } else {
        ++rows_.empty_rows;
      }
      first = last;
    }
    strip.bounds = regular_bounds_.data();
    strip.stride = width_ + 1;
    strip.rows = regular_bounds_.size() / strip.stride;
  }

  bool IsEmpty(std::string_view record, size_t fields) const {
    return record.size() == fields - 1 || (fields == 1 && width_ > 1 && TrimSpace(record).empty());
  }

  Error WrongWidth(std::string_view record, size_t fields) const {
    std::string fault = "extra data after last expected column";
    if (fields < width_) {
      const std::optional<ColumnFormat>& missing = layout_.fields[fields].format;
      fault = missing ? fmt::format("missing data for column \"{}\"", missing->column->name)
                      : "missing data";
    }
    return Error(sqlstate::kBadFileFormat, "{}: expected {} fields, found {} in {}", fault, width_,
                 fields, Quoted(record));
  }

  void ReadColumns(const Strip& strip) {
    const size_t first_row = rows_.positions.size();
    rows_.positions.resize(first_row + strip.rows);
    uint32_t* positions = rows_.positions.data() + first_row;
    for (size_t row = 0; row < strip.rows; ++row) {
      positions[row] = strip.position + strip.bounds[row * strip.stride] + 1;
    }
    if (cells_.size() < strip.rows) cells_.resize(strip.rows);
    const std::span<Cell> cells(cells_.data(), strip.rows);
    ColumnReader* reader = readers_.data();
    for (size_t index = 0; index < width_; ++index) {
      const CsvLayout::Field& field = layout_.fields[index];
      if (field.is_ignored) continue;
      CutCells(strip, index, cells);
      if (!strip.is_plain || !field.null.empty()) CleanCells(strip, index, cells, first_row);
      if (field.format) {
        reader++->Read(cells, first_row, rows_);
      } else {
        RejectFilled(cells, index, first_row);
      }
    }
  }

  void CutCells(const Strip& strip, size_t index, std::span<Cell> cells) const {
    const char* text = strip.text;
    const size_t stride = strip.stride;
    const uint32_t* bounds = strip.bounds + index;
    const bool is_last = index + 1 == width_;
    for (Cell& cell : cells) {
      const uint32_t begin = bounds[0] + 1;
      uint32_t size = std::max(static_cast<int32_t>(bounds[1] - begin), 0);
      if (is_last) size -= size > 0 && text[begin + size - 1] == '\r';
      cell = {text + begin, size, size == 0};
      bounds += stride;
    }
  }

  void CleanCells(const Strip& strip, size_t index, std::span<Cell> cells, size_t first_row) {
    const CsvLayout::Field& field = layout_.fields[index];
    if (strip.is_valid_utf8 && !layout_.dialect.trim && field.null.empty()) {
      for (size_t row = 0; row < cells.size(); ++row) {
        if (*cells[row].text == '"') CleanCell(strip, field, cells[row], first_row + row);
      }
      return;
    }
    for (size_t row = 0; row < cells.size(); ++row)
      CleanCell(strip, field, cells[row], first_row + row);
  }

  void CleanCell(const Strip& strip, const CsvLayout::Field& field, Cell& cell, size_t row) {
    const auto reject = [&](const Error& error) {
      rows_.Reject(row, field.format ? field.format->column->name : "", error);
      cell.is_null = true;
    };
    if (!strip.is_valid_utf8) {
      if (const Status valid = ValidateUtf8(cell.view()); !valid.ok()) {
        return reject(
            Error(valid.error().code(), "{} in {}", valid.error().message(), Quoted(cell.view()))
                .WithHint("If the file is not UTF-8, convert it or add encoding=windows-1252."));
      }
    }
    const Result<CsvField> clean = Unquote(cell.view(), layout_.dialect, *heap_);
    if (!clean.ok()) return reject(clean.error());
    const std::string_view text = clean->text;
    // With another marker, an empty field is the empty string, where the type has one.
    const bool is_text = field.format && field.format->column->type.physical() == Physical::kString;
    cell = {text.data(), static_cast<uint32_t>(text.size()),
            !clean->was_quoted && (text == field.null || (text.empty() && !is_text))};
  }

  void RejectFilled(std::span<const Cell> cells, size_t index, size_t first_row) {
    for (size_t row = 0; row < cells.size(); ++row) {
      if (TrimSpace(cells[row].view()).empty()) continue;
      rows_.Reject(first_row + row, "",
                   Error(sqlstate::kBadFileFormat, "field {} belongs to no column: {}", index + 1,
                         Quoted(cells[row].view()))
                       .WithHint("Add extra_columns=ignore to leave it out."));
    }
  }

  const TextBlock& block_;
  const CsvLayout& layout_;
  const size_t width_;
  const std::shared_ptr<StringHeap> heap_ = std::make_shared<StringHeap>();
  std::vector<ColumnReader> readers_;
  ParsedRows rows_;

  Buffer ends_;
  std::vector<uint32_t> regular_bounds_;
  std::vector<Cell> cells_;
};

}  // namespace

size_t MostRowsIn(const TextBlock& block, const CsvLayout& layout) {
  if (layout.keeps_empty_rows) return block.lines;
  return std::min<size_t>(block.lines, block.bytes / layout.fields.size());
}

ParsedRows ParseCsvBlock(const TextBlock& block, const CsvLayout& layout) {
  return BlockParser(block, layout).Parse();
}

}  // namespace colonnade::sql::load
