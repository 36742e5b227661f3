#include <string>
#include <utility>

#include "sql/parser/definition_parser.h"

namespace colonnade::sql {

using ConstraintKind = ast::Constraint::Kind;

ast::Definition DefinitionParser::CreateTable() {
  ast::CreateTable table{.if_not_exists = IfNotExists()};
  table.name = QualifiedName();
  if (Accept("partition", "of")) {
    ast::CreatePartition partition{table.name, table.if_not_exists, QualifiedName()};
    if (At("(")) Refuse("a partition with constraints of its own");
    partition.bounds = PartitionBounds();
    if (At("partition")) Refuse("a partition that is partitioned");
    if (Accept("with")) partition.options = Options();
    return {partition};
  }
  RefuseAny({"OF"});
  TableElements elements;
  const bool has_only_names = At("(") && (Peek(1).is(",") || Peek(1).is(")")) && !next().is(")");
  const bool needs_query = has_only_names || !At("(");
  if (has_only_names) {
    for (const ast::Name name : ExpectNamesInParentheses()) elements.columns.push_back({name});
  } else if (Accept("(") && !Accept(")")) {
    do {
      TableElement(elements);
    } while (Accept(","));
    Expect(")");
  }
  table.columns = arena_.Copy(elements.columns);
  table.constraints = arena_.Copy(elements.constraints);
  table.likenesses = arena_.Copy(elements.likenesses);
  LayoutClauses(table.layout);
  if (needs_query) {
    Expect("as");
    table.as = Query();
    if (At("with") && !next().is("(")) {
      Take();
      table.with_data = !Accept("no");
      Expect("data");
    }
    LayoutClauses(table.layout);
  }
  return {table};
}

ast::CreateColumnGroup DefinitionParser::CreateColumnGroup() {
  ast::CreateColumnGroup group{.if_not_exists = IfNotExists()};
  group.name = ExpectName();
  Expect("on");
  group.table = QualifiedName();
  group.columns = ExpectNamesInParentheses();
  LayoutClauses(group.layout);
  return group;
}

void DefinitionParser::TableElement(TableElements& elements) {
  if (Accept("like")) {
    elements.likenesses.emplace_back(Likeness()).place = elements.columns.size();
  } else if (AtTableConstraint()) {
    elements.constraints.push_back(TableConstraint());
  } else {
    elements.columns.push_back(ColumnDefinition(elements.constraints));
  }
}

ast::Likeness DefinitionParser::Likeness() {
  ast::Likeness like{QualifiedName()};
  while (AtAny({"including", "excluding"})) {
    const bool included = Take().is("including");
    const bool all = At("all");
    if (all || At("comments")) like.comments = included;
    if (all || At("constraints")) like.constraints = included;
    if (all || At("defaults")) like.defaults = included;
    if (all || At("identity")) like.identity = included;
    if (all || At("indexes")) like.indexes = included;
    if (!AcceptAny({"all", "comments", "constraints", "defaults", "identity", "indexes",
                    "compression", "generated", "statistics", "storage"})) {
      FailSyntax();
    }
  }
  return like;
}

ast::ColumnDefinition DefinitionParser::ColumnDefinition(
    std::vector<ast::Constraint>& constraints) {
  ast::ColumnDefinition column{.name = ExpectName(), .type = Type()};
  const auto fail = [&](std::string_view problem) {
    Fail(Error(sqlstate::kSyntaxError, "{} for column \"{}\"", problem, column.name.text));
  };
  if (Accept("compression")) ExpectLabel();
  bool nullable = false;
  while (true) {
    const ast::Name constraint = Accept("constraint") ? ExpectName() : ast::Name{};
    if (At("null") || At("not")) {
      if (At("not") ? nullable : column.not_null) fail("conflicting NULL/NOT NULL declarations");
      (Accept("not") ? column.not_null : nullable) = true;
      Expect("null");
    } else if (At("default") || At("generated")) {
      if (column.default_value.expr != nullptr || column.sequence != nullptr)
        fail("multiple default values specified");
      if (Take().is("generated")) {
        Identity(column);
      } else {
        column.default_value = StoredExpression(/*restricted=*/true);
      }
    } else if (AtAny({"check", "primary", "unique", "references"}) || !constraint.empty()) {
      constraints.push_back(Constraint(constraint, &column.name));
    } else if (At("collate")) {
      column.collation.position = position();
      column.collation.text = Collation();
    } else {
      if (nullable && column.sequence != nullptr) fail("conflicting NULL/NOT NULL declarations");
      return column;
    }
  }
}

catalog::Identity DefinitionParser::IdentityKind() {
  if (Accept("by", "default")) return catalog::Identity::kByDefault;
  Expect("always");
  return catalog::Identity::kAlways;
}

// After GENERATED.
void DefinitionParser::Identity(ast::ColumnDefinition& column) {
  column.identity = IdentityKind();
  Expect("as");
  if (At("(")) Refuse("a generated column");
  Expect("identity");
  const bool has_options = Accept("(");
  column.sequence = arena_.New(has_options ? SequenceOptions() : ast::SequenceOptions());
  if (has_options) Expect(")");
}

ast::StoredExpr DefinitionParser::StoredExpression(bool restricted) {
  const uint32_t at = position();
  return {ExpressionAbove(Precedence::kNone, restricted), TextFrom(at)};
}

bool DefinitionParser::AtTableConstraint() const {
  return AtAny({"constraint", "check", "primary", "unique", "foreign"}) || At("exclude", "using") ||
         At("exclude", "(");
}

ast::Constraint DefinitionParser::TableConstraint() {
  const ast::Name name = Accept("constraint") ? ExpectName() : ast::Name{};
  RefuseAny({"EXCLUDE"});
  return Constraint(name, nullptr);
}

// `column` is set if the constraint is written in that column's definition.
ast::Constraint DefinitionParser::Constraint(ast::Name name, const ast::Name* column) {
  ast::Constraint constraint{.position = position(), .name = name};
  if (column != nullptr) constraint.columns = {arena_.New(*column), 1};
  if (Accept("primary", "key")) {
    constraint.kind = ConstraintKind::kPrimaryKey;
    KeyDefinition(constraint);
  } else if (Accept("unique")) {
    constraint.kind = ConstraintKind::kUnique;
    if (At("nulls", "not")) Refuse("NULLS NOT DISTINCT");
    Accept("nulls", "distinct");
    KeyDefinition(constraint);
  } else if (column != nullptr ? At("references") : Accept("foreign", "key")) {
    constraint.kind = ConstraintKind::kForeignKey;
    if (column == nullptr) constraint.columns = ExpectNamesInParentheses();
    References(constraint);
  } else {
    Expect("check");
    Expect("(");
    constraint.condition = StoredExpression();
    Expect(")");
    Accept("no", "inherit");
  }
  ConstraintAttributes(constraint);
  return constraint;
}

void DefinitionParser::KeyDefinition(ast::Constraint& key) {
  if (key.columns.empty()) {
    if (Accept("using", "index")) {
      key.using_index = ExpectName();
      return;
    }
    key.columns = ExpectNamesInParentheses();
    if (Accept("include")) ExpectNamesInParentheses();
  }
  if (Accept("with")) Options();
  if (At("using", "index")) Refuse("TABLESPACE");
}

void DefinitionParser::References(ast::Constraint& key) {
  Expect("references");
  key.referenced = QualifiedName();
  if (At("(")) key.referenced_columns = ExpectNamesInParentheses();
  std::string options;
  if (Accept("match") && !Accept("simple")) {
    if (At("partial")) Refuse("MATCH PARTIAL");
    Expect("full");
    options = " MATCH FULL";
  }
  std::string on_update;
  std::string on_delete;
  while (At("on", "update") || At("on", "delete")) {
    Take();
    const Token event = Take();
    if (Accept("no", "action")) continue;
    const bool sets = Accept("set");
    if (!(sets ? AtAny({"null", "default"}) : AtAny({"restrict", "cascade"}))) FailSyntax();
    (event.is("update") ? on_update : on_delete) =
        ToUpper(fmt::format(" on {} {}{}", event.text, sets ? "set " : "", Take().text));
    if (sets && At("(")) Refuse("a foreign key that sets only some of its columns");
  }
  key.options_sql = arena_.CopyText(options + on_update + on_delete);
}

void DefinitionParser::ConstraintAttributes(ast::Constraint& constraint) {
  const uint32_t at = position();
  bool deferrable = false;
  bool deferred = false;
  while (true) {
    if (Accept("deferrable")) {
      deferrable = true;
    } else if (Accept("initially", "deferred")) {
      deferrable = deferred = true;
    } else if (Accept("not", "valid")) {
      constraint.not_valid = true;
    } else if (!Accept("not", "deferrable") && !Accept("initially", "immediate")) {
      break;
    }
  }
  if (constraint.kind != ConstraintKind::kForeignKey) {
    if (deferrable) Refuse("a DEFERRABLE key or check", at);
    if (constraint.not_valid && constraint.kind != ConstraintKind::kCheck)
      Refuse("a key that is NOT VALID", at);
    return;
  }
  const std::string options =
      fmt::format("{}{}{}", constraint.options_sql, deferrable ? " DEFERRABLE" : "",
                  deferred ? " INITIALLY DEFERRED" : "");
  constraint.options_sql = options.empty() ? "" : arena_.CopyText(options).substr(1);
}

bool DefinitionParser::OptionalLayoutClause(ast::Layout& layout) {
  using Distribution = ast::Layout::Distribution;
  if (layout.distribution == Distribution::kUnsaid && Accept("distributed")) {
    if (Accept("randomly")) {
      layout.distribution = Distribution::kRandomly;
    } else if (Accept("replicated")) {
      layout.distribution = Distribution::kReplicated;
    } else {
      Expect("by");
      layout.distribution = Distribution::kByKey;
      layout.distributed_by = ExpectNamesInParentheses();
    }
    return true;
  }
  if (layout.order_by || !Accept("order", "by")) return false;
  if (Accept("(", ")")) {
    layout.order_by.emplace();
  } else {
    layout.order_by =
        At("(") ? ExpectNamesInParentheses() : CommaList([this] { return ExpectName(); });
  }
  return true;
}

void DefinitionParser::PartitionBy(ast::Layout& layout) {
  if (At("hash")) {
    Fail(Error(sqlstate::kFeatureNotSupported, "PARTITION BY HASH is not supported")
             .WithHint("use DISTRIBUTED BY, which spreads rows by hash"));
  }
  const bool is_list = Accept("list");
  if (!is_list) Expect("range");
  layout.partition_method =
      is_list ? catalog::PartitionMethod::kList : catalog::PartitionMethod::kRange;
  Expect("(");
  if (At("(") || next().is("(")) Refuse("partitioning by an expression");
  layout.partition_by = ExpectName();
  if (At(",")) Refuse("partitioning by several columns");
  Expect(")");
}

void DefinitionParser::LayoutClauses(ast::Layout& layout) {
  while (true) {
    RefuseAny({"INHERITS", "TABLESPACE"});
    if (Accept("on", "commit")) {
      if (AtAny({"drop", "delete"})) Refuse("ON COMMIT other than PRESERVE ROWS");
      Expect("preserve");
      Expect("rows");
      continue;
    }
    if (OptionalLayoutClause(layout)) continue;
    if (layout.partition_by.empty() && Accept("partition", "by")) {
      PartitionBy(layout);
    } else if (layout.options.empty() && Accept("with")) {
      layout.options = Options();
    } else if (!Accept("using", "heap") && !Accept("without", "oids")) {
      if (At("using")) Refuse("a table access method");
      return;
    }
  }
}

ast::List<ast::Option> DefinitionParser::Options(bool with_values) {
  Expect("(");
  const auto options = CommaList([&] {
    ast::Option option{SettingName()};
    if (with_values) option.value = Accept("=") ? SettingValue() : "true";
    return option;
  });
  Expect(")");
  return options;
}

ast::PartitionBounds DefinitionParser::PartitionBounds() {
  using Kind = ast::PartitionBounds::Kind;
  ast::PartitionBounds bounds{Kind::kDefault, position()};
  if (Accept("default")) return bounds;
  Expect("for");
  Expect("values");
  if (At("with")) Refuse("a hash partition");
  if (Accept("in")) {
    bounds.kind = Kind::kList;
    bounds.values = ExpressionsInParentheses();
    return bounds;
  }
  bounds.kind = Kind::kRange;
  Expect("from");
  bounds.from = RangeBound("minvalue");
  Expect("to");
  bounds.to = RangeBound("maxvalue");
  return bounds;
}

const ast::Expr* DefinitionParser::RangeBound(std::string_view unbounded) {
  Expect("(");
  if (AtAny({"minvalue", "maxvalue"}) && !At(unbounded))
    Fail(Error(sqlstate::kInvalidObjectDefinition, "empty range bound specified for partition"));
  const ast::Expr* bound = Accept(unbounded) ? nullptr : Expression();
  if (At(",")) {
    Fail(Error(sqlstate::kInvalidTableDefinition,
               "a bound must specify exactly one value per partitioning column"));
  }
  Expect(")");
  return bound;
}

}  // namespace colonnade::sql
