#include "sql/load/text/column_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/types/numeric.h"
#include "base/types/text_input.h"
#include "sql/load/rows/column_names.h"
#include "sql/load/text/short_number.h"

// Each type has a quick way for its usual spelling. Whatever that declines is read carefully.
namespace colonnade::sql::load {
namespace {

using tablet::LoadUnaligned;

// For texts of 16 to 24 bytes.
bool AreSame(const char* a, const char* b, size_t size) {
  const auto difference = [=](size_t at) {
    return LoadUnaligned<uint64_t>(a + at) ^ LoadUnaligned<uint64_t>(b + at);
  };
  return (difference(0) | difference(8) | difference(size - 8)) == 0;
}

// A byte that no cell holds stands for a mark that is in doubt.
char QuickMark(const Spelling& spelling) {
  return spelling.point_is_decimal() ? '.' : spelling.decimal_mark.value_or('\0');
}

}  // namespace

ColumnReader::ColumnReader(const ColumnFormat& format, size_t capacity,
                           std::shared_ptr<StringHeap> heap)
    : format_(&format), heap_(std::move(heap)) {
  const Type type = format.column->type;
  values_ = Vector::Flat(type, capacity, Buffer::Allocate(capacity * WidthOf(type.physical())));
}

template <typename T, typename Quick>
void ColumnReader::ReadEach(const Strip& strip, Quick quick) {
  const std::span<const Cell> cells = strip.cells;
  T* out = values_.mutable_values<T>() + strip.first_row;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].is_null || !quick(cells[i], out[i])) [[unlikely]] {
      ReadCarefully(cells[i], strip.first_row + i, strip.rows);
    }
  }
}

template <typename T>
void ColumnReader::ReadIntegers(const Strip& strip) {
  ReadEach<T>(strip, [](const Cell& cell, T& out) {
    const ShortNumber number = ReadShortInteger(cell.text, cell.size);
    int64_t value = number.value();
    if (!number.valid) [[unlikely]] {
      int64_t long_value = 0;
      if (!TryParseInteger(cell.view(), long_value)) return false;
      value = long_value;
    }
    out = value;
    return out == value;
  });
}

void ColumnReader::ReadDecimals(const Strip& strip) {
  const Type type = values_.type();
  const char mark = QuickMark(format_->spelling);
  const auto quick = [=]<typename T>(const Cell& cell, T& out) {
    const ShortNumber number = ReadShortDecimal(cell.text, cell.size, mark);
    const int missing_decimals = type.scale - static_cast<int>(number.decimals);
    if (number.valid && missing_decimals >= 0 && missing_decimals <= 10) [[likely]] {
      out = number.value() * static_cast<int64_t>(kPowersOfTen[missing_decimals]);
      return FitsDigits(out, type.precision);
    }
    int64_t value = 0;
    const bool is_read =
        mark == '.' && type.scale >= 0 && TryParseDecimal(cell.view(), type, value);
    out = value;
    return is_read;
  };
  if (type.physical() == Physical::kInt64) return ReadEach<int64_t>(strip, quick);
  ReadEach<Int128>(strip, quick);
}

void ColumnReader::ReadDoubles(const Strip& strip) {
  ReadEach<double>(strip, [mark = QuickMark(format_->spelling)](const Cell& cell, double& out) {
    // Both sides of the division are exact, so its result is the nearest double.
    constexpr double kScales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    const ShortNumber number = ReadShortDecimal(cell.text, cell.size, mark);
    if (!number.valid) return mark == '.' && TryParseDouble(cell.view(), out);
    out = number.digits / kScales[number.decimals] * (number.negative ? -1 : 1);
    return true;
  });
}

// Rows often come in the order of their time, and then many repeat the one before.
void ColumnReader::ReadTimestamps(const Strip& strip) {
  std::string_view last_text;
  int64_t last = 0;
  ReadEach<int64_t>(strip, [&](const Cell& cell, int64_t& out) {
    if (cell.size == last_text.size() && cell.size >= 16 && cell.size <= 24 &&
        AreSame(cell.text, last_text.data(), cell.size)) {
      out = last;
      return true;
    }
    if (!TryParseTimestamp(cell.view(), out)) return false;
    last_text = cell.view();
    last = out;
    return true;
  });
}

