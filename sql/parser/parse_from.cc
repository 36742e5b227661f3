#include <algorithm>

#include "sql/limits.h"
#include "sql/parser/parser.h"

namespace colonnade::sql {

using FromKind = ast::FromItem::Kind;
using JoinKind = ast::FromItem::JoinKind;

const ast::FromItem* Parser::FromItem() {
  const ast::FromItem* item = FromPrimary();
  while (const ast::FromItem* join = OptionalJoin(item)) item = join;
  return item;
}

bool Parser::AtJoin() const {
  return AtAny({"join", "inner", "left", "right", "full", "cross", "natural"});
}

const ast::FromItem* Parser::OptionalJoin(const ast::FromItem* left) {
  if (!AtJoin()) return nullptr;
  const Nesting nesting(*this, kDepthOfJoin);
  ast::FromItem join{.kind = FromKind::kJoin, .position = position(), .left = left};
  const bool is_cross = Accept("cross");
  if (!is_cross) {
    join.natural = Accept("natural");
    join.join = Accept("left")    ? JoinKind::kLeft
                : Accept("right") ? JoinKind::kRight
                : Accept("full")  ? JoinKind::kFull
                                  : JoinKind::kInner;
    Accept(join.join == JoinKind::kInner ? "inner" : "outer");
  }
  Expect("join");
  if (is_cross || join.natural) {
    join.right = FromPrimary();
  } else {
    // In `a JOIN b JOIN c ON x ON y`, the joins before this one's condition are its right side.
    join.right = FromItem();
    if (Accept("using")) {
      join.using_columns = ExpectNamesInParentheses();
      if (Accept("as")) join.using_alias = ExpectName();
    } else {
      Expect("on");
      join.on = Expression();
    }
  }
  join.depth =
      CheckDepth(kDepthOfJoin + std::max<int>({left->depth, join.right->depth, DepthOf(join.on)}));
  return arena_.New(join);
}

const ast::FromItem* Parser::FromPrimary() {
  const Nesting nesting(*this, 1);
  const bool lateral = Accept("lateral");
  ast::FromItem item{.position = position()};
  if (At("(")) {
    item = FromParentheses();
  } else if (At("rows", "from") || AtFunction()) {
    item.kind = FromKind::kFunctions;
    item.functions = Accept("rows", "from") ? ExpressionsInParentheses()
                                            : ast::ExprList(arena_.New(Primary()), 1);
    item.with_ordinality = Accept("with", "ordinality");
    item.depth = DepthOf(item.functions);
  } else {
    item.table = TableName();
    OptionalAsOf(item);
  }
  if (lateral && item.kind != FromKind::kSubquery && item.kind != FromKind::kFunctions)
    FailSyntax();
  item.lateral |= lateral;
  OptionalAlias(item);
  if (item.kind == FromKind::kTable && item.as_of == nullptr) OptionalAsOf(item);
  if (item.kind == FromKind::kTable && Accept("tablesample")) {
    ast::TableSample sample{.method = ExpectName()};
    const auto argument = [this] {
      Expect("(");
      const ast::Expr* value = Expression();
      Expect(")");
      return value;
    };
    sample.percent = argument();
    if (Accept("repeatable")) sample.seed = argument();
    item.sample = arena_.New(sample);
    item.depth = std::max<int>({item.depth, DepthOf(sample.percent), DepthOf(sample.seed)});
  }
  return arena_.New(item);
}

// A subquery or a join. Which of the two `((SELECT 1) ...` is shows only after the inner query.
ast::FromItem Parser::FromParentheses() {
  ast::FromItem item{.kind = FromKind::kSubquery, .position = Take().position()};
  if (AtQuery()) {
    item.query = Query();
  } else {
    const ast::FromItem* inner = FromItem();
    if (!inner->alias.empty() || (inner->kind != FromKind::kJoin && inner->query == nullptr))
      FailSyntax();
    if (inner->query == nullptr) {
      item = *inner;
    } else {
      item.query = QueryAfter(inner->query);
    }
  }
  Expect(")");
  if (item.query != nullptr) item.depth = item.query->depth;
  return item;
}

bool Parser::AtFunction() const {
  return next().is("(") || (next().is(".") && Peek(2).is("(")) ||
         (token().word_class == WordClass::kReserved &&
          (token().text.starts_with("current_") || token().text.starts_with("localtime")));
}

void Parser::OptionalAsOf(ast::FromItem& item) {
  item.as_of_time = Accept("for", "timestamp");
  if (!item.as_of_time && !Accept("for", "version")) return;
  Expect("as");
  Expect("of");
  item.as_of = ExpressionAbove(Precedence::kNone, true);
  item.depth = DepthOf(item.as_of);
}

void Parser::OptionalAlias(ast::FromItem& item) {
  if (!Accept("as") && (!IsName(token()) || AtQualify())) return;
  if (item.kind == FromKind::kFunctions && (At("(") || (next().is("(") && IsLabel(Peek(2))))) {
    Refuse("a column definition list");
  }
  item.alias = ExpectName();
  if (At("(")) item.column_aliases = ExpectNamesInParentheses();
}

}  // namespace colonnade::sql
