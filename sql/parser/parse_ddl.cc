#include <charconv>
#include <string>
#include <utility>
#include <variant>

#include "sql/parser/definition_parser.h"

namespace colonnade::sql {

const ast::Definition* DefinitionParser::OptionalDefinition() {
  if (Accept("create")) return arena_.New(Create());
  if (Accept("alter")) return arena_.New(Alter());
  if (Accept("drop")) return arena_.New(ast::Definition{Drop()});
  if (Accept("undrop")) return arena_.New(ast::Definition{Undrop()});
  if (Accept("truncate")) return arena_.New(ast::Definition{Truncate()});
  if (Accept("comment")) return arena_.New(ast::Definition{Comment()});
  return nullptr;
}

const ast::Definition* DefinitionParser::TableFromQuery(ast::QualifiedName name,
                                                        const ast::Query* query) {
  return arena_.New(ast::Definition{ast::CreateTable{.name = name, .as = query}});
}

ast::Definition DefinitionParser::Create() {
  const bool or_replace = Accept("or", "replace");
  if (Accept("view")) return {CreateView(or_replace)};
  if (AtAny({"temp", "temporary", "local", "global"})) return CreateTemporary(or_replace);
  if (!or_replace) {
    // UNLOGGED only permits a loss, which nobody can rely on.
    if (Accept("table") || Accept("unlogged", "table")) return CreateTable();
    if (Accept("column", "group")) return {CreateColumnGroup()};
    if (Accept("index")) return {CreateIndex(/*unique=*/false)};
    if (Accept("unique", "index")) return {CreateIndex(/*unique=*/true)};
    if (Accept("database")) return {CreateDatabase()};
    if (Accept("schema")) return {CreateSchema()};
    if (Accept("sequence") || Accept("unlogged", "sequence")) return {CreateSequence()};
  }
  RefuseObjectKind(or_replace ? "CREATE OR REPLACE" : "CREATE");
  return {};
}

ast::Definition DefinitionParser::CreateTemporary(bool or_replace) {
  AcceptAny({"local", "global"});
  if (!Accept("temp")) Expect("temporary");
  ast::Definition definition;
  if (Accept("view")) {
    definition = {CreateView(or_replace)};
  } else if (!or_replace && Accept("sequence")) {
    definition = {CreateSequence()};
  } else {
    Expect(or_replace ? "view" : "table");
    definition = CreateTable();
  }
  std::visit(
      [this](auto& body) {
        if constexpr (requires { body.name.schema; }) MakeTemporary(body.name);
      },
      definition.body);
  return definition;
}

ast::CreateSequence DefinitionParser::CreateSequence() {
  const bool if_not_exists = IfNotExists();
  return {QualifiedName(), if_not_exists, SequenceOptions()};
}

// Refuses a statement about a kind of object that exists in PostgreSQL.
void DefinitionParser::RefuseObjectKind(std::string_view verb) {
  const bool has_two_words =
      AtAny({"access", "default", "event", "foreign", "global", "large", "local", "materialized",
             "recursive", "temp", "temporary", "text", "unlogged", "constraint"});
  if (!has_two_words &&
      !AtAny({"aggregate", "cast",       "collation", "conversion",  "database",   "domain",
              "extension", "function",   "group",     "index",       "language",   "operator",
              "owned",     "policy",     "procedure", "publication", "role",       "routine",
              "rule",      "schema",     "sequence",  "server",      "statistics", "subscription",
              "table",     "tablespace", "transform", "trigger",     "type",       "user",
              "view"})) {
    return FailSyntax();
  }
  const std::string kind =
      has_two_words ? fmt::format("{} {}", token().text, next().text) : std::string(token().text);
  Refuse(fmt::format("{} {}", verb, ToUpper(kind)));
}

bool DefinitionParser::IfNotExists() {
  if (!Accept("if", "not")) return false;
  Expect("exists");
  return true;
}

bool DefinitionParser::Cascade() { return !Accept("restrict") && Accept("cascade"); }

ast::ObjectType DefinitionParser::ObjectType(std::string_view verb) {
  if (Accept("table")) return ast::ObjectType::kTable;
  if (Accept("view")) return ast::ObjectType::kView;
  if (Accept("sequence")) return ast::ObjectType::kSequence;
  if (Accept("index")) return ast::ObjectType::kIndex;
  if (Accept("schema")) return ast::ObjectType::kSchema;
  if (Accept("database")) return ast::ObjectType::kDatabase;
  if (verb == "DROP" && Accept("column", "group")) return ast::ObjectType::kColumnGroup;
  RefuseObjectKind(verb);
  return ast::ObjectType::kTable;
}

ast::QualifiedName DefinitionParser::ObjectName(ast::ObjectType type) {
  if (type >= ast::ObjectType::kTable) return QualifiedName();
  const ast::Name name = ExpectName();
  return {.name = name.text, .position = name.position};
}

ast::ColumnName DefinitionParser::ColumnName() {
  ast::ColumnName name{.table = {.position = position()}, .column = ExpectName()};
  do {
    if (!name.table.database.empty()) FailSyntax();
    Expect(".");
    name.table.database = std::exchange(name.table.schema, name.table.name);
    name.table.name = std::exchange(name.column, ExpectLabel()).text;
  } while (At("."));
  return name;
}

// Options pass only if they ask for what every database is.
ast::CreateDatabase DefinitionParser::CreateDatabase() {
  ast::CreateDatabase database{.if_not_exists = IfNotExists()};
  database.name = ExpectName();
  Accept("with");
  while (IsLabel(token())) {
    const ast::Name option = ExpectLabel();
    Accept("=");
    if (option.text == "owner") {
      database.owner = ExpectName();
      continue;
    }
    const std::string name = ToUpper(option.text);
    const std::string value = ToUpper(SettingValue());
    const bool is_locale = name == "LOCALE" || name == "LC_COLLATE" || name == "LC_CTYPE";
    const bool is_bytewise =
        value == "C" || value == "POSIX" || value == "C.UTF-8" || value == "C.UTF8";
    if (!(name == "ENCODING" && (value == "UTF8" || value == "UTF-8")) &&
        !(name == "TEMPLATE" && value == "TEMPLATE0") &&
        !(name == "LOCALE_PROVIDER" && value == "LIBC") && !(is_locale && is_bytewise)) {
      Refuse(fmt::format("CREATE DATABASE with {} {}", name, value), option.position);
    }
  }
  return database;
}

ast::CreateSchema DefinitionParser::CreateSchema() {
  ast::CreateSchema schema{.if_not_exists = IfNotExists()};
  if (!At("authorization")) schema.name = ExpectName();
  if (Accept("authorization")) schema.owner = ExpectName();
  if (schema.name.empty()) schema.name = schema.owner;
  if (AtAny({"create", "grant"})) Refuse("a statement inside CREATE SCHEMA");
  return schema;
}

ast::CreateView DefinitionParser::CreateView(bool or_replace) {
  ast::CreateView view{.name = QualifiedName(), .or_replace = or_replace};
  if (At("(")) view.columns = ExpectNamesInParentheses();
  if (At("with")) Refuse("a view with options");
  Expect("as");
  view.sql_position = position();
  view.query = Query();
  view.sql = TextFrom(view.sql_position);
  if (At("with")) Refuse("WITH CHECK OPTION");
  return view;
}

// An index only lets scans skip data, so its method, order and options cannot change a result.
ast::CreateIndex DefinitionParser::CreateIndex(bool unique) {
  Accept("concurrently");
  ast::CreateIndex index{.if_not_exists = IfNotExists(), .unique = unique};
  if (index.if_not_exists || !At("on")) index.name = ExpectName();
  Expect("on");
  index.table = TableName();
  if (Accept("using") && !AcceptAny({"btree", "hash", "brin", "bloom"})) {
    Refuse(fmt::format("the index method \"{}\"", token().text));
  }
  Expect("(");
  index.columns = CommaList([this] {
    if (At("(") || next().is("(")) Refuse("an index on an expression");
    const ast::Name column = ExpectName();
    AcceptAny({"text_pattern_ops", "varchar_pattern_ops", "bpchar_pattern_ops"});
    AcceptAny({"asc", "desc"});
    if (!Accept("nulls", "first")) Accept("nulls", "last");
    if (IsLabel(token())) Refuse("an index with an operator class or a collation");
    return column;
  });
  Expect(")");
  if (Accept("include")) index.included = ExpectNamesInParentheses();
  if (At("nulls", "not")) Refuse("NULLS NOT DISTINCT");
  Accept("nulls", "distinct");
  if (Accept("with")) Options();
  RefuseAny({"TABLESPACE"});
  if (At("where")) Refuse("a partial index");
  return index;
}

int64_t DefinitionParser::SequenceNumber() {
  const uint32_t at = position();
  std::string text = !Accept("+") && Accept("-") ? "-" : "";
  text += Expect(Token::Kind::kNumber);
  int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem == std::errc::result_out_of_range) {
    Fail(Error(sqlstate::kNumericOutOfRange, "value \"{}\" is out of range for type bigint", text)
             .At(at));
  } else if (end != text.data() + text.size()) {
    Fail(Error(sqlstate::kInvalidTextRepresentation, "invalid input syntax for type bigint: \"{}\"",
               text)
             .At(at));
  }
  return number;
}

