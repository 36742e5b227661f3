#include <algorithm>
#include <utility>

#include "sql/limits.h"
#include "sql/parser/parser.h"

namespace colonnade::sql {

using ast::Expr;
using Kind = Expr::Kind;

const Expr* Parser::Call(std::string_view schema, std::string_view name, uint32_t position) {
  ast::Call call{.schema = schema};
  Expect("(");
  const ast::ExprList args = Arguments(call);
  call.order_by = args.empty() ? call.order_by : OptionalOrderBy();
  Expect(")");
  if (Accept("within", "group")) {
    if (call.distinct || !call.order_by.empty()) {
      Fail(Error(sqlstate::kSyntaxError, "cannot use DISTINCT or ORDER BY with WITHIN GROUP"));
    }
    Expect("(");
    if (!At("order")) FailSyntax();
    call.within_group = true;
    call.order_by = OptionalOrderBy();
    Expect(")");
  }
  if (Accept("filter", "(")) {
    Expect("where");
    call.filter = Expression();
    Expect(")");
  }
  if (Accept("over")) {
    const uint32_t at = this->position();
    call.over = arena_.New(
        At("(") ? Window()
                : ast::Window{.base = ExpectName(), .is_base_itself = true, .position = at});
  }
  Expr* node = CallNode(name, position, args);
  node->call = arena_.New(call);
  node->depth =
      CheckDepth(1 + std::max({DepthOf(args), DepthOf(call.order_by), DepthOf(call.filter),
                               call.over == nullptr ? 0 : DepthOf(*call.over)}));
  return node;
}

ast::ExprList Parser::Arguments(ast::Call& call) {
  call.star = Accept("*");
  if (call.star || At(")")) return {};
  call.distinct = !Accept("all") && Accept("distinct");
  std::vector<ast::Name> names;
  const ast::ExprList args = CommaList([&] {
    RefuseAny({"VARIADIC"});
    if (next().is("=>") || next().is(":=")) {
      names.push_back(ExpectLabel());
      Take();
    } else if (!names.empty()) {
      Fail(Error(sqlstate::kSyntaxError, "positional argument cannot follow named argument"));
    }
    return Expression();
  });
  if (args.size() > kMaxFunctionArguments) {
    Fail(Error(sqlstate::kTooManyArguments, "cannot pass more than {} arguments to a function",
               kMaxFunctionArguments));
  }
  call.argument_names = arena_.Copy(names);
  return args;
}

// The functions that are written without parentheses.
const Expr* Parser::OptionalValueFunction() {
  const bool is_time = AtAny({"current_timestamp", "localtime", "localtimestamp"});
  RefuseAny({"CURRENT_TIME"});
  if (!is_time && !AtAny({"current_date", "current_user", "current_role", "session_user", "user",
                          "current_catalog", "current_schema"})) {
    return nullptr;
  }
  if (At("current_schema", "(")) return nullptr;
  const Token name = Take();
  const Expr* call = CallNode(name.text, name.position(), ast::ExprList());
  if (!is_time || !At("(")) return call;
  const ast::TypeName type{.name = name.is("localtime")        ? "time"
                                   : name.is("localtimestamp") ? "timestamp"
                                                               : "timestamptz",
                           .modifiers = OptionalModifiers(),
                           .position = name.position()};
  return CastNode(call, arena_.New(type), name.position());
}

// The calls with a syntax of their own. The current token is the name, and a parenthesis follows.
const Expr* Parser::OptionalSpecialCall() {
  static constexpr std::pair<std::string_view, Kind> kListForms[] = {{"coalesce", Kind::kCoalesce},
                                                                     {"greatest", Kind::kGreatest},
                                                                     {"least", Kind::kLeast},
                                                                     {"grouping", Kind::kGrouping}};
  const uint32_t at = position();
  for (const auto& [name, kind] : kListForms) {
    if (!Accept(name)) continue;
    Expr* node = Node(kind, at, ExpressionsInParentheses());
    node->text = name;
    return node;
  }
  if (token().text.starts_with("xml") || AtAny({"treat", "normalize"}))
    Refuse(ToUpper(token().text));

  const auto after = [this](std::string_view word) {
    Expect(word);
    return Expression();
  };
  const Expr* result = nullptr;
  if (At("cast") || At("try_cast")) {
    const Kind kind = Take().is("cast") ? Kind::kCast : Kind::kTryCast;
    const Expr* operand = after("(");
    Expect("as");
    Expr* cast = CastNode(operand, Type(), at);
    cast->kind = kind;
    result = cast;
  } else if (Accept("nullif")) {
    Expr* node = Node(Kind::kNullIf, at, {after("("), after(",")});
    node->text = "nullif";
    result = node;
  } else if (Accept("extract", "(")) {
    const uint32_t field_at = position();
    const std::string_view field =
        token().is(Token::Kind::kString) ? Take().text : ExpectName().text;
    result = CallNode("extract", at, {Leaf(Kind::kString, field_at, field), after("from")});
  } else if (Accept("position", "(")) {
    const Expr* sought = ExpressionAbove(Precedence::kNone, true);
    Expect("in");
    result = CallNode("position", at, {ExpressionAbove(Precedence::kNone, true), sought});
  } else if (Accept("substring", "(")) {
    result = CallNode("substring", at, SubstringArguments());
  } else if (Accept("overlay", "(")) {
    std::vector<const Expr*> args = {Expression()};
    if (At("placing")) args.insert(args.end(), {after("placing"), after("from")});
    if (args.size() > 1 && At("for")) args.push_back(after("for"));
    while (At(",")) args.push_back(after(","));
    result = CallNode("overlay", at, arena_.Copy(args));
  } else if (Accept("trim", "(")) {
    result = Trim(at);
  } else {
    return nullptr;
  }
  Expect(")");
  return result;
}

ast::ExprList Parser::SubstringArguments() {
  std::vector<const Expr*> args = {Expression()};
  const uint32_t at = position();
  if (Accept("similar")) {
    args.push_back(Expression());
    Expect("escape");
    args.push_back(Expression());
  } else if (Accept("from")) {
    args.push_back(Expression());
    if (Accept("for")) args.push_back(Expression());
  } else if (Accept("for")) {
    const Expr* length = Expression();
    if (Accept("from")) {
      args.insert(args.end(), {Expression(), length});
    } else {
      const auto* integer = arena_.New(ast::TypeName{.name = "int4", .position = at});
      args.insert(args.end(), {Leaf(Kind::kNumber, at, "1"), CastNode(length, integer, at)});
    }
  } else {
    while (Accept(",")) args.push_back(Expression());
  }
  return arena_.Copy(args);
}

const Expr* Parser::Trim(uint32_t position) {
  const std::string_view name = At("leading") ? "ltrim" : At("trailing") ? "rtrim" : "btrim";
  AcceptAny({"both", "leading", "trailing"});
  const bool characters_may_lead = !Accept("from");
  const ast::ExprList first = Expressions();
  if (!characters_may_lead || first.size() > 1 || !Accept("from"))
    return CallNode(name, position, first);
  return CallNode(name, position, {Expression(), first[0]});
}

ast::Window Parser::Window() {
  ast::Window window{.position = position()};
  Expect("(");
  if (IsName(token()) && !AtAny({"partition", "rows", "range", "groups"}))
    window.base = ExpectName();
  if (Accept("partition")) {
    Expect("by");
    window.partition_by = Expressions();
  }
  window.order_by = OptionalOrderBy();
  if (AtAny({"rows", "range", "groups"})) window.frame = Frame();
  Expect(")");
  return window;
}

ast::Frame Parser::Frame() {
  using Unit = ast::Frame::Unit;
  using Exclusion = ast::Frame::Exclusion;
  using Bound = ast::FrameBound::Kind;
  ast::Frame frame{.unit = At("rows") ? Unit::kRows : At("range") ? Unit::kRange : Unit::kGroups};
  Take();
  const bool has_end = Accept("between");
  const uint32_t at = position();
  frame.start = FrameBound();
  if (has_end) {
    Expect("and");
    frame.end = FrameBound();
  }
  if (frame.start.kind == Bound::kUnboundedFollowing ||
      frame.end.kind == Bound::kUnboundedPreceding || frame.start.kind > frame.end.kind) {
    Fail(Error(sqlstate::kWindowingError, "a window frame cannot start after it ends").At(at));
  }
  if (Accept("exclude")) {
    if (Accept("current", "row")) {
      frame.exclusion = Exclusion::kCurrentRow;
    } else if (Accept("group")) {
      frame.exclusion = Exclusion::kGroup;
    } else if (Accept("ties")) {
      frame.exclusion = Exclusion::kTies;
    } else if (!Accept("no", "others")) {
      FailSyntax();
    }
  }
  return frame;
}

ast::FrameBound Parser::FrameBound() {
  using Bound = ast::FrameBound::Kind;
  if (Accept("unbounded", "preceding")) return {Bound::kUnboundedPreceding};
  if (Accept("unbounded", "following")) return {Bound::kUnboundedFollowing};
  if (Accept("current", "row")) return {Bound::kCurrentRow};
  const Expr* offset = Expression();
  if (Accept("preceding")) return {Bound::kPreceding, offset};
  Expect("following");
  return {Bound::kFollowing, offset};
}

}  // namespace colonnade::sql
