#include "sql/parser/parser.h"

#include <algorithm>
#include <string>

#include "sql/limits.h"
#include "sql/parser/parse.h"
#include "sql/temporary.h"

namespace colonnade::sql {

using ast::Expr;

int DepthOf(const Expr* expr) { return expr == nullptr ? 0 : expr->depth; }

int DepthOf(ast::ExprList exprs) {
  int depth = 0;
  for (const Expr* expr : exprs) depth = std::max(depth, DepthOf(expr));
  return depth;
}

int DepthOf(ast::List<ast::SortItem> items) {
  int depth = 0;
  for (const ast::SortItem& item : items) depth = std::max(depth, DepthOf(item.expr));
  return depth;
}

int DepthOf(const ast::Window& window) {
  const ast::Frame frame = window.frame.value_or(ast::Frame{});
  return std::max({DepthOf(window.partition_by), DepthOf(window.order_by),
                   DepthOf(frame.start.offset), DepthOf(frame.end.offset)});
}

Parser::Nesting::Nesting(Parser& parser, int levels) : parser_(parser), levels_(levels) {
  parser.CheckDepth(parser.nesting_ += levels);
}

void Parser::MakeTemporary(ast::QualifiedName& name) {
  if (!name.schema.empty() && name.schema != kTemporarySchema) {
    Fail(Error(sqlstate::kInvalidTableDefinition,
               "cannot create temporary relation in non-temporary schema")
             .At(name.position));
  }
  name.schema = kTemporarySchema;
}

uint16_t Parser::CheckDepth(int depth) {
  if (depth > kMaxDepth) Fail(TooDeep());
  return std::min(depth, kMaxDepth);
}

Expr* Parser::Node(Expr::Kind kind, uint32_t position, ast::ExprList args) {
  return arena_.New(Expr{
      .kind = kind, .depth = CheckDepth(DepthOf(args) + 1), .position = position, .args = args});
}

Expr* Parser::Node(Expr::Kind kind, uint32_t position, Exprs args) {
  return Node(kind, position, arena_.Copy(ast::ExprList(args)));
}

Expr* Parser::Leaf(Expr::Kind kind, uint32_t position, std::string_view text) {
  return arena_.New(Expr{.kind = kind, .position = position, .text = text});
}

Expr* Parser::OperatorNode(std::string_view name, uint32_t position, Exprs args) {
  Expr* node = Node(Expr::Kind::kOperator, position, args);
  node->text = name;
  return node;
}

Expr* Parser::CallNode(std::string_view name, uint32_t position, ast::ExprList args) {
  static constexpr ast::Call kPlainCall;
  Expr* node = Node(Expr::Kind::kCall, position, args);
  node->text = name;
  node->call = &kPlainCall;
  return node;
}

Expr* Parser::CallNode(std::string_view name, uint32_t position, Exprs args) {
  return CallNode(name, position, arena_.Copy(ast::ExprList(args)));
}

Expr* Parser::CastNode(const Expr* operand, const ast::TypeName* type, uint32_t position) {
  Expr* node = Node(Expr::Kind::kCast, position, {operand});
  node->type = type;
  return node;
}

Expr* Parser::QueryNode(Expr::Kind kind, uint32_t position, const ast::Query* query, Exprs args) {
  Expr* node = Node(kind, position, args);
  ast::Query* with_text = arena_.New(*query);
  with_text->sql = TextFrom(position);
  node->query = with_text;
  node->depth = std::max(node->depth, query->depth);
  return node;
}

ast::QualifiedName Parser::QualifiedName() {
  ast::QualifiedName name{.position = position()};
  name.name = ExpectName().text;
  while (Accept(".")) {
    if (!name.database.empty()) {
      Fail(Error(sqlstate::kSyntaxError, "improper qualified name (too many dotted names)")
               .At(name.position));
    }
    name = {name.schema, name.name, ExpectLabel().text, name.position};
  }
  return name;
}

ast::QualifiedName Parser::TableName() {
  const bool only = Accept("only");
  ast::QualifiedName name = QualifiedName();
  name.only = only;
  if (!only) Accept("*");
  return name;
}

ast::Name Parser::SettingName() {
  const uint32_t at = position();
  if (Accept("time", "zone")) return {"timezone", at};
  if (Accept("session", "authorization")) return {"session_authorization", at};
  if (Accept("transaction", "isolation")) {
    Expect("level");
    return {"transaction_isolation", at};
  }
  std::string name(ExpectName().text);
  while (Accept(".")) name.append(".").append(ExpectName().text);
  return {arena_.CopyText(name), at};
}

std::string_view Parser::SettingValue() {
  if (Accept("-")) return arena_.CopyText("-" + std::string(Expect(Token::Kind::kNumber)));
  if (Accept("+")) return Expect(Token::Kind::kNumber);
  const bool is_word = IsLabel(token()) && (token().word_class != WordClass::kReserved ||
                                            AtAny({"on", "true", "false"}));
  if (!is_word && !token().is(Token::Kind::kString) && !token().is(Token::Kind::kNumber))
    FailSyntax();
  return Take().text;
}

}  // namespace colonnade::sql
