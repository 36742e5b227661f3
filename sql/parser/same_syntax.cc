#include "sql/parser/same_syntax.h"

#include <algorithm>

#include "sql/parser/arena.h"
#include "sql/parser/lexer.h"

namespace colonnade::sql {
namespace {

template <typename Node, typename Alike>
bool BothNullOr(const Node* a, const Node* b, Alike alike) {
  return a == nullptr || b == nullptr ? a == b : alike(*a, *b);
}

bool SameName(const ast::QualifiedName& a, const ast::QualifiedName& b) {
  return a.schema == b.schema && a.name == b.name;
}

bool SameType(const ast::TypeName& a, const ast::TypeName& b) {
  return a.name == b.name && a.array == b.array && a.first_field == b.first_field &&
         a.last_field == b.last_field && std::ranges::equal(a.modifiers, b.modifiers);
}

bool SamePlainCall(const ast::Call& a, const ast::Call& b) {
  const auto is_plain = [](const ast::Call& call) {
    return call.argument_names.empty() && call.order_by.empty() && !call.filter && !call.over;
  };
  return is_plain(a) && is_plain(b) && a.star == b.star && a.distinct == b.distinct;
}

bool SameTokens(const ast::Query& a, const ast::Query& b) {
  Arena arena;
  Lexer first(a.sql, arena);
  Lexer second(b.sql, arena);
  Token one;
  Token other;
  while (first.Next(one).ok() && second.Next(other).ok() && one.kind == other.kind &&
         one.text == other.text) {
    if (one.is(Token::Kind::kEnd)) return true;
  }
  return false;
}

}  // namespace

bool HasSubquery(const ast::Expr& expr) {
  return expr.query != nullptr || std::ranges::any_of(expr.args, [](const ast::Expr* argument) {
           return argument != nullptr && HasSubquery(*argument);
         });
}

bool SameSyntax(const ast::Expr& a, const ast::Expr& b) {
  return a.kind == b.kind && a.negated == b.negated && a.text == b.text &&
         BothNullOr(a.relation, b.relation, SameName) && BothNullOr(a.type, b.type, SameType) &&
         BothNullOr(a.call, b.call, SamePlainCall) && BothNullOr(a.query, b.query, SameTokens) &&
         std::ranges::equal(a.args, b.args, [](const ast::Expr* x, const ast::Expr* y) {
           return BothNullOr(x, y, SameSyntax);
         });
}

}  // namespace colonnade::sql