bool DefinitionParser::OptionalSequenceOption(ast::SequenceOptions& options) {
  using NumberOrDefault = ast::SequenceOptions::NumberOrDefault;
  const auto set = [this, at = position()](auto& option, auto value) {
    if (option) Fail(Error(sqlstate::kSyntaxError, "conflicting or redundant options").At(at));
    option = std::move(value);
    return true;
  };
  const auto set_number = [&](auto& option, bool is_given) {
    return set(option, std::optional<NumberOrDefault>(
                           std::in_place, is_given ? SequenceNumber() : NumberOrDefault()));
  };
  if (Accept("as")) return set(options.type, Type());
  if (Accept("increment", "by") || Accept("increment"))
    return set(options.increment, SequenceNumber());
  if (Accept("start", "with") || Accept("start")) return set(options.start, SequenceNumber());
  if (Accept("cache")) return set(options.cache, SequenceNumber());
  if (Accept("minvalue")) return set_number(options.least, true);
  if (Accept("maxvalue")) return set_number(options.most, true);
  if (Accept("no", "minvalue")) return set_number(options.least, false);
  if (Accept("no", "maxvalue")) return set_number(options.most, false);
  if (Accept("restart")) {
    return set_number(options.restart,
                      Accept("with") || AtAny({"-", "+"}) || token().is(Token::Kind::kNumber));
  }
  if (Accept("cycle")) return set(options.cycle, true);
  if (Accept("no", "cycle")) return set(options.cycle, false);
  if (Accept("sequence", "name")) return set(options.name, QualifiedName());
  if (!Accept("owned", "by")) return false;
  return set(options.owner, !next().is(".") && Accept("none") ? ast::ColumnName() : ColumnName());
}

