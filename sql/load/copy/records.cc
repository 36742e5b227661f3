#include "sql/load/copy/records.h"

#include <algorithm>
#include <optional>

#include "base/types/ascii.h"
#include "base/types/big_endian.h"

namespace colonnade::sql::copy {
namespace {

constexpr std::string_view kSignature("PGCOPY\n\xFF\r\n\0", 11);
constexpr std::string_view kEndMarker = "\\.";
constexpr std::string_view kEscapeLetters = "bfnrtv";
constexpr std::string_view kEscapedCharacters = "\b\f\n\r\t\v";

size_t FindBinaryRecord(std::string_view data) {
  BigEndianReader in(data);
  for (auto fields = in.Read<int16_t>(); fields > 0 && in.ok(); --fields) in.Counted();
  return in.ok() ? data.size() - in.rest().size() : 0;
}

// In text, a line end that follows a backslash is data.
std::string_view WithoutLineEnd(std::string_view record, const Copy& copy) {
  for (const char end : {'\n', '\r'}) {
    if (!record.ends_with(end)) continue;
    const std::string_view rest = record.substr(0, record.size() - 1);
    const size_t backslashes = rest.size() - (rest.find_last_not_of('\\') + 1);
    if (copy.format == Copy::Format::kText && backslashes % 2 == 1) break;
    record = rest;
  }
  return record;
}

// Up to `most` digits. Nothing if there are none.
std::optional<char> ConsumeCode(std::string_view& text, int base, int most) {
  std::optional<char> code;
  for (; most > 0 && !text.empty() && HexValue(text[0]) >= 0 && HexValue(text[0]) < base; --most) {
    code = static_cast<char>(code.value_or(0) * base + HexValue(text[0]));
    text.remove_prefix(1);
  }
  return code;
}

// What follows a backslash.
char ConsumeEscape(std::string_view& text) {
  if (const std::optional<char> code = ConsumeCode(text, 8, 3)) return *code;
  const char letter = text[0];
  text.remove_prefix(1);
  if (letter == 'x') return ConsumeCode(text, 16, 2).value_or(letter);
  const size_t place = kEscapeLetters.find(letter);
  return place == std::string_view::npos ? letter : kEscapedCharacters[place];
}

}  // namespace

size_t RecordFinder::Find(std::string_view data) {
  return copy_.format == Copy::Format::kBinary ? FindBinaryRecord(data) : FindLine(data);
}

size_t RecordFinder::FindLine(std::string_view data) {
  const bool csv = copy_.format == Copy::Format::kCsv;
  const char escape = csv ? copy_.escape : '\\';
  const char quote = csv ? copy_.quote : '\\';
  size_t at = searched_;
  for (; at < data.size(); ++at) {
    const char c = data[at];
    if (c != '\n' && c != '\r' && c != quote && c != escape) continue;
    const bool escapes = c == escape && (!csv || (quoted_ && escape != quote));
    if ((escapes || c == '\r') && at + 1 == data.size()) break;  // The next byte decides.
    if (escapes) {
      ++at;
    } else if (c == quote) {
      quoted_ = !quoted_;
    } else if (!quoted_ && (c == '\n' || (c == '\r' && data[at + 1] != '\n'))) {
      searched_ = 0;
      return at + 1;
    }
  }
  searched_ = at;
  return 0;
}

Result<size_t> FindBinaryHeader(std::string_view data) {
  if (!kSignature.starts_with(data.substr(0, kSignature.size()))) {
    return Error(sqlstate::kBadFileFormat, "COPY file signature not recognized");
  }
  BigEndianReader in(data);
  in.Bytes(kSignature.size());
  if (in.Read<uint32_t>() >> 16 != 0) {
    return Error(sqlstate::kBadFileFormat, "unrecognized critical flags in COPY file header");
  }
  in.Bytes(in.Read<uint32_t>());
  return in.ok() ? data.size() - in.rest().size() : 0;
}

bool IsEndMarker(std::string_view record, const Copy& copy) {
  if (copy.format == Copy::Format::kBinary) return record == kBinaryTrailer;
  return record.starts_with(kEndMarker) && WithoutLineEnd(record, copy) == kEndMarker;
}

const std::vector<Datum>& FieldSplitter::Split(std::string_view record) {
  fields_.clear();
  if (copy_.format == Copy::Format::kBinary) {
    BigEndianReader in(record);
    for (auto count = in.Read<int16_t>(); count > 0; --count) fields_.push_back(in.Counted());
    return fields_;
  }
  decoded_.clear();
  decoded_.reserve(record.size());  // So that earlier fields stay where they are.
  std::string_view line = WithoutLineEnd(record, copy_);
  do {
    fields_.push_back(copy_.format == Copy::Format::kCsv ? ConsumeCsv(line) : ConsumeText(line));
  } while (fields_.size() <= INT16_MAX && Consume(line, copy_.delimiter));
  return fields_;
}

Datum FieldSplitter::ConsumeText(std::string_view& line) {
  const std::string_view whole = line;
  const auto is_plain = [this](char c) { return c != copy_.delimiter && c != '\\'; };
  std::string_view field = ConsumeWhile(line, is_plain);
  if (line.starts_with('\\')) {
    const size_t start = decoded_.size();
    decoded_ += field;
    while (Consume(line, '\\') && !line.empty()) {
      decoded_ += ConsumeEscape(line);
      decoded_ += ConsumeWhile(line, is_plain);
    }
    field = std::string_view(decoded_).substr(start);
  }
  return whole.substr(0, whole.size() - line.size()) == copy_.null ? Datum() : field;
}

Datum FieldSplitter::ConsumeCsv(std::string_view& line) {
  const auto is_set = [this](const std::vector<bool>& flags) {
    return fields_.size() < flags.size() && flags[fields_.size()];
  };
  const auto is_plain = [this](char c) { return c != copy_.delimiter && c != copy_.quote; };
  const std::string_view plain = ConsumeWhile(line, is_plain);
  if (!line.starts_with(copy_.quote)) {
    return plain == copy_.null && !is_set(copy_.force_not_null) ? Datum() : plain;
  }
  const size_t start = decoded_.size();
  decoded_ += plain;
  while (Consume(line, copy_.quote)) {
    while (!line.empty()) {
      const bool escaped = line.size() > 1 && line[0] == copy_.escape &&
                           (line[1] == copy_.escape || line[1] == copy_.quote);
      if (!escaped && Consume(line, copy_.quote)) break;
      decoded_ += line[escaped ? 1 : 0];
      line.remove_prefix(escaped ? 2 : 1);
    }
    decoded_ += ConsumeWhile(line, is_plain);
  }
  const std::string_view field = std::string_view(decoded_).substr(start);
  return field == copy_.null && is_set(copy_.force_null) ? Datum() : field;
}

std::string BinaryHeader() { return std::string(kSignature).append(2 * sizeof(uint32_t), '\0'); }

void AppendField(std::string_view text, const Copy& copy, bool force_quote, bool alone,
                 std::string& out) {
  if (copy.format == Copy::Format::kText) {
    const auto is_plain = [&](char c) {
      return c != copy.delimiter && c != '\\' && (c < '\b' || c > '\r');
    };
    for (out += ConsumeWhile(text, is_plain); !text.empty(); out += ConsumeWhile(text, is_plain)) {
      const size_t place = kEscapedCharacters.find(text[0]);
      out += {'\\', place == std::string_view::npos ? text[0] : kEscapeLetters[place]};
      text.remove_prefix(1);
    }
    return;
  }
  const auto needs_quotes = [&](char c) {
    return c == copy.delimiter || c == copy.quote || c == '\n' || c == '\r';
  };
  if (!force_quote && text != copy.null && !(alone && text == kEndMarker) &&
      std::ranges::none_of(text, needs_quotes)) {
    out += text;
    return;
  }
  out += copy.quote;
  for (const char c : text) {
    if (c == copy.quote || c == copy.escape) out += copy.escape;
    out += c;
  }
  out += copy.quote;
}

}  // namespace colonnade::sql::copy
