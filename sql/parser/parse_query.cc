#include <algorithm>
#include <utility>

#include "sql/limits.h"
#include "sql/parser/parser.h"

namespace colonnade::sql {

using ast::Expr;
using QueryKind = ast::Query::Kind;

bool Parser::AtQuery() const { return AtAny({"select", "with", "table"}) || At("values", "("); }

bool Parser::AtQueryContinuation() const {
  return AtAny({"union", "intersect", "except", "order", "limit", "offset", "fetch", "for"});
}

const ast::Query* Parser::Query() {
  const Nesting nesting(*this, kDepthOfQuery);
  if (!Accept("with")) return QueryAfter(SimpleQuery());
  const bool recursive = Accept("recursive");
  return QueryAfterWith(CommaList([this] { return CommonTable(); }), recursive);
}

const ast::Query* Parser::QueryInParentheses() {
  Expect("(");
  const ast::Query* query = Query();
  Expect(")");
  return query;
}

const ast::Query* Parser::QueryAfterWith(ast::List<ast::CommonTable> with, bool recursive) {
  ast::Query query = *QueryAfter(SimpleQuery());
  if (!query.with.empty()) {
    Fail(Error(sqlstate::kSyntaxError, "multiple WITH clauses not allowed")
             .At(with[0].name.position));
  }
  query.with = with;
  query.recursive = recursive;
  return Finish(query);
}

ast::CommonTable Parser::CommonTable() {
  ast::CommonTable table{.name = ExpectName()};
  if (At("(")) table.columns = ExpectNamesInParentheses();
  Expect("as");
  if (Accept("materialized")) table.materialized = true;
  if (!table.materialized && Accept("not", "materialized")) table.materialized = false;
  allows_into_ = false;
  Expect("(");
  const Nesting nesting(*this, kDepthOfQuery);
  ast::List<ast::CommonTable> with;
  bool recursive = false;
  if (Accept("with")) {
    recursive = Accept("recursive");
    with = CommaList([this] { return CommonTable(); });
  }
  if (AtWrite()) {
    table.write = Write(with, recursive);
  } else {
    table.query = with.empty() ? QueryAfter(SimpleQuery()) : QueryAfterWith(with, recursive);
  }
  Expect(")");
  RefuseAny({"SEARCH", "CYCLE"});
  return table;
}

// The set operations, ORDER BY and limits that follow a query's first operand.
const ast::Query* Parser::QueryAfter(const ast::Query* first) {
  if (!AtQueryContinuation()) return first;
  ast::Query query = *SetOperations(first, false);
  if (At("order")) {
    if (!query.order_by.empty())
      Fail(Error(sqlstate::kSyntaxError, "multiple ORDER BY clauses not allowed"));
    query.order_by = OptionalOrderBy();
  }
  Locking(query);
  Limits(query);
  Locking(query);
  return Finish(query);
}

const ast::Query* Parser::SetOperations(const ast::Query* first, bool intersections_only) {
  if (!intersections_only) first = SetOperations(first, true);
  while (intersections_only ? At("intersect") : AtAny({"union", "except"})) {
    const QueryKind kind = At("union")    ? QueryKind::kUnion
                           : At("except") ? QueryKind::kExcept
                                          : QueryKind::kIntersect;
    const bool all = next().is("all");
    std::vector<const ast::Query*> operands = {first};
    do {
      Take();
      AcceptAny({"all", "distinct"});
      const ast::Query* operand = SimpleQuery();
      operands.push_back(intersections_only ? operand : SetOperations(operand, true));
    } while (kind == QueryKind::kUnion && At("union") && next().is("all") == all);
    first = Finish(
        {.kind = kind, .position = first->position, .operands = arena_.Copy(operands), .all = all});
  }
  return first;
}

const ast::Query* Parser::SimpleQuery() {
  if (At("(")) return QueryInParentheses();
  ast::Query query{.position = position()};
  if (!At("select")) allows_into_ = false;
  if (Accept("values")) {
    query.kind = QueryKind::kValues;
    query.rows = CommaList([this] { return ExpressionsInParentheses(); });
  } else if (Accept("table")) {
    const ast::SelectItem star{Node(Expr::Kind::kStar, query.position)};
    const ast::FromItem* table =
        arena_.New(ast::FromItem{.position = position(), .table = TableName()});
    query.select =
        arena_.New(ast::Select{.items = {arena_.New(star), 1}, .from = {arena_.New(table), 1}});
  } else {
    query.select = Select();
  }
  return Finish(query);
}

const ast::Query* Parser::Finish(ast::Query query) {
  int below = std::max({DepthOf(query.order_by), DepthOf(query.limit), DepthOf(query.offset)});
  const auto reach = [&below](int depth) { below = std::max(below, depth); };
  for (const ast::CommonTable& table : query.with) {
    if (table.query != nullptr) reach(table.query->depth);
  }
  for (const ast::Query* operand : query.operands) reach(operand->depth);
  for (const ast::ExprList row : query.rows) reach(DepthOf(row));
  if (const ast::Select* select = query.select) {
    for (const ast::SelectItem& item : select->items) reach(item.expr->depth);
    for (const ast::Window& window : select->windows) reach(DepthOf(window));
    for (const ast::FromItem* item : select->from) reach(item->depth);
    reach(std::max({DepthOf(select->distinct_on), DepthOf(select->where), DepthOf(select->group_by),
                    DepthOf(select->having), DepthOf(select->qualify)}));
  }
  query.depth = CheckDepth(below + kDepthOfQuery);
  return arena_.New(query);
}

const ast::Select* Parser::Select() {
  ast::Select select;
  const bool allows_into = std::exchange(allows_into_, false);
  Expect("select");
  if (Accept("distinct", "on")) {
    select.distinct_on = ExpressionsInParentheses();
  } else {
    select.distinct = !Accept("all") && Accept("distinct");
  }
  if (select.distinct || !select.distinct_on.empty() || At(",") || !EndsSelectItem(token())) {
    select.items = CommaList([this] { return SelectItem(); });
  }
  if (allows_into && Accept("into")) {
    if (next().is("temp") || next().is("temporary")) AcceptAny({"local", "global"});
    const bool has_kind =
        AtAny({"temp", "temporary", "unlogged"}) && (IsName(next()) || next().is("table"));
    const bool is_temporary = has_kind && !Take().is("unlogged");
    Accept("table");
    into_ = QualifiedName();
    if (is_temporary) MakeTemporary(*into_);
  }
  if (Accept("from")) select.from = CommaList([this] { return FromItem(); });
  if (Accept("where")) select.where = Expression();
  if (Accept("group")) {
    Expect("by");
    select.group_by_all = At("all") && (EndsSelectItem(next()) || next().is("qualify"));
    select.group_by_distinct = !Accept("all") && Accept("distinct");
    if (!select.group_by_all) select.group_by = CommaList([this] { return GroupingElement(); });
  }
  if (Accept("having")) select.having = Expression();
  if (Accept("qualify")) select.qualify = Expression();
  if (Accept("window")) {
    select.windows = CommaList([this] {
      const ast::Name name = ExpectName();
      Expect("as");
      ast::Window window = Window();
      window.name = name;
      return window;
    });
  }
  if (select.qualify == nullptr && Accept("qualify")) select.qualify = Expression();
  return arena_.New(select);
}

bool Parser::EndsSelectItem(const Token& token) {
  static constexpr std::string_view kEnds[] = {
      ",",      ")",      ";",     "from",      "into",      "where", "group",
      "having", "window", "union", "intersect", "except",    "order", "limit",
      "offset", "fetch",  "for",   "on",        "returning", "with"};
  return token.is(Token::Kind::kEnd) ||
         std::ranges::any_of(kEnds, [&](std::string_view end) { return token.is(end); });
}

// QUALIFY is not reserved, so it is an alias unless a condition follows.
bool Parser::AtQualify() const {
  return At("qualify") && !EndsSelectItem(next()) &&
         next().word_class != WordClass::kFunctionOnly && !next().is("using");
}

ast::SelectItem Parser::SelectItem() {
  if (At("*")) return {Node(Expr::Kind::kStar, Take().position())};
  ast::SelectItem item{Expression()};
  const bool is_bare_label =
      token().is(Token::Kind::kQuotedName) ||
      (IsLabel(token()) && !NeedsAsBeforeLabel(token().text) && !AtQualify());
  if (is_bare_label || Accept("as")) item.alias = ExpectLabel().text;
  return item;
}

const Expr* Parser::GroupingElement() {
  const Nesting nesting(*this, 1);
  const uint32_t at = position();
  if (Accept("(", ")")) return Node(Expr::Kind::kRow, at);
  if (At("rollup", "(") || At("cube", "(")) {
    const Expr::Kind kind = Take().is("cube") ? Expr::Kind::kCube : Expr::Kind::kRollup;
    return Node(kind, at, ExpressionsInParentheses());
  }
  if (!Accept("grouping", "sets")) return Expression();
  Expect("(");
  const ast::ExprList sets = CommaList([this] { return GroupingElement(); });
  Expect(")");
  return Node(Expr::Kind::kGroupingSets, at, sets);
}

ast::List<ast::SortItem> Parser::OptionalOrderBy() {
  if (!Accept("order")) return {};
  Expect("by");
  return CommaList([this] {
    ast::SortItem item{Expression()};
    if (Accept("using")) {
      item.descending = At(">");
      if (!AcceptAny({"<", ">"})) Refuse("ORDER BY USING an operator other than < and >");
    } else {
      item.descending = !Accept("asc") && Accept("desc");
    }
    item.nulls_first = Accept("nulls", "first") || (!Accept("nulls", "last") && item.descending);
    return item;
  });
}

void Parser::Limits(ast::Query& query) {
  while (AtAny({"limit", "offset", "fetch"})) {
    const Token keyword = Take();
    const uint32_t at = keyword.position();
    const Expr*& clause = keyword.is("offset") ? query.offset : query.limit;
    if (clause != nullptr) {
      Fail(Error(sqlstate::kSyntaxError, "multiple {} clauses not allowed", ToUpper(keyword.text))
               .At(at));
    }
    if (keyword.is("limit")) {
      clause = Accept("all") ? Node(Expr::Kind::kNull, at) : Expression();
      if (At(",")) {
        Fail(Error(sqlstate::kSyntaxError, "LIMIT #,# syntax is not supported")
                 .WithHint("use separate LIMIT and OFFSET clauses")
                 .At(at));
      }
    } else if (keyword.is("offset")) {
      clause = Expression();
      AcceptAny({"row", "rows"});
    } else {
      if (!AcceptAny({"first", "next"})) FailSyntax();
      clause = AtAny({"row", "rows"}) ? Leaf(Expr::Kind::kNumber, at, "1") : Prefixed(true);
      if (!AcceptAny({"row", "rows"})) FailSyntax();
      query.with_ties = Accept("with", "ties");
      if (!query.with_ties) Expect("only");
      if (query.with_ties && query.order_by.empty()) {
        Fail(Error(sqlstate::kSyntaxError, "WITH TIES cannot be specified without ORDER BY clause")
                 .At(at));
      }
    }
  }
}

// No lock is ever held, so there is nothing to wait for or to skip.
void Parser::Locking(ast::Query& query) {
  if (!At("for")) return;
  std::vector<ast::Locking> clauses(query.locking.begin(), query.locking.end());
  while (At("for")) {
    ast::Locking clause{.position = Take().position()};
    if (Accept("read", "only")) continue;
    if (Accept("no", "key")) {
      Expect("update");
    } else if (!Accept("key", "share") && !AcceptAny({"update", "share"})) {
      FailSyntax();
    }
    if (Accept("of")) clause.of = CommaList([this] { return ExpectName(); });
    if (!Accept("nowait")) Accept("skip", "locked");
    clauses.push_back(clause);
  }
  query.locking = arena_.Copy(clauses);
}

}  // namespace colonnade::sql
