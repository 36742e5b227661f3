#include "sql/load/infer/infer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/async/promise.h"
#include "base/types/ascii.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "sql/load/infer/formats.h"
#include "sql/load/input/plain_input.h"
#include "sql/load/input/spool.h"
#include "sql/load/parquet/assembly.h"
#include "sql/load/parquet/parquet.h"
#include "sql/parser/ast.h"
#include "sql/parser/keywords.h"
#include "sql/parser/parse.h"

namespace colonnade::sql {
namespace load {
namespace {

// PostgreSQL's limit, less room for a number that makes the name distinct.
constexpr size_t kMaxStemBytes = 58;

bool IsUpper(char c) { return IsLetter(c) && c == ToUpper(c); }
bool IsLower(char c) { return IsLetter(c) && c == ToLower(c); }

// "Cost Total $" is cost_total, and "parseHTTPHeader" is parse_http_header.
std::string SnakeCase(std::string_view name) {
  std::string snake;
  bool begins_word = false;
  for (size_t at = 0; at < name.size();) {
    const std::string_view character = name.substr(at, CharacterBytes(name[at]));
    const bool is_kept =
        IsAlphanumeric(name[at]) || (character.size() > 1 && character != "\u00A0");
    begins_word |=
        !is_kept || (at > 0 && IsUpper(name[at]) &&
                     (IsLower(name[at - 1]) || (IsUpper(name[at - 1]) && at + 2 < name.size() &&
                                                IsLower(name[at + 1]) && IsLower(name[at + 2]))));
    at += character.size();
    if (!is_kept) continue;
    if (snake.size() + character.size() >= kMaxStemBytes) break;
    if (snake.empty() ? IsDigit(character[0]) : begins_word) snake += '_';
    snake += Lowered(character);
    begins_word = false;
  }
  return snake;
}

Task<Status> InferFromParquet(const LoadContext& context, const Spool& file, Evidence& evidence,
                              InferredTable& table) {
  const parquet::Metadata metadata = CO_TRY(co_await Offload(
      context.executor, Pool::kCompute, [&] { return parquet::ReadMetadata(file); }));
  for (const parquet::Field& field : metadata.root.children) {
    const Type type = CO_TRY(parquet::TypeOfColumn(field));
    // Within one file, fields of one name are columns of their own.
    if (!evidence.format) evidence.names.push_back(field.name);
    Evidence::Column& column =
        evidence.format ? evidence.Named(field.name) : evidence.columns.emplace_back();
    if (field.meaning == parquet::Meaning::kAlwaysNull) continue;  // Another file may tell.
    if (const auto earlier = std::exchange(column.type, type); earlier && *earlier != type) {
      co_return Error(sqlstate::kDatatypeMismatch,
                      "field \"{}\" is {} here, and {} in an earlier file", field.name,
                      TypeNameWithModifiers(type), TypeNameWithModifiers(*earlier))
          .WithHint("Create the table first, with a type that holds both.");
    }
  }
  table.options.names_in_file = evidence.names;
  table.columns = CO_TRY(NameColumns(evidence.names));
  for (size_t i = 0; i < table.columns.size(); ++i)
    table.columns[i].type = evidence.columns[i].type.value_or(TypeId::kText);
  co_return Ok();
}

}  // namespace

Error NoColumns() {
  return Error(sqlstate::kBadFileFormat, "the file has no columns to make a table of");
}

Result<std::vector<catalog::Column>> NameColumns(const std::vector<std::string>& names_in_file) {
  if (names_in_file.empty()) return NoColumns();
  if (names_in_file.size() > catalog::kMaxColumns) {
    return Error(sqlstate::kTooManyColumns, "tables can have at most {} columns",
                 catalog::kMaxColumns);
  }
  std::vector<catalog::Column> columns;
  std::set<std::string> taken;
  for (const std::string& given : names_in_file) {
    if (const Status valid = ValidateUtf8(given); !valid.ok())
      return valid.error().While("in a column's name");
    std::string stem = SnakeCase(given);
    if (stem.empty()) stem = fmt::format("column_{}", columns.size() + 1);
    std::string name = stem;
    for (int number = 2; !taken.insert(name).second; ++number)
      name = fmt::format("{}_{}", stem, number);
    columns.push_back({.name = std::move(name), .type = TypeId::kText});
  }
  return columns;
}

Evidence::Column& Evidence::Named(std::string_view name) {
  const size_t place = std::ranges::find(names, name) - names.begin();
  if (place == names.size()) names.emplace_back(name);
  columns.resize(names.size());
  return columns[place];
}

Task<Result<InferredTable>> InferFromFile(const LoadContext& context, const LoadOptions& options,
                                          ByteSource& file, Evidence& evidence) {
  InferredTable table = {.options = options};
  auto spool = std::make_unique<Spool>(context);
  PlainInput upload(context.executor, file);
  const Format format = CO_TRY(co_await upload.Open(options));
  const PeekableSource::Sample sample = CO_TRY(co_await upload.bytes().Peek(kSampleBytes));
  if (sample.is_whole_file && TrimSpace(sample.bytes.view()).empty()) co_return table;
  if (evidence.format.value_or(format) != format) {
    co_return Error(sqlstate::kBadFileFormat, "its format is not that of the files before it")
        .WithHint("Create the table first.");
  }
  CO_TRY(co_await spool->Fill(upload.bytes()));
  table.warnings = std::move(upload.notes());
  table.options.encoding = TextEncoding::kUtf8;

  PeekableSource text(*spool);
  if (format == Format::kCsv) CO_TRY(co_await InferFromCsv(context, text, evidence, table));
  if (format == Format::kJson) CO_TRY(co_await InferFromJson(context, text, evidence, table));
  if (format == Format::kParquet)
    CO_TRY(co_await InferFromParquet(context, *spool, evidence, table));
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const std::string stem = SnakeCase(evidence.names[i]);
    if (stem.empty() || stem == table.columns[i].name) continue;
    table.warnings.push_back(fmt::format("\"{}\" became column \"{}\", as \"{}\" is taken",
                                         evidence.names[i], table.columns[i].name, stem));
  }
  evidence.format = format;
  spool->Rewind();
  table.file = std::move(spool);
  co_return table;
}

}  // namespace load

std::string InferredTable::CreateTableSql(std::string_view name) const {
  std::vector<std::string> definitions;
  for (const catalog::Column& column : columns) {
    definitions.push_back(QuoteName(column.name) + " " + TypeNameWithModifiers(column.type));
  }
  const auto parsed = ParseQualifiedName(name);
  std::string table = QuoteName(parsed.ok() ? (*parsed)->name : name);
  if (parsed.ok()) {
    for (const std::string_view above : {(*parsed)->schema, (*parsed)->database}) {
      if (!above.empty()) table.insert(0, QuoteName(above) + ".");
    }
  }
  return fmt::format("CREATE TABLE {} ({})", table, fmt::join(definitions, ", "));
}

Task<Result<InferredTable>> InferTable(const LoadContext& context, const LoadOptions& options,
                                       ByteSource& file) {
  load::Evidence evidence;
  InferredTable table = CO_TRY(co_await load::InferFromFile(context, options, file, evidence));
  if (table.columns.empty()) co_return load::NoColumns();
  co_return table;
}

}  // namespace colonnade::sql