ast::SequenceOptions DefinitionParser::SequenceOptions() {
  ast::SequenceOptions options;
  while (OptionalSequenceOption(options)) continue;
  return options;
}

ast::Drop DefinitionParser::Drop() {
  ast::Drop drop{.type = ObjectType("DROP")};
  if (drop.type == ast::ObjectType::kIndex) Accept("concurrently");
  drop.if_exists = Accept("if", "exists");
  drop.names = CommaList([&] {
    const ast::QualifiedName name = ObjectName(drop.type);
    if (drop.type == ast::ObjectType::kDatabase && At(",")) FailSyntax();
    return name;
  });
  if (drop.type == ast::ObjectType::kColumnGroup) {
    Expect("on");
    drop.table = QualifiedName();
  }
  drop.cascade = Cascade();
  drop.force = Accept("force");
  // This one only asks that connections do not stand in the way, and they never do.
  if (drop.type == ast::ObjectType::kDatabase && (Accept("with", "(") || Accept("("))) {
    Expect("force");
    Expect(")");
  }
  return drop;
}

ast::Undrop DefinitionParser::Undrop() {
  if (At("index")) Refuse("UNDROP INDEX");
  ast::Undrop undrop{{.type = ObjectType("UNDROP")}};
  undrop.subject.name = ObjectName(undrop.subject.type);
  if (Accept("as")) undrop.new_name = ExpectName();
  return undrop;
}

ast::Truncate DefinitionParser::Truncate() {
  Accept("table");
  ast::Truncate truncate{CommaList([this] { return TableName(); })};
  truncate.restart_identity = !Accept("continue", "identity") && Accept("restart", "identity");
  truncate.cascade = Cascade();
  return truncate;
}

ast::Comment DefinitionParser::Comment() {
  Expect("on");
  ast::Comment comment;
  if (Accept("column")) {
    const ast::ColumnName name = ColumnName();
    comment = {{.name = name.table}, ast::Member::kColumn, name.column};
  } else if (Accept("constraint")) {
    comment = {.member = ast::Member::kConstraint, .member_name = ExpectName()};
    Expect("on");
    comment.subject.name = QualifiedName();
  } else {
    comment.subject.type = ObjectType("COMMENT ON");
    comment.subject.name = ObjectName(comment.subject.type);
  }
  Expect("is");
  if (!Accept("null")) comment.text = Expect(Token::Kind::kString);
  return comment;
}

}  // namespace colonnade::sql
