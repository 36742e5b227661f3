#include "sql/parser/parser.h"

namespace colonnade::sql {

using WriteKind = ast::Write::Kind;

bool Parser::AtWrite() const { return AtAny({"insert", "update", "delete"}); }

const ast::Write* Parser::Write(ast::List<ast::CommonTable> with, bool recursive) {
  ast::Write write{.with = with, .recursive = recursive};
  if (Accept("insert")) {
    Insert(write);
  } else {
    write.kind = Take().is("update") ? WriteKind::kUpdate : WriteKind::kDelete;
    if (write.kind == WriteKind::kDelete) Expect("from");
    Target(write);
    if (write.kind == WriteKind::kUpdate) {
      Expect("set");
      write.set = CommaList([this] { return SetClause(); });
    }
    if (Accept(write.kind == WriteKind::kUpdate ? "from" : "using"))
      write.from = CommaList([this] { return FromItem(); });
    if (Accept("where")) {
      RefuseAny({"CURRENT OF"});
      write.where = Expression();
    }
  }
  if (Accept("returning")) write.returning = CommaList([this] { return SelectItem(); });
  return arena_.New(write);
}

void Parser::Insert(ast::Write& insert) {
  Expect("into");
  insert.table = QualifiedName();
  if (Accept("as")) insert.alias = ExpectName();
  if (At("(") && IsName(next()) && !(next().is("values") && Peek(1).is("("))) {
    Take();
    insert.columns = CommaList([this] { return AssignedColumn(); });
    Expect(")");
  }
  if (Accept("overriding")) {
    using enum ast::Write::Overriding;
    insert.overriding = At("user") ? kUserValue : kSystemValue;
    if (!Accept("user")) Expect("system");
    Expect("value");
  }
  if (!insert.columns.empty() || !Accept("default", "values")) insert.source = Query();
  if (At("on", "conflict")) insert.on_conflict = OnConflict();
}

const ast::OnConflict* Parser::OnConflict() {
  ast::OnConflict clause{.position = position()};
  Accept("on", "conflict");
  if (Accept("on", "constraint")) {
    clause.constraint = ExpectName();
  } else if (Accept("(")) {
    clause.columns = CommaList([this] {
      if (At("(") || next().is("(")) Refuse("ON CONFLICT on an expression");
      return ExpectName();
    });
    Expect(")");
    if (Accept("where")) clause.index_condition = Expression();
  }
  Expect("do");
  if (Accept("nothing")) return arena_.New(clause);
  Expect("update");
  Expect("set");
  clause.set = CommaList([this] { return SetClause(); });
  if (Accept("where")) clause.where = Expression();
  return arena_.New(clause);
}

void Parser::Target(ast::Write& write) {
  write.table = TableName();
  if (Accept("as") || (IsName(token()) && !At("set"))) write.alias = ExpectName();
}

ast::SetClause Parser::SetClause() {
  ast::SetClause clause{.is_list = Accept("(")};
  if (clause.is_list) {
    clause.columns = CommaList([this] { return AssignedColumn(); });
    Expect(")");
  } else {
    clause.columns = {arena_.New(AssignedColumn()), 1};
  }
  Expect("=");
  clause.value = Expression();
  return clause;
}

ast::Name Parser::AssignedColumn() {
  const ast::Name column = ExpectName();
  if (At("[")) Refuse("assigning to a part of a column");
  if (At(".")) {
    Fail(Error(sqlstate::kUndefinedColumn, "column \"{}\" has no fields to assign", column.text)
             .WithHint("write the column's name without that of its table")
             .At(column.position));
  }
  return column;
}

}  // namespace colonnade::sql
