#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/parser/ast_ddl.h"
#include "sql/parser/parser.h"

namespace colonnade::sql {

// Adds the statements that define objects to the grammar of queries.
class DefinitionParser : public Parser {
 public:
  using Parser::Parser;

 protected:
  // Null, with nothing taken, at any other kind of statement.
  const ast::Definition* OptionalDefinition();
  // What SELECT ... INTO stands for.
  const ast::Definition* TableFromQuery(ast::QualifiedName name, const ast::Query* query);
  bool Cascade();

 private:
  struct TableElements {
    std::vector<ast::ColumnDefinition> columns;
    std::vector<ast::Constraint> constraints;
    std::vector<ast::Likeness> likenesses;
  };

  // parse_ddl.cc
  ast::Definition Create();
  ast::Definition CreateTemporary(bool or_replace);
  ast::CreateSequence CreateSequence();
  void RefuseObjectKind(std::string_view verb);
  bool IfNotExists();
  ast::ObjectType ObjectType(std::string_view verb);
  ast::QualifiedName ObjectName(ast::ObjectType type);
  ast::ColumnName ColumnName();
  ast::CreateDatabase CreateDatabase();
  ast::CreateSchema CreateSchema();
  ast::CreateView CreateView(bool or_replace);
  ast::CreateIndex CreateIndex(bool unique);
  bool OptionalSequenceOption(ast::SequenceOptions& options);
  ast::SequenceOptions SequenceOptions();
  int64_t SequenceNumber();
  ast::Drop Drop();
  ast::Undrop Undrop();
  ast::Truncate Truncate();
  ast::Comment Comment();

  // parse_table.cc
  ast::Definition CreateTable();
  ast::CreateColumnGroup CreateColumnGroup();
  void TableElement(TableElements& elements);
  ast::Likeness Likeness();
  ast::ColumnDefinition ColumnDefinition(std::vector<ast::Constraint>& constraints);
  void Identity(ast::ColumnDefinition& column);
  catalog::Identity IdentityKind();
  ast::StoredExpr StoredExpression(bool restricted = false);
  bool AtTableConstraint() const;
  ast::Constraint TableConstraint();
  ast::Constraint Constraint(ast::Name name, const ast::Name* column);
  void KeyDefinition(ast::Constraint& key);
  void References(ast::Constraint& key);
  void ConstraintAttributes(ast::Constraint& constraint);
  bool OptionalLayoutClause(ast::Layout& layout);
  void PartitionBy(ast::Layout& layout);
  void LayoutClauses(ast::Layout& layout);
  ast::List<ast::Option> Options(bool with_values = true);
  ast::PartitionBounds PartitionBounds();
  const ast::Expr* RangeBound(std::string_view unbounded);

  // parse_alter.cc
  ast::Definition Alter();
  std::optional<ast::Rename> OptionalRename(const ast::Subject& subject);
  bool AtPartitionAction() const;
  ast::AlterPartition AlterPartition(const ast::Subject& table);
  ast::TableAction TableAction();
  ast::TableAction AddAction();
  ast::TableAction DropAction();
  ast::TableAction ColumnAction();
  void AlterIdentity(ast::ColumnDefinition& column);
  bool OptionalTableHint();
};

}  // namespace colonnade::sql