void ColumnReader::ReadStrings(const Strip& strip) {
  const Type type = values_.type();
  const size_t longest_allowed = type.precision < 0 ? SIZE_MAX : type.precision;
  const bool drops_padding = type.is(TypeId::kChar);
  uint32_t longest = 0;
  ReadEach<StringRef>(strip, [=, &longest](const Cell& cell, StringRef& out) {
    longest = std::max(longest, cell.size);
    out = tablet::RefIntoBuffer(cell.text, cell.size);
    return cell.size <= longest_allowed && !(drops_padding && cell.view().ends_with(' '));
  });
  if (longest > StringRef::kInlineBytes) values_.mutable_heap().Retain(heap_);
}

void ColumnReader::Read(std::span<const Cell> cells, size_t first_row, ParsedRows& rows) {
  using enum TypeId;
  const Strip strip = {cells, first_row, rows};
  const Type type = values_.type();
  const Spelling& spelling = format_->spelling;
  if (type.is(kInteger)) return ReadIntegers<int32_t>(strip);
  if (type.is(kBigint)) return ReadIntegers<int64_t>(strip);
  if (type.is(kSmallint)) return ReadIntegers<int16_t>(strip);
  if (type.is(kText) || type.is(kVarchar) || type.is(kChar)) return ReadStrings(strip);
  if (type == kTimestamp || (type == kTimestampTz && format_->zone.is_utc())) {
    return ReadTimestamps(strip);
  }
  if (type.is(kDate)) {
    return ReadEach<int32_t>(strip,
                             [](auto& cell, auto& out) { return TryParseDate(cell.view(), out); });
  }
  if (type.is(kBoolean)) {
    return ReadEach<uint8_t>(
        strip, [](auto& cell, auto& out) { return TryParseBoolean(cell.view(), out); });
  }
  if (type.is(kReal) && spelling.point_is_decimal()) {
    return ReadEach<float>(strip,
                           [](auto& cell, auto& out) { return TryParseReal(cell.view(), out); });
  }
  if (type.is_decimal()) return ReadDecimals(strip);
  if (type.is(kDouble)) return ReadDoubles(strip);
  for (size_t i = 0; i < cells.size(); ++i) ReadCarefully(cells[i], first_row + i, rows);
}

void ColumnReader::ReadCarefully(const Cell& cell, size_t row, ParsedRows& rows) {
  if (cell.is_null) return values_.SetNull(row);
  const Status parsed = Parse(cell.view(), row, rows);
  if (parsed.ok()) return;
  values_.SetNull(row);
  Error error = parsed.error();
  const std::string quoted = Quoted(cell.view());
  if (error.message().find(quoted.substr(0, 50)) == std::string::npos) {
    error = Error(error.code(), "{}: {}", error.message(), quoted).WithHint(error.hint());
  }
  rows.Reject(row, format_->column->name, std::move(error));
}

Status ColumnReader::Parse(std::string_view text, size_t row, ParsedRows& rows) {
  const std::optional<Respelled> plain = TRY(Respell(text, values_.type(), format_->spelling));
  Status parsed = ParseInto(plain ? plain->text : text, values_, row, format_->zone);
  if (parsed.ok()) {
    if (plain) NoteGuess(plain->guess, rows);
  } else if (text.empty() || (format_->reads_usual_nulls && IsUsualNullMarker(text))) {
    if (!text.empty()) NoteGuess("markers such as NA and NULL as NULL (null= overrides)", rows);
    values_.SetNull(row);
    return Ok();
  } else if (IsUsualNullMarker(text)) {
    return parsed.error().WithHint(
        fmt::format("If it stands for NULL in a CSV file, add null={0} or null.{1}={0}.", text,
                    format_->column->name));
  }
  return parsed;
}

void ColumnReader::NoteGuess(std::string_view guess, ParsedRows& rows) {
  if (guess.empty() || std::exchange(last_guess_, guess) == guess) return;
  rows.notes.insert(fmt::format("column \"{}\": read {}", format_->column->name, guess));
}

Vector ColumnReader::Finish(size_t rows) const { return values_.Slice(0, rows); }

}  // namespace colonnade::sql::load
