#include "node/api/row_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "base/types/composite.h"
#include "base/types/json.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "base/vector/cell_bytes.h"
#include "node/api/responses.h"
#include "sql/load/parquet/file_writer.h"

namespace colonnade::node {
namespace {

struct CellContext {
  Type type;
  const ResultStyle& style;
  const TimeZone& zone;
};

// Appends one value, given as in Value::bytes(). One is picked for each column of a batch.
using CellWriter = void (*)(const CellContext& context, std::string_view bytes, std::string& out);

template <typename T>
T Load(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

bool IsItsOwnText(Type type) {
  return type.is(TypeId::kText) || type.is(TypeId::kVarchar) || type.is(TypeId::kUnknown);
}

void WriteText(const CellContext& context, std::string_view bytes, std::string& out) {
  AppendText(context.type, bytes, out, context.zone);
}

std::string TextOf(const CellContext& context, std::string_view bytes) {
  std::string text;
  WriteText(context, bytes, text);
  return text;
}

template <typename T>
void WriteInteger(const CellContext&, std::string_view bytes, std::string& out) {
  const fmt::format_int digits(Load<T>(bytes));
  out.append(digits.data(), digits.size());
}

CellWriter IntegerWriter(Type type) {
  if (type.is(TypeId::kSmallint)) return WriteInteger<int16_t>;
  return type.is(TypeId::kInteger) ? WriteInteger<int32_t> : WriteInteger<int64_t>;
}

// JSON.

CellWriter JsonWriter(const CellContext& context);

// For text forms that never need an escape: those of numbers, dates and times.
void WriteQuoted(const CellContext& context, std::string_view bytes, std::string& out) {
  out += '"';
  WriteText(context, bytes, out);
  out += '"';
}

void WriteJsonString(const CellContext& context, std::string_view bytes, std::string& out) {
  if (IsItsOwnText(context.type)) return AppendJsonString(bytes, out);
  AppendJsonString(TextOf(context, bytes), out);
}

void WriteJsonBoolean(const CellContext&, std::string_view bytes, std::string& out) {
  out += bytes.front() != 0 ? "true" : "false";
}

template <typename T>
void WriteJsonFloat(const CellContext& context, std::string_view bytes, std::string& out) {
  (std::isfinite(Load<T>(bytes)) ? WriteText : WriteQuoted)(context, bytes, out);
}

// A line break in valid JSON is mere space, and would cut a row of JSON lines in two.
void WriteJsonItself(const CellContext&, std::string_view bytes, std::string& out) {
  out += bytes;
  std::replace_if(
      out.end() - bytes.size(), out.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

void WriteJsonArray(const CellContext& context, std::string_view bytes, std::string& out) {
  const CellContext element_context{context.type.element(), context.style, context.zone};
  const CellWriter write = JsonWriter(element_context);
  const ArrayView elements(bytes);
  out += '[';
  for (size_t i = 0; i < elements.size(); ++i) {
    if (i > 0) out += ',';
    const Datum element = elements[i];
    element ? write(element_context, *element, out) : void(out += "null");
  }
  out += ']';
}

CellWriter JsonWriter(const CellContext& context) {
  const Type type = context.type;
  if (type.array) return WriteJsonArray;
  if (type.is(TypeId::kBigint) && context.style.bigint_as_string) return WriteQuoted;
  if (IsInteger(type)) return IntegerWriter(type);
  if (type.is(TypeId::kBoolean)) return WriteJsonBoolean;
  if (type.is(TypeId::kReal)) return WriteJsonFloat<float>;
  if (type.is(TypeId::kDouble)) return WriteJsonFloat<double>;
  if (type.is(TypeId::kJson) || type.is(TypeId::kJsonb)) return WriteJsonItself;
  return type.physical() == Physical::kString ? WriteJsonString : WriteQuoted;
}

// CSV and TSV, quoted as in RFC 4180. NULL is an empty field, and the empty string is "".

bool IsDelimited(ResultFormat format) {
  return format == ResultFormat::kCsv || format == ResultFormat::kTsv;
}
bool HasObjects(ResultFormat format) {
  return format == ResultFormat::kJsonLines || format == ResultFormat::kJsonArray;
}
char DelimiterOf(ResultFormat format) { return format == ResultFormat::kTsv ? '\t' : ','; }

void AppendField(const ResultStyle& style, std::string_view text, std::string& out) {
  const char delimiter = DelimiterOf(style.format);
  const auto is_special = [=](char c) {
    return c == delimiter || c == '"' || c == '\n' || c == '\r';
  };
  const bool formula = style.escape_formulas && text.substr(0, 1).find_first_of("=+-@\t\r") == 0;
  if (!formula && !text.empty() && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += formula ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void WriteField(const CellContext& context, std::string_view bytes, std::string& out) {
  if (IsItsOwnText(context.type)) return AppendField(context.style, bytes, out);
  AppendField(context.style, TextOf(context, bytes), out);
}

CellWriter FieldWriter(const CellContext& context) {
  if (IsInteger(context.type)) return IntegerWriter(context.type);
  return context.type.physical() == Physical::kString ? WriteField : WriteText;
}

// One column of a batch.
struct Cells {
  Cells(const Vector& vector, const ResultStyle& style, const TimeZone& zone)
      : context{vector.type(), style, zone},
        write(IsDelimited(style.format) ? FieldWriter(context) : JsonWriter(context)),
        bytes(vector) {}

  void Append(size_t row, std::string& out) const { write(context, bytes[row], out); }

  CellContext context;
  CellWriter write;
  CellBytes bytes;
};

}  // namespace

std::vector<sql::ResultColumn> WithDistinctNames(std::vector<sql::ResultColumn> columns) {
  std::map<std::string, int> last_numbers;  // Of every name that is taken.
  for (const sql::ResultColumn& column : columns) last_numbers[column.name] = 0;
  for (sql::ResultColumn& column : columns) {
    int& number = last_numbers[column.name];
    if (++number == 1) continue;
    const std::string stem = column.name;
    while (!last_numbers.emplace(column.name = fmt::format("{}_{}", stem, number), 1).second)
      ++number;
  }
  return columns;
}

RowEncoder::RowEncoder(ResultStyle style, std::vector<sql::ResultColumn> columns, TimeZone zone)
    : style_(style), columns_(std::move(columns)), zone_(zone) {
  if (!HasObjects(style_.format)) return;
  for (const sql::ResultColumn& column : WithDistinctNames(columns_)) {
    AppendJsonString(column.name, keys_.emplace_back());
    keys_.back() += ':';
  }
}

std::string_view RowEncoder::content_type() const {
  constexpr std::string_view kTypes[] = {kJsonType,
                                         "application/x-ndjson",
                                         "text/csv; charset=utf-8",
                                         "text/tab-separated-values; charset=utf-8",
                                         "application/vnd.apache.parquet",
                                         kJsonType};
  return kTypes[static_cast<size_t>(style_.format)];
}

std::string RowEncoder::Preamble() const {
  std::string out;
  if (style_.format == ResultFormat::kJson) {
    for (const sql::ResultColumn& column : columns_) {
      if (!out.empty()) out += ',';
      out +=
          JsonObject().String("name", column.name).String("type", TypeName(column.type)).ToString();
    }
    return R"({"columns":[)" + out + R"(],"rows":[)";
  }
  if (style_.format == ResultFormat::kParquet) return std::string(sql::parquet::FileWriter::kMagic);
  if (style_.format == ResultFormat::kJsonArray) return "[\n";
  if (!IsDelimited(style_.format) || !style_.header) return out;
  for (const sql::ResultColumn& column : columns_) {
    if (!out.empty()) out += DelimiterOf(style_.format);
    AppendField(style_, column.name, out);
  }
  return out + "\n";
}

void RowEncoder::AppendRows(const Batch& batch, std::string& out) {
  CHECK(batch.columns.size() == columns_.size());
  std::vector<Cells> columns;
  columns.reserve(batch.columns.size());
  for (const Vector& vector : batch.columns) columns.emplace_back(vector, style_, zone_);
  const bool arrays = style_.format == ResultFormat::kJson;
  const bool objects = HasObjects(style_.format);
  const bool commas = arrays || style_.format == ResultFormat::kJsonArray;
  const char delimiter = DelimiterOf(style_.format);

  for (size_t row = 0; row < batch.rows; ++row) {
    if (commas && std::exchange(has_rows_, true)) out += ',';
    if (arrays || objects) out += arrays ? '[' : '{';
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) out += delimiter;
      if (objects) out += keys_[i];
      if (!columns[i].bytes.is_null(row)) {
        columns[i].Append(row, out);
      } else if (arrays || objects) {
        out += "null";
      }
    }
    if (objects) out += '}';
    out += arrays ? ']' : '\n';
  }
}

}  // namespace colonnade::node
