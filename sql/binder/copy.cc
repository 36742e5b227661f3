#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "base/types/ascii.h"
#include "sql/binder/session_settings.h"
#include "sql/binder/statements.h"
#include "sql/setting_values.h"

namespace colonnade::sql {
namespace {

using Format = Copy::Format;

Error Unsuitable(std::string_view problem) {
  return Error(sqlstate::kFeatureNotSupported, "COPY {}", problem);
}

Error Invalid(std::string_view problem) {
  return Error(sqlstate::kInvalidParameterValue, "COPY {}", problem);
}

Result<std::string_view> TextOf(const ast::CopyOption& option) {
  if (option.value) return *option.value;
  return Error(sqlstate::kSyntaxError, "{} requires a parameter", option.name.text);
}

Result<bool> SwitchOf(const ast::CopyOption& option) {
  if (const std::optional<bool> on = ParseSwitch(option.value.value_or("on"))) return *on;
  return Error(sqlstate::kSyntaxError, "{} requires a Boolean value", option.name.text);
}

Result<char> CharacterOf(const ast::CopyOption& option) {
  if (TRY(TextOf(option)).size() == 1) return option.value->front();
  return Unsuitable(fmt::format("{} must be a single one-byte character", option.name.text));
}

Result<std::vector<bool>> FieldsOf(const ast::CopyOption& option,
                                   const std::vector<ResultColumn>& fields) {
  if (option.columns.empty() && !option.all_columns)
    return Invalid(fmt::format("{} takes a list of column names", option.name.text));
  std::vector<bool> chosen(fields.size(), option.all_columns);
  for (const ast::Name& name : option.columns) {
    const auto field = std::ranges::find(fields, name.text, &ResultColumn::name);
    if (field == fields.end()) {
      return Error(sqlstate::kUndefinedColumn, "column \"{}\" is not among those of the COPY",
                   name.text);
    }
    chosen[field - fields.begin()] = true;
  }
  return chosen;
}

Status ApplyFormat(const ast::CopyOption& option, Copy& copy) {
  const std::string_view name = TRY(TextOf(option));
  if (name == "binary") {
    copy.format = Format::kBinary;
  } else if (name == "csv") {
    copy.format = Format::kCsv;
    copy.delimiter = ',';
    copy.null.clear();
  } else if (name != "text") {
    return Invalid(fmt::format("format \"{}\" not recognized", name));
  }
  return Ok();
}

Status ApplyCsvOption(const ast::CopyOption& option, const std::vector<ResultColumn>& fields,
                      Copy& copy) {
  const std::string_view name = option.name.text;
  if (name != "quote" && name != "escape" && name != "force_quote" && name != "force_null" &&
      name != "force_not_null") {
    return Error(sqlstate::kSyntaxError, "option \"{}\" not recognized", name);
  }
  if (copy.format != Format::kCsv)
    return Unsuitable(fmt::format("{} is available only in CSV mode", name));
  if (name == "quote" || name == "escape") {
    (name == "quote" ? copy.quote : copy.escape) = TRY(CharacterOf(option));
    return Ok();
  }
  const bool goes_out = copy.direction == Copy::Direction::kOut;
  if (goes_out != (name == "force_quote"))
    return Unsuitable(fmt::format("{} is not available with {}", name, goes_out ? "TO" : "FROM"));
  (goes_out               ? copy.force_quote
   : name == "force_null" ? copy.force_null
                          : copy.force_not_null) = TRY(FieldsOf(option, fields));
  return Ok();
}

Status ApplyOption(const ast::CopyOption& option, const std::vector<ResultColumn>& fields,
                   Copy& copy) {
  const std::string_view name = option.name.text;
  if (name == "format") return Ok();
  if (copy.format == Format::kBinary && (name == "delimiter" || name == "null"))
    return Error(sqlstate::kSyntaxError, "cannot specify {} in BINARY mode", name);
  if (name == "freeze") {
    TRY(SwitchOf(option));
  } else if (name == "delimiter") {
    copy.delimiter = TRY(CharacterOf(option));
  } else if (name == "null") {
    copy.null = TRY(TextOf(option));
  } else if (name == "encoding") {
    Session unused;
    TRY(ChangeSetting("client_encoding", TRY(TextOf(option)), false, unused));
  } else if (name != "header") {
    return ApplyCsvOption(option, fields, copy);
  } else if (EqualsIgnoringCase(option.value.value_or(""), "match")) {
    if (copy.direction == Copy::Direction::kOut) return Unsuitable("TO cannot match a header");
    copy.header = Copy::Header::kMatch;
  } else if (TRY(SwitchOf(option))) {
    copy.header = Copy::Header::kPresent;
  }
  return Ok();
}

Status CheckTogether(const Copy& copy) {
  const auto has = [](std::string_view text, char c) { return text.find(c) != text.npos; };
  const bool is_csv = copy.format == Format::kCsv;
  if (copy.format == Format::kBinary && copy.header != Copy::Header::kNone)
    return Unsuitable("cannot have a header in BINARY mode");
  if (has("\r\n", copy.delimiter) || has(copy.null, '\r') || has(copy.null, '\n'))
    return Invalid("delimiter and null cannot have a newline or a carriage return");
  if (is_csv ? copy.delimiter == copy.quote
             : has("\\.abcdefghijklmnopqrstuvwxyz0123456789", copy.delimiter)) {
    return Invalid(fmt::format("delimiter cannot be \"{}\"", copy.delimiter));
  }
  if (has(copy.null, copy.delimiter) || (is_csv && has(copy.null, copy.quote)))
    return Unsuitable("delimiter and quote must not appear in the NULL specification");
  return Ok();
}

Status ApplyOptions(ast::List<ast::CopyOption> options, const std::vector<ResultColumn>& fields,
                    Copy& copy) {
  copy.force_quote = copy.force_not_null = copy.force_null = std::vector<bool>(fields.size());
  std::set<std::string_view> seen;
  for (const ast::CopyOption& option : options) {
    if (!seen.insert(option.name.text).second) {
      return Error(sqlstate::kSyntaxError, "conflicting or redundant options")
          .At(option.name.position);
    }
    const Status applied = option.name.text == "format" ? ApplyFormat(option, copy) : Ok();
    if (!applied.ok()) return applied.error().At(option.name.position);
  }
  for (const ast::CopyOption& option : options) {
    if (const Status applied = ApplyOption(option, fields, copy); !applied.ok())
      return applied.error().At(option.name.position);
  }
  if (!seen.contains("escape")) copy.escape = copy.quote;
  const Status sound = CheckTogether(copy);
  return sound.ok() ? Ok() : sound.error().At(options[0].name.position);
}

Result<std::vector<size_t>> ListColumns(ast::List<ast::Name> names, const catalog::Table& table) {
  std::vector<size_t> columns(names.empty() ? table.columns.size() : 0);
  std::iota(columns.begin(), columns.end(), 0);
  for (const ast::Name& name : names) {
    const size_t column = TRY(GetColumn(table, name));
    if (std::ranges::count(columns, column) > 0) return DuplicateColumn(name);
    columns.push_back(column);
  }
  return columns;
}

Result<Statement> BindWholeTable(const ast::QualifiedName& name, const std::vector<size_t>& columns,
                                 const BindContext& context) {
  const ast::Expr star{.kind = ast::Expr::Kind::kStar, .position = name.position};
  const ast::SelectItem item{&star};
  const ast::FromItem table{.position = name.position, .table = name};
  const ast::FromItem* from = &table;
  const ast::Select select{.items = {&item, 1}, .from = {&from, 1}};
  Binder binder(context);
  BoundQuery rows = TRY(binder.BindRelation({.select = &select}, nullptr));
  const NamedValues all = std::exchange(rows.columns, {});
  for (const size_t column : columns) rows.columns.push_back(all[column]);
  Statement statement;
  TRY(binder.Finish(std::move(rows), Query::Explain::kNo, statement));
  return statement;
}

}  // namespace

Result<Statement> BindCopy(const ast::CopyRows& written, const BindContext& context) {
  Copy copy{.direction = written.direction};
  Statement statement;
  std::vector<ResultColumn> fields;
  if (written.query != nullptr) {
    statement = TRY(Bind(*written.query, context));
    if (statement.write && statement.columns.empty())
      return Unsuitable("query must have a RETURNING clause").At(1);
    fields = statement.columns;
  } else {
    const Relation relation = TRY(GetTableOrPartition(written.table, context));
    const catalog::Table& table = *relation.table;
    const std::vector<size_t> columns = TRY(ListColumns(written.columns, table));
    for (const size_t column : columns)
      fields.push_back({table.columns[column].name, table.columns[column].type});
    if (copy.direction == Copy::Direction::kOut) {
      statement = TRY(BindWholeTable(written.table, columns, context));
    } else {
      copy.table = table.id;
      if (relation.partition != nullptr) copy.partition = relation.partition->name;
      copy.columns = columns;
      statement.needs.push_back({table.id, catalog::privilege::kInsert});
    }
  }
  TRY(ApplyOptions(written.options, fields, copy));
  statement.tag = "COPY";
  statement.copy = std::move(copy);
  return statement;
}

}  // namespace colonnade::sql
