#include "sql/parser/parse.h"

#include <vector>

#include "base/types/utf8.h"
#include "sql/limits.h"
#include "sql/parser/statement_parser.h"
#include "sql/redact.h"
#include "sql/statement.h"

namespace colonnade::sql {
namespace {

size_t ValidPrefixBytes(std::string_view text) {
  size_t bytes = 0;
  while (bytes < text.size() && IsValidUtf8(text.substr(bytes, CharacterBytes(text[bytes])))) {
    bytes += CharacterBytes(text[bytes]);
  }
  return bytes;
}

// Applies a rule to the whole of the text.
template <typename Rule>
Status ParseAll(std::string_view text, Arena& arena, Rule rule) {
  if (text.size() > kMaxSqlBytes) {
    return Error(sqlstate::kLimitExceeded, "the SQL text is longer than {} MiB",
                 kMaxSqlBytes >> 20);
  }
  if (Status valid = ValidateUtf8(text); !valid.ok()) {
    return valid.error().At(ValidPrefixBytes(text) + 1);
  }
  StatementParser parser(arena.CopyText(text), arena);
  rule(parser);
  if (!parser.AtEnd()) parser.FailSyntax();
  if (parser.error()) return RedactSyntaxError(*parser.error(), text);
  return Ok();
}

template <typename Node, typename Rule>
Result<std::shared_ptr<const Node>> ParseNode(std::string_view text, Rule rule) {
  const auto arena = std::make_shared_for_overwrite<Arena>();
  const Node* node = nullptr;
  TRY(ParseAll(text, *arena, [&](Parser& parser) { node = rule(parser, *arena); }));
  return std::shared_ptr<const Node>(arena, node);
}

}  // namespace

Result<std::vector<std::shared_ptr<const ast::Statement>>> Parse(std::string_view text) {
  const auto arena = std::make_shared_for_overwrite<Arena>();
  std::vector<std::shared_ptr<const ast::Statement>> statements;
  TRY(ParseAll(text, *arena, [&](StatementParser& parser) {
    for (const ast::Statement* one : parser.Statements()) statements.emplace_back(arena, one);
  }));
  return statements;
}

Result<std::shared_ptr<const ast::Expr>> ParseExpression(std::string_view text) {
  return ParseNode<ast::Expr>(text, [](Parser& parser, Arena&) { return parser.Expression(); });
}

Result<std::shared_ptr<const ast::Query>> ParseQuery(std::string_view text) {
  return ParseNode<ast::Query>(text, [](Parser& parser, Arena&) { return parser.Query(); });
}

Result<std::shared_ptr<const ast::QualifiedName>> ParseQualifiedName(std::string_view text) {
  return ParseNode<ast::QualifiedName>(
      text, [](Parser& parser, Arena& arena) { return arena.New(parser.QualifiedName()); });
}

Result<std::shared_ptr<const ast::QualifiedName>> ParseLooseName(std::string_view text) {
  auto parsed = ParseNode<ast::QualifiedName>(text, [](Parser& parser, Arena& arena) {
    ast::QualifiedName name = parser.QualifiedName();
    name.position = 0;
    return arena.New(name);
  });
  if (parsed.ok() || parsed.error().code() != sqlstate::kSyntaxError) return parsed;
  return std::make_shared<const ast::QualifiedName>(ast::QualifiedName{.name = text});
}

}  // namespace colonnade::sql
