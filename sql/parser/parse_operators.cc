#include <string>

#include "sql/parser/parser.h"

namespace colonnade::sql {

using ast::Expr;
using Kind = Expr::Kind;

const Expr* Parser::Expression() { return ExpressionAbove(Precedence::kNone); }

ast::ExprList Parser::Expressions() {
  return CommaList([this] { return Expression(); });
}

ast::ExprList Parser::ExpressionsInParentheses() {
  Expect("(");
  const ast::ExprList expressions = Expressions();
  Expect(")");
  return expressions;
}

const Expr* Parser::ExpressionAbove(Precedence floor, bool restricted) {
  const Nesting nesting(*this, 1);
  const Expr* left = Prefixed(restricted);
  while (true) {
    const Precedence precedence = InfixPrecedence(restricted);
    if (precedence <= floor) return left;
    left = Infix(left, precedence, restricted);
  }
}

Parser::Precedence Parser::InfixPrecedence(bool restricted) const {
  if (token().is(Token::Kind::kOperator)) {
    if (AtAny({"=", "<", ">", "<=", ">=", "<>"})) return Precedence::kComparison;
    if (AtAny({"+", "-"})) return Precedence::kSum;
    if (AtAny({"*", "/", "%"})) return Precedence::kProduct;
    return At("^") ? Precedence::kPower : Precedence::kOther;
  }
  if (!token().is(Token::Kind::kWord)) return Precedence::kNone;
  if (At("operator", "(")) return Precedence::kOther;
  if (At("is")) return Precedence::kIs;
  if (restricted) return Precedence::kNone;
  if (At("and")) return Precedence::kAnd;
  if (At("or")) return Precedence::kOr;
  if (AtAny({"isnull", "notnull"})) return Precedence::kIs;
  if (At("at", "time")) return Precedence::kAtTimeZone;
  if (At("collate")) return Precedence::kCollate;
  if (At("similar", "to") || At("not", "similar")) return Precedence::kLike;
  const Token& word = At("not") ? next() : token();
  const bool is_like = word.is("between") || word.is("in") || word.is("like") || word.is("ilike");
  return is_like ? Precedence::kLike : Precedence::kNone;
}

const Expr* Parser::Prefixed(bool restricted) {
  const uint32_t at = position();
  if (!restricted && Accept("not"))
    return Node(Kind::kNot, at, {ExpressionAbove(Precedence::kNot)});
  if (!token().is(Token::Kind::kOperator) && !At("operator", "(")) return Operand();

  const bool is_sign = At("-") || At("+");
  if (!is_sign && InfixPrecedence(restricted) != Precedence::kOther) FailSyntax();
  const std::string_view name = OperatorName();
  const Expr* operand =
      ExpressionAbove(is_sign ? Precedence::kSign : Precedence::kOther, restricted);
  if (name != "-" || !operand->is(Kind::kNumber)) return OperatorNode(name, at, {operand});
  // The sign belongs to the literal, or the lowest integer would not be an integer.
  const std::string_view digits = operand->text;
  return Leaf(
      Kind::kNumber, at,
      digits.starts_with('-') ? digits.substr(1) : arena_.CopyText("-" + std::string(digits)));
}

std::string_view Parser::OperatorName() {
  if (!Accept("operator", "(")) return Expect(Token::Kind::kOperator);
  Accept("pg_catalog", ".");
  const std::string_view name = Expect(Token::Kind::kOperator);
  Expect(")");
  return name;
}

// Comparisons and their kin do not associate: `a < b < c` is an error.
const Expr* Parser::RightOperand(Precedence precedence, bool restricted) {
  const Expr* right = ExpressionAbove(precedence, restricted);
  if (precedence <= Precedence::kLike && InfixPrecedence(restricted) == precedence) FailSyntax();
  return right;
}

const Expr* Parser::Infix(const Expr* left, Precedence precedence, bool restricted) {
  const uint32_t at = position();
  switch (precedence) {
    case Precedence::kOr:
    case Precedence::kAnd: {
      const bool is_or = precedence == Precedence::kOr;
      std::vector<const Expr*> terms = {left};
      while (Accept(is_or ? "or" : "and")) terms.push_back(ExpressionAbove(precedence));
      return Node(is_or ? Kind::kOr : Kind::kAnd, at, arena_.Copy(terms));
    }
    case Precedence::kIs:
      return IsTest(left, restricted);
    case Precedence::kLike: {
      const bool negated = Accept("not");
      if (Accept("between")) return Between(left, negated, at);
      return Accept("in") ? In(left, negated, at) : Like(left, negated, at);
    }
    case Precedence::kAtTimeZone:
      Accept("at", "time");
      Expect("zone");
      return CallNode("timezone", at, {ExpressionAbove(precedence), left});
    case Precedence::kCollate: {
      Expr* node = Node(Kind::kCollate, at, {left});
      node->text = Collation();
      return node;
    }
    default: {
      const std::string_view name = OperatorName();
      if (const Expr* quantified = OptionalQuantified(left, name, at)) return quantified;
      return OperatorNode(name, at, {left, RightOperand(precedence, restricted)});
    }
  }
}

const Expr* Parser::IsTest(const Expr* left, bool restricted) {
  const Token keyword = Take();
  const bool negated = keyword.is("is") ? Accept("not") : keyword.is("notnull");
  Expr* node = nullptr;
  if (keyword.is("is") && Accept("distinct", "from")) {
    node = Node(Kind::kIsDistinct, keyword.position(),
                {left, RightOperand(Precedence::kIs, restricted)});
  } else {
    node = Node(Kind::kIs, keyword.position(), {left});
    node->text = "null";
    if (keyword.is("is")) {
      RefuseAny({"DOCUMENT", "NORMALIZED", "NFC", "NFD", "NFKC", "NFKD"});
      if (restricted || !AtAny({"null", "true", "false", "unknown"})) FailSyntax();
      node->text = Take().text;
    }
  }
  node->negated = negated;
  return node;
}

const Expr* Parser::Between(const Expr* left, bool negated, uint32_t position) {
  const bool symmetric = !Accept("asymmetric") && Accept("symmetric");
  const Expr* low = ExpressionAbove(Precedence::kNone, true);
  Expect("and");
  Expr* node = Node(symmetric ? Kind::kBetweenSymmetric : Kind::kBetween, position,
                    {left, low, RightOperand(Precedence::kLike)});
  node->negated = negated;
  return node;
}

const Expr* Parser::In(const Expr* left, bool negated, uint32_t position) {
  ast::ExprList list;
  if (const ast::Query* query = QueryOrExpressions(list)) {
    Expr* any = QueryNode(Kind::kAny, position, query, {left});
    any->text = "=";
    return negated ? Node(Kind::kNot, position, {any}) : any;
  }
  std::vector<const Expr*> args = {left};
  args.insert(args.end(), list.begin(), list.end());
  Expr* node = Node(Kind::kIn, position, arena_.Copy(args));
  node->negated = negated;
  return node;
}

const Expr* Parser::Like(const Expr* left, bool negated, uint32_t position) {
  const Token keyword = Take();
  const bool is_similar = keyword.is("similar");
  std::string_view name = is_similar ? "!~" : keyword.is("like") ? "!~~" : "!~~*";
  if (!negated) name.remove_prefix(1);
  if (is_similar) {
    Expect("to");
  } else if (const Expr* quantified = OptionalQuantified(left, name, position)) {
    return quantified;
  }
  const Expr* pattern = RightOperand(Precedence::kLike);
  const std::string_view translate = is_similar ? "similar_to_escape" : "like_escape";
  if (Accept("escape")) {
    pattern = CallNode(translate, position, {pattern, RightOperand(Precedence::kLike)});
  } else if (is_similar) {
    pattern = CallNode(translate, position, {pattern});
  }
  return OperatorNode(name, position, {left, pattern});
}

const Expr* Parser::OptionalQuantified(const Expr* left, std::string_view name, uint32_t position) {
  if (!AtAny({"any", "some", "all"})) return nullptr;
  const Kind kind = Take().is("all") ? Kind::kAll : Kind::kAny;
  ast::ExprList list;
  const ast::Query* query = QueryOrExpressions(list);
  if (list.size() > 1) {
    Fail(Error(sqlstate::kSyntaxError, "ANY and ALL take one array or subquery")
             .At(list[1]->position));
  }
  Expr* node = query != nullptr ? QueryNode(kind, position, query, {left})
                                : Node(kind, position, {left, list[0]});
  node->text = name;
  return node;
}

}  // namespace colonnade::sql
