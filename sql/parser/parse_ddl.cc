#include <algorithm>
#include <string>
#include <utility>

#include "sql/parser/definition_parser.h"

namespace colonnade::sql {

struct DefinitionParser::TableElements {
  std::vector<ast::ColumnDefinition> columns;
  std::vector<ast::Check> checks;
};

const ast::Definition* DefinitionParser::OptionalDefinition() {
  if (Accept("create")) return arena_.New(Create());
  if (Accept("drop")) return arena_.New(ast::Definition{Drop()});
  if (Accept("alter")) RefuseObjectKind("ALTER");
  RefuseAny({"COMMENT", "TRUNCATE", "UNDROP"});
  return nullptr;
}

const ast::Definition* DefinitionParser::TableFromQuery(const ast::QualifiedName& name,
                                                        const ast::Query* query) {
  return arena_.New(ast::Definition{ast::CreateTable{.name = name, .as = query}});
}

ast::Definition DefinitionParser::Create() {
  const bool or_replace = Accept("or", "replace");
  if (Accept("view")) return {CreateView(or_replace)};
  if (!or_replace) {
    if (Accept("table")) return {CreateTable()};
    if (Accept("index")) return {CreateIndex()};
    if (Accept("database")) return {CreateDatabase()};
    if (Accept("schema")) {
      ast::CreateSchema schema{.if_not_exists = IfNotExists()};
      RefuseAny({"AUTHORIZATION"});
      schema.name = ExpectName();
      RefuseAny({"AUTHORIZATION"});
      if (AtAny({"create", "grant"})) Refuse("a statement inside CREATE SCHEMA");
      return {schema};
    }
  }
  RefuseObjectKind(or_replace ? "CREATE OR REPLACE" : "CREATE");
  return {};
}

// Refuses a statement about a kind of object that exists in PostgreSQL or is planned.
void DefinitionParser::RefuseObjectKind(std::string_view verb) {
  const bool has_two_words = AtAny({"access", "column", "default", "event", "foreign", "global",
                                    "large", "local", "materialized", "recursive", "temp",
                                    "temporary", "text", "unique", "unlogged", "constraint"});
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

// Options pass only if they ask for what every database is.
ast::CreateDatabase DefinitionParser::CreateDatabase() {
  ast::CreateDatabase database{.if_not_exists = IfNotExists()};
  database.name = ExpectName();
  Accept("with");
  while (IsLabel(token())) {
    const ast::Name option = ExpectLabel();
    Accept("=");
    const std::string name = ToUpper(option.text);
    const std::string value = ToUpper(SettingValue());
    const bool is_locale = name == "LOCALE" || name == "LC_COLLATE" || name == "LC_CTYPE";
    if (!(name == "ENCODING" && (value == "UTF8" || value == "UTF-8")) &&
        !(name == "TEMPLATE" && value == "TEMPLATE0") &&
        !(is_locale && (value == "C" || value == "POSIX"))) {
      Refuse(fmt::format("CREATE DATABASE with {} {}", name, value), option.position);
    }
  }
  return database;
}

ast::CreateTable DefinitionParser::CreateTable() {
  ast::CreateTable table{.if_not_exists = IfNotExists()};
  table.name = QualifiedName();
  RefuseAny({"PARTITION OF", "OF"});
  TableElements elements;
  const bool has_only_names = At("(") && (Peek(1).is(",") || Peek(1).is(")")) && !next().is(")");
  const bool needs_query = has_only_names || !At("(");
  if (has_only_names) {
    for (const ast::Name name : ExpectNamesInParentheses()) elements.columns.push_back({name});
  } else if (Accept("(") && !Accept(")")) {
    do {
      TableElement(elements);
    } while (Accept(","));
    Expect(")");
  }
  table.columns = arena_.Copy(elements.columns);
  table.checks = arena_.Copy(elements.checks);
  TableClauses(table);
  if (needs_query) {
    Expect("as");
    table.as = Query();
    if (Accept("with")) {
      table.with_data = !Accept("no");
      Expect("data");
    }
    TableClauses(table);
  }
  return table;
}

void DefinitionParser::TableElement(TableElements& elements) {
  const ast::Name constraint = Accept("constraint") ? ExpectName() : ast::Name{};
  RefuseAny({"PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "EXCLUDE USING", "LIKE"});
  if (At("check") || !constraint.empty()) return elements.checks.push_back(Check(constraint));
  ast::ColumnDefinition column{.name = ExpectName(), .type = Type()};
  ColumnConstraints(column, elements);
  elements.columns.push_back(column);
}

void DefinitionParser::ColumnConstraints(ast::ColumnDefinition& column, TableElements& elements) {
  const auto fail = [&](std::string_view problem) {
    Fail(Error(sqlstate::kSyntaxError, "{} for column \"{}\"", problem, column.name.text));
  };
  bool nullable = false;
  while (true) {
    const ast::Name constraint = Accept("constraint") ? ExpectName() : ast::Name{};
    RefuseAny({"PRIMARY KEY", "UNIQUE", "REFERENCES", "GENERATED", "DEFERRABLE", "NOT DEFERRABLE",
               "INITIALLY", "COMPRESSION"});
    if (At("null") || At("not")) {
      if (At("not") ? nullable : column.not_null) fail("conflicting NULL/NOT NULL declarations");
      (Accept("not") ? column.not_null : nullable) = true;
      Expect("null");
    } else if (At("default")) {
      if (column.default_value.expr != nullptr) fail("multiple default values specified");
      Take();
      const uint32_t at = position();
      column.default_value = {ExpressionAbove(Precedence::kNone, true), TextFrom(at)};
    } else if (At("check") || !constraint.empty()) {
      elements.checks.push_back(Check(constraint));
    } else if (At("collate")) {
      column.collation.position = position();
      column.collation.text = Collation();
    } else {
      return;
    }
  }
}

ast::Check DefinitionParser::Check(ast::Name name) {
  Expect("check");
  Expect("(");
  const uint32_t at = position();
  const ast::Check check{name, {Expression(), TextFrom(at)}};
  Expect(")");
  RefuseAny({"NO INHERIT", "NOT VALID", "DEFERRABLE"});
  return check;
}

void DefinitionParser::TableClauses(ast::CreateTable& table) {
  while (true) {
    RefuseAny({"PARTITION BY", "INHERITS", "ON COMMIT", "TABLESPACE"});
    if (table.distributed_by.empty() && Accept("distributed")) {
      if (Accept("randomly")) continue;
      Expect("by");
      table.distributed_by = ExpectNamesInParentheses();
    } else if (table.order_by.empty() && Accept("order", "by")) {
      table.order_by =
          At("(") ? ExpectNamesInParentheses() : CommaList([this] { return ExpectName(); });
    } else if (table.options.empty() && Accept("with")) {
      table.options = Options();
    } else if (!Accept("using", "heap") && !Accept("without", "oids")) {
      if (At("using")) Refuse("a table access method");
      return;
    }
  }
}

ast::List<ast::Option> DefinitionParser::Options() {
  Expect("(");
  const auto options = CommaList(
      [this] { return ast::Option{SettingName(), Accept("=") ? SettingValue() : "true"}; });
  Expect(")");
  return options;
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

// An index only lets scans skip data, so its method and order cannot change a result.
ast::CreateIndex DefinitionParser::CreateIndex() {
  Accept("concurrently");
  ast::CreateIndex index{.if_not_exists = IfNotExists()};
  if (index.if_not_exists || !At("on")) index.name = ExpectName();
  Expect("on");
  Accept("only");
  index.table = QualifiedName();
  if (Accept("using") && !AcceptAny({"btree", "hash", "brin", "bloom"})) {
    Refuse(fmt::format("the index method \"{}\"", token().text));
  }
  Expect("(");
  index.columns = CommaList([this] {
    if (At("(") || next().is("(")) Refuse("an index on an expression");
    const ast::Name column = ExpectName();
    AcceptAny({"asc", "desc"});
    if (!Accept("nulls", "first")) Accept("nulls", "last");
    if (IsLabel(token())) Refuse("an index with an operator class or a collation");
    return column;
  });
  Expect(")");
  RefuseAny({"INCLUDE", "TABLESPACE"});
  if (At("with")) Refuse("an index with options");
  if (At("where")) Refuse("a partial index");
  return index;
}

ast::Drop DefinitionParser::Drop() {
  using Kind = ast::Drop::Kind;
  static constexpr std::pair<std::string_view, Kind> kKinds[] = {{"database", Kind::kDatabase},
                                                                 {"schema", Kind::kSchema},
                                                                 {"table", Kind::kTable},
                                                                 {"view", Kind::kView},
                                                                 {"index", Kind::kIndex}};
  const auto* found =
      std::ranges::find_if(kKinds, [this](const auto& kind) { return At(kind.first); });
  if (found == std::end(kKinds)) {
    RefuseObjectKind("DROP");
    return {};
  }
  Take();
  ast::Drop drop{.kind = found->second};
  if (drop.kind == Kind::kIndex) Accept("concurrently");
  drop.if_exists = Accept("if", "exists");
  drop.names = CommaList([&] {
    if (drop.kind > Kind::kSchema) return QualifiedName();
    const ast::Name name = ExpectName();
    if (drop.kind == Kind::kDatabase && At(",")) FailSyntax();
    return ast::QualifiedName{.name = name.text, .position = name.position};
  });
  drop.cascade = !Accept("restrict") && Accept("cascade");
  if (AtAny({"force", "with", "("})) Refuse("DROP with FORCE");
  return drop;
}

}  // namespace colonnade::sql
