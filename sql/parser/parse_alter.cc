#include <vector>

#include "base/ids.h"
#include "sql/parser/definition_parser.h"

namespace colonnade::sql {

using ActionKind = ast::TableAction::Kind;

ast::Definition DefinitionParser::Alter() {
  ast::Subject subject{.type = ObjectType("ALTER")};
  subject.if_exists = subject.type >= ast::ObjectType::kTable && Accept("if", "exists");
  const bool is_table = subject.type == ast::ObjectType::kTable;
  subject.name = is_table ? TableName() : ObjectName(subject.type);
  if (const std::optional<ast::Rename> rename = OptionalRename(subject)) return {*rename};
  if (is_table && AtPartitionAction()) return {AlterPartition(subject)};
  if (is_table) return {ast::AlterTable{subject, CommaList([this] { return TableAction(); })}};
  if (subject.type == ast::ObjectType::kIndex && Accept("attach", "partition")) {
    QualifiedName();
    return {ast::AttachIndex{subject}};
  }
  if (subject.type == ast::ObjectType::kSequence && !At("set")) {
    ast::AlterSequence alter{subject};
    if (!OptionalSequenceOption(alter.options)) FailSyntax();
    while (OptionalSequenceOption(alter.options)) continue;
    return {alter};
  }
  if (!IsLabel(token())) FailSyntax();
  Refuse(fmt::format("ALTER {} ... {}", ast::kObjectTypeWords[Raw(subject.type)],
                     ToUpper(token().text)));
  return {};
}

std::optional<ast::Rename> DefinitionParser::OptionalRename(const ast::Subject& subject) {
  ast::Rename rename{subject};
  const bool has_columns =
      subject.type == ast::ObjectType::kTable || subject.type == ast::ObjectType::kView;
  if ((has_columns || subject.type == ast::ObjectType::kSequence) && Accept("set", "schema")) {
    rename.new_schema = ExpectName();
    return rename;
  }
  if (!Accept("rename")) return std::nullopt;
  if (has_columns && !At("to")) {
    const bool is_constraint = !Accept("column") && Accept("constraint");
    rename.member = is_constraint ? ast::Member::kConstraint : ast::Member::kColumn;
    rename.member_name = ExpectName();
  }
  Expect("to");
  rename.new_name = ExpectName();
  return rename;
}

// A column may be called `partition` too.
bool DefinitionParser::AtPartitionAction() const {
  if (At("add", "temporary")) return Peek(1).is("partition");
  if (!next().is("partition")) return false;
  if (At("drop")) return IsLabel(Peek(1)) && !Peek(1).is("cascade") && !Peek(1).is("restrict");
  if (!At("add")) return AtAny({"attach", "detach", "undrop", "truncate", "replace"});
  const bool is_default =
      Peek(2).is("default") && (Peek(3).is(Token::Kind::kEnd) || Peek(3).is(";"));
  return is_default || Peek(2).is("for") || Peek(1).is("if");
}

ast::AlterPartition DefinitionParser::AlterPartition(const ast::Subject& table) {
  using Kind = ast::AlterPartition::Kind;
  const auto one_name = [this] { return ast::List<ast::Name>(arena_.New(ExpectName()), 1); };
  const auto names = [this] { return CommaList([this] { return ExpectName(); }); };
  ast::AlterPartition alter{table};
  if (Accept("add")) {
    alter.kind = Accept("temporary") ? Kind::kAddTemporary : Kind::kAdd;
    Expect("partition");
    alter.optional = IfNotExists();
    alter.names = one_name();
    if (alter.kind == Kind::kAddTemporary && Accept("like")) {
      alter.other = QualifiedName();
    } else {
      alter.bounds = PartitionBounds();
    }
  } else if (Accept("attach", "partition")) {
    alter.kind = Kind::kAttach;
    alter.other = QualifiedName();
    if (AtAny({"for", "default"})) alter.bounds = PartitionBounds();
  } else if (Accept("detach", "partition")) {
    alter.kind = Kind::kDetach;
    alter.other = QualifiedName();
    Accept("concurrently");
  } else if (Accept("drop", "partition")) {
    alter.kind = Kind::kDrop;
    alter.optional = Accept("if", "exists");
    alter.names = names();
    alter.force = Accept("force");
  } else if (Accept("undrop", "partition")) {
    alter.kind = Kind::kUndrop;
    alter.names = one_name();
  } else if (Accept("truncate", "partition")) {
    alter.kind = Kind::kTruncate;
    alter.names = names();
  } else {
    Expect("replace");
    Expect("partition");
    alter.kind = Kind::kReplace;
    alter.names = names();
    Expect("with");
    alter.other = QualifiedName();
  }
  return alter;
}

ast::TableAction DefinitionParser::TableAction() {
  if (Accept("add")) return AddAction();
  if (Accept("drop")) return DropAction();
  if (At("alter", "constraint")) Refuse("ALTER CONSTRAINT");
  if (Accept("alter")) return ColumnAction();
  if (Accept("validate", "constraint")) return {ActionKind::kValidateConstraint, ExpectName()};
  if (OptionalTableHint()) return {ActionKind::kHint};
  ast::TableAction action{ActionKind::kSetLayout};
  if (Accept("reset")) {
    action.layout.options = Options(/*with_values=*/false);
    return action;
  }
  RefuseAny({"ENABLE", "DISABLE", "FORCE", "NO", "INHERIT", "OF", "NOT OF", "OWNER",
             "SET TABLESPACE", "SET ACCESS"});
  Expect("set");
  if (Accept("read", "only")) return {ActionKind::kSetReadOnly};
  if (Accept("read", "write")) return {ActionKind::kSetReadWrite};
  if (!OptionalLayoutClause(action.layout)) action.layout.options = Options();
  return action;
}

bool DefinitionParser::OptionalTableHint() {
  if (Accept("set", "logged") || Accept("set", "unlogged")) return true;
  if (Accept("set", "without")) {
    if (!Accept("oids")) Expect("cluster");
  } else if (Accept("cluster", "on")) {
    ExpectName();
  } else if (Accept("replica", "identity")) {
    if (Accept("using", "index")) {
      ExpectName();
    } else if (!AcceptAny({"default", "full"})) {
      Expect("nothing");
    }
  } else if (Accept("enable", "trigger") || Accept("disable", "trigger")) {
    if (!Accept("user")) Expect("all");
  } else {
    return false;
  }
  return true;
}

ast::TableAction DefinitionParser::AddAction() {
  if (AtTableConstraint())
    return {.kind = ActionKind::kAddConstraint, .constraints = {arena_.New(TableConstraint()), 1}};
  Accept("column");
  ast::TableAction action{.kind = ActionKind::kAddColumn, .optional = IfNotExists()};
  std::vector<ast::Constraint> constraints;
  action.column = ColumnDefinition(constraints);
  action.name = action.column.name;
  action.constraints = arena_.Copy(constraints);
  return action;
}

ast::TableAction DefinitionParser::DropAction() {
  const bool is_constraint = !Accept("column") && Accept("constraint");
  ast::TableAction action{is_constraint ? ActionKind::kDropConstraint : ActionKind::kDropColumn};
  action.optional = Accept("if", "exists");
  action.name = ExpectName();
  action.cascade = Cascade();
  return action;
}

// After ALTER.
ast::TableAction DefinitionParser::ColumnAction() {
  Accept("column");
  ast::TableAction action{ActionKind::kHint, ExpectName()};
  if (Accept("set", "data") || At("type")) {
    Expect("type");
    action.kind = ActionKind::kSetType;
    action.column = {action.name, Type()};
    if (At("collate")) {
      action.column.collation.position = position();
      action.column.collation.text = Collation();
    }
    if (Accept("using")) action.expression = StoredExpression();
  } else if (Accept("set", "default")) {
    action.kind = ActionKind::kSetDefault;
    action.expression = StoredExpression();
  } else if (Accept("drop", "default")) {
    action.kind = ActionKind::kSetDefault;
  } else if (At("set", "not") || At("drop", "not")) {
    action.kind = Take().is("set") ? ActionKind::kSetNotNull : ActionKind::kDropNotNull;
    Take();
    Expect("null");
  } else if (Accept("add", "generated")) {
    action.kind = ActionKind::kAddIdentity;
    Identity(action.column);
  } else if (Accept("drop", "identity")) {
    action.kind = ActionKind::kDropIdentity;
    action.optional = Accept("if", "exists");
  } else if (Accept("set", "statistics")) {
    SequenceNumber();
  } else if (Accept("set", "storage") || Accept("set", "compression")) {
    ExpectLabel();
  } else if (At("set", "(") || At("reset", "(")) {
    Options(/*with_values=*/Take().is("set"));
  } else {
    RefuseAny({"DROP EXPRESSION"});
    action.kind = ActionKind::kAlterIdentity;
    AlterIdentity(action.column);
  }
  return action;
}

void DefinitionParser::AlterIdentity(ast::ColumnDefinition& column) {
  ast::SequenceOptions options;
  do {
    if (!At("restart")) Expect("set");
    if (Accept("generated")) {
      column.identity = IdentityKind();
    } else if (!OptionalSequenceOption(options)) {
      FailSyntax();
    }
  } while (AtAny({"set", "restart"}));
  column.sequence = arena_.New(options);
}

}  // namespace colonnade::sql
