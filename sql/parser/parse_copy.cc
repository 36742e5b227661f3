#include <string>

#include "sql/parser/statement_parser.h"

namespace colonnade::sql {

ast::CopyRows StatementParser::CopyRows() {
  ast::CopyRows copy;
  std::vector<ast::CopyOption> options;
  if (Accept("(")) {
    copy.query = arena_.New(QueryOrWrite(false));
    Expect(")");
  } else {
    if (At("binary")) options.push_back({{"format", Take().position()}, "binary"});
    copy.table = QualifiedName();
    if (At("(")) copy.columns = ExpectNamesInParentheses();
  }
  if (copy.query == nullptr && Accept("from")) {
    copy.direction = Copy::Direction::kIn;
  } else {
    Expect("to");
  }
  if (At("program") || token().is(Token::Kind::kString)) {
    Fail(Error(sqlstate::kFeatureNotSupported,
               "COPY with a file or a program on the server is not supported")
             .WithHint("use STDIN or STDOUT, as psql's \\copy does"));
  }
  if (!AcceptAny({"stdin", "stdout"})) FailSyntax();
  if (Accept("using", "delimiters") || Accept("delimiters"))
    options.push_back({{"delimiter", position()}, Expect(Token::Kind::kString)});
  Accept("with");
  if (Accept("(")) {
    do {
      options.push_back(CopyOption());
    } while (Accept(","));
    Expect(")");
  } else {
    while (const auto option = OptionalOldCopyOption()) options.push_back(*option);
  }
  if (At("where")) Refuse("COPY with WHERE");
  copy.options = arena_.Copy(options);
  return copy;
}

ast::CopyOption StatementParser::CopyOption() {
  ast::CopyOption option{.name = ExpectLabel()};
  option.all_columns = Accept("*");
  if (option.all_columns || AtAny({",", ")"})) return option;
  if (!Accept("(")) {
    option.value = SettingValue();
    return option;
  }
  option.columns = CommaList([this] { return ast::Name{.text = SettingValue()}; });
  Expect(")");
  return option;
}

// One of those that stand without parentheses, under the name that it has within them.
std::optional<ast::CopyOption> StatementParser::OptionalOldCopyOption() {
  const uint32_t at = position();
  if (AtAny({"binary", "csv"})) return ast::CopyOption{{"format", at}, Take().text};
  if (AtAny({"freeze", "header"})) return ast::CopyOption{ExpectLabel()};
  if (AtAny({"delimiter", "null", "quote", "escape", "encoding"})) {
    const ast::Name name = ExpectLabel();
    Accept("as");
    return ast::CopyOption{name, Expect(Token::Kind::kString)};
  }
  if (!Accept("force")) return std::nullopt;
  ast::CopyOption option{{"force_quote", at}};
  if (Accept("quote")) {
    option.all_columns = Accept("*");
  } else {
    option.name.text = Accept("not") ? "force_not_null" : "force_null";
    Expect("null");
  }
  if (!option.all_columns) option.columns = CommaList([this] { return ExpectName(); });
  return option;
}

}  // namespace colonnade::sql
