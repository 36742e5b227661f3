#include "sql/parser/parser.h"

namespace colonnade::sql {

using ast::Expr;
using Kind = Expr::Kind;

const Expr* Parser::Operand() {
  const Expr* operand = Primary();
  while (At("::")) {
    const uint32_t at = Take().position();
    operand = CastNode(operand, Type(), at);
  }
  if (operand->is(Kind::kRow) && At("overlaps")) {
    const uint32_t at = Take().position();
    const Nesting nesting(*this, 1);
    const Expr* other = Primary();
    if (operand->args.size() != 2 || !other->is(Kind::kRow) || other->args.size() != 2) {
      Fail(Error(sqlstate::kSyntaxError, "each side of OVERLAPS must have two values").At(at));
      return operand;
    }
    return CallNode("overlaps", at,
                    {operand->args[0], operand->args[1], other->args[0], other->args[1]});
  }
  return operand;
}

const Expr* Parser::Primary() {
  const uint32_t at = position();
  switch (token().kind) {
    case Token::Kind::kNumber:
      return Leaf(Kind::kNumber, at, Take().text);
    case Token::Kind::kString:
      return Leaf(Kind::kString, at, Take().text);
    case Token::Kind::kParameter:
      return Indirections(Leaf(Kind::kParameter, at, Take().text));
    case Token::Kind::kWord:
      if (const Expr* operand = OptionalKeywordOperand()) return operand;
      return NamedOperand();
    default:
      return At("(") ? Parenthesized() : NamedOperand();
  }
}

const Expr* Parser::Indirections(const Expr* operand) {
  while (true) {
    const uint32_t at = position();
    if (Accept(".")) {
      Expr* field = Node(Kind::kField, at, {operand});
      if (!Accept("*")) field->text = ExpectLabel().text;
      operand = field;
    } else if (Accept("[")) {
      const Expr* first = At(":") ? nullptr : Expression();
      operand = Accept(":")
                    ? Node(Kind::kSlice, at, {operand, first, At("]") ? nullptr : Expression()})
                    : Node(Kind::kSubscript, at, {operand, first});
      Expect("]");
    } else {
      return operand;
    }
  }
}

const Expr* Parser::Parenthesized() {
  const uint32_t at = position();
  ast::ExprList list;
  if (const ast::Query* query = QueryOrExpressions(list)) {
    return Indirections(QueryNode(Kind::kSubquery, at, query));
  }
  return list.size() == 1 ? Indirections(list[0]) : Node(Kind::kRow, at, list);
}

// Parentheses around a query, or else around `expressions`. Which of the two `((SELECT 1) ...` is
// shows only after the inner query.
const ast::Query* Parser::QueryOrExpressions(ast::ExprList& expressions) {
  Expect("(");
  const ast::Query* query = nullptr;
  if (AtQuery()) {
    query = Query();
  } else {
    expressions = Expressions();
    if (expressions.size() == 1 && expressions[0]->is(Kind::kSubquery)) {
      query = QueryAfter(expressions[0]->query);
    }
  }
  Expect(")");
  return query;
}

const Expr* Parser::OptionalKeywordOperand() {
  const uint32_t at = position();
  if (token().word_class == WordClass::kFree) {
    if (At("double", "precision")) return TypedLiteral();
    return At("try_cast", "(") ? OptionalSpecialCall() : nullptr;
  }
  if (Accept("null")) return Node(Kind::kNull, at);
  if (At("true") || At("false")) return Leaf(Kind::kBoolean, at, Take().text);
  if (Accept("default")) return Node(Kind::kDefault, at);
  if (At("case")) return Case();
  if (Accept("array")) {
    return At("[") ? ArrayElements(at) : QueryNode(Kind::kArraySubquery, at, QueryInParentheses());
  }
  if (At("exists", "(")) {
    Take();
    return QueryNode(Kind::kExists, at, QueryInParentheses());
  }
  if (Accept("row", "(")) {
    const ast::ExprList fields = At(")") ? ast::ExprList() : Expressions();
    Expect(")");
    Expr* row = Node(Kind::kRow, at, fields);
    row->text = "row";
    return row;
  }
  if (AtTypedLiteral()) return TypedLiteral();
  if (const Expr* function = OptionalValueFunction()) return function;
  return next().is("(") ? OptionalSpecialCall() : nullptr;
}

const Expr* Parser::Case() {
  const uint32_t at = Take().position();
  std::vector<const Expr*> args = {At("when") ? nullptr : Expression()};
  do {
    Expect("when");
    args.push_back(Expression());
    Expect("then");
    args.push_back(Expression());
  } while (At("when"));
  args.push_back(Accept("else") ? Expression() : nullptr);
  Expect("end");
  return Node(Kind::kCase, at, arena_.Copy(args));
}

const Expr* Parser::ArrayElements(uint32_t at) {
  const Nesting nesting(*this, 1);
  Expect("[");
  ast::ExprList elements;
  if (!At("]")) {
    elements = CommaList([this] { return At("[") ? ArrayElements(position()) : Expression(); });
  }
  Expect("]");
  return Node(Kind::kArray, at, elements);
}

// A column, a star, a call, or a literal after the name of its type.
const Expr* Parser::NamedOperand() {
  const auto at_arguments = [](const Token& token) {
    return token.is("(") || token.is(Token::Kind::kString);
  };
  if (!(at_arguments(next()) ? IsFunctionName(token()) : IsName(token()))) {
    if (IsName(token()) || IsFunctionName(token())) Take();
    FailSyntax();
  }
  const uint32_t at = position();
  ast::QualifiedName qualifier{.position = at};
  std::string_view name = Take().text;
  bool is_star = false;
  while (!is_star && Accept(".")) {
    if (!qualifier.database.empty()) {
      Fail(Error(sqlstate::kSyntaxError, "improper qualified name (too many dotted names)").At(at));
    }
    qualifier = {qualifier.schema, qualifier.name, name, at};
    is_star = Accept("*");
    name = is_star ? std::string_view() : ExpectLabel().text;
  }
  if (!is_star && at_arguments(token())) {
    if (At("(")) return Call(qualifier.name, name, at);
    const Token literal = Take();
    return CastNode(
        Leaf(Kind::kString, literal.position(), literal.text),
        arena_.New(ast::TypeName{.name = name == "char" ? kOneByteChar : name, .position = at}),
        at);
  }
  Expr* node = Leaf(is_star ? Kind::kStar : Kind::kColumn, at, name);
  if (!qualifier.name.empty()) node->relation = arena_.New(qualifier);
  return is_star ? node : Indirections(node);
}

}  // namespace colonnade::sql
