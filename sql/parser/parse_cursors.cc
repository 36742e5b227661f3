#include "sql/parser/statement_parser.h"

// Prepared statements and cursors.
namespace colonnade::sql {

using Kind = SessionStatement::Kind;
using Direction = SessionStatement::Direction;

std::optional<ast::Statement> StatementParser::OptionalSessionCommand() {
  if (Accept("discard")) return Discard();
  ast::SessionCommand command;
  if (Accept("prepare")) {
    command = Prepare();
  } else if (Accept("execute")) {
    command = {Kind::kExecute, "EXECUTE", ExpectName().text};
    if (At("(")) command.arguments = ExpressionsInParentheses();
  } else if (Accept("deallocate")) {
    if (IsLabel(next())) Accept("prepare");
    command = {Kind::kDeallocate, "DEALLOCATE ALL"};
    if (!Accept("all")) command = {Kind::kDeallocate, "DEALLOCATE", ExpectName().text};
  } else if (Accept("declare")) {
    command = Declare();
  } else if (Accept("fetch")) {
    command = Fetch(Kind::kFetch, "FETCH");
  } else if (Accept("move")) {
    command = Fetch(Kind::kMove, "MOVE");
  } else if (Accept("close")) {
    command = {Kind::kClose, "CLOSE CURSOR ALL"};
    if (!Accept("all")) command = {Kind::kClose, "CLOSE CURSOR", ExpectName().text};
  } else {
    return std::nullopt;
  }
  return ast::Statement{command};
}

ast::SessionCommand StatementParser::Prepare() {
  if (At("transaction") && next().is(Token::Kind::kString)) Refuse("PREPARE TRANSACTION");
  ast::SessionCommand prepare{Kind::kPrepare, "PREPARE", ExpectName().text};
  if (Accept("(")) {
    prepare.parameter_types = CommaList([this] { return Type(); });
    Expect(")");
  }
  Expect("as");
  prepare.inner = arena_.New(QueryOrWrite(true));
  return prepare;
}

ast::SessionCommand StatementParser::Declare() {
  ast::SessionCommand declare{Kind::kDeclare, "DECLARE CURSOR", ExpectName().text};
  do {
    RefuseAny({"SCROLL"});
    declare.binary |= At("binary");
  } while (AcceptAny({"binary", "insensitive", "asensitive"}) || Accept("no", "scroll"));
  Expect("cursor");
  declare.with_hold = Accept("with", "hold");
  if (!declare.with_hold) Accept("without", "hold");
  Expect("for");
  const ast::Query* query = Query();
  for (const ast::CommonTable& table : query->with) {
    if (table.write != nullptr) Refuse("a cursor that writes", table.name.position);
  }
  declare.inner = arena_.New(ast::Statement{query});
  return declare;
}

ast::SessionCommand StatementParser::Fetch(Kind kind, std::string_view tag) {
  ast::SessionCommand fetch{kind, tag};
  const auto optional_count = [this]() -> int64_t {
    if (Accept("all")) return SessionStatement::kAllRows;
    return token().is(Token::Kind::kNumber) || AtAny({"-", "+"}) ? SignedCount() : 1;
  };
  if (next().is(Token::Kind::kEnd) || next().is(";") || Accept("next")) {
    fetch.count = 1;
  } else if (Accept("prior")) {
    fetch.count = -1;
  } else if (AtAny({"first", "last"})) {
    fetch.direction = Direction::kAbsolute;
    fetch.count = Take().is("first") ? 1 : -1;
  } else if (AtAny({"absolute", "relative"})) {
    fetch.direction = Take().is("absolute") ? Direction::kAbsolute : Direction::kRelative;
    fetch.count = SignedCount();
  } else if (Accept("backward")) {
    fetch.count = -optional_count();
  } else {
    Accept("forward");
    fetch.count = optional_count();
  }
  AcceptAny({"from", "in"});
  fetch.name = ExpectName().text;
  return fetch;
}

int64_t StatementParser::SignedCount() {
  if (Accept("-")) return -ExpectInteger();
  Accept("+");
  return ExpectInteger();
}

ast::Statement StatementParser::Discard() {
  if (Accept("plans")) return {ast::Maintain{"DISCARD PLANS"}};
  if (AcceptAny({"temp", "temporary"})) return {ast::Maintain{"DISCARD TEMP"}};
  if (Accept("sequences")) return {ast::Maintain{"DISCARD SEQUENCES"}};
  Expect("all");
  const ast::Statement reset{ast::Set{.tag = "DISCARD ALL", .resets_role = true}};
  return {ast::SessionCommand{
      .kind = Kind::kDiscardAll, .tag = "DISCARD ALL", .inner = arena_.New(reset)}};
}

}  // namespace colonnade::sql
