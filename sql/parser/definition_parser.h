#pragma once

#include <string_view>

#include "sql/parser/ast_ddl.h"
#include "sql/parser/parser.h"

namespace colonnade::sql {

// The statements that define objects.
class DefinitionParser : public Parser {
 public:
  using Parser::Parser;

 protected:
  // It is tried after every other kind of statement.
  const ast::Definition* OptionalDefinition();
  // What SELECT INTO stands for.
  const ast::Definition* TableFromQuery(const ast::QualifiedName& name, const ast::Query* query);

 private:
  struct TableElements;

  ast::Definition Create();
  bool IfNotExists();
  ast::CreateDatabase CreateDatabase();
  ast::CreateTable CreateTable();
  void TableElement(TableElements& elements);
  void ColumnConstraints(ast::ColumnDefinition& column, TableElements& elements);
  ast::Check Check(ast::Name name);
  void TableClauses(ast::CreateTable& table);
  ast::List<ast::Option> Options();
  ast::CreateView CreateView(bool or_replace);
  ast::CreateIndex CreateIndex();
  ast::Drop Drop();
  void RefuseObjectKind(std::string_view verb);
};

}  // namespace colonnade::sql
