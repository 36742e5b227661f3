#include <string>

#include "sql/parser/parser.h"

namespace colonnade::sql {

using CommandKind = Command::Kind;

std::vector<const ast::Statement*> Parser::Statements() {
  std::vector<const ast::Statement*> statements;
  do {
    if (!AtEnd() && !At(";")) statements.push_back(arena_.New(Statement()));
  } while (Accept(";"));
  return statements;
}

ast::Statement Parser::Statement() {
  if (At("insert") || AtQuery() || At("(")) return QueryOrInsert();
  if (Accept("create")) return {Create()};
  if (Accept("drop")) return {Drop()};
  if (Accept("explain")) return {Explain()};
  if (Accept("set")) return {Set()};
  if (Accept("reset")) {
    return {ast::Set{.name = Accept("all") ? ast::Name{} : SettingName(), .is_reset = true}};
  }
  if (Accept("show")) return {Show()};
  if (AcceptAny({"describe", "desc"})) {
    Accept("table");
    return {ast::Show{ast::Show::Kind::kColumns, QualifiedName()}};
  }
  if (AtAny({"analyze", "analyse", "vacuum"})) return {Maintain()};
  if (Accept("begin")) return {Begin("BEGIN")};
  if (At("start", "transaction") && Accept("start")) return {Begin("START TRANSACTION")};
  RefuseAny({"COMMIT PREPARED", "ROLLBACK PREPARED"});
  if (AcceptAny({"commit", "end"})) return {EndTransaction(CommandKind::kCommit, "COMMIT")};
  if (AcceptAny({"rollback", "abort"})) return {EndTransaction(CommandKind::kRollback, "ROLLBACK")};
  if (Accept("checkpoint")) return {ast::NodeCommand{CommandKind::kCheckpoint, "CHECKPOINT"}};
  if (Accept("optimize", "table")) {
    return {ast::NodeCommand{CommandKind::kOptimizeTable, "OPTIMIZE TABLE", QualifiedName()}};
  }
  if (Accept("check", "table")) {
    return {ast::NodeCommand{CommandKind::kCheckTable, "CHECK TABLE", QualifiedName()}};
  }
  if (Accept("alter", "system")) return {AlterSystem()};
  if (Accept("alter", "database")) return {AlterDatabase()};
  if (Accept("alter")) RefuseObjectKind("ALTER");
  RefuseAny({"BACKUP",     "CALL",    "CLOSE",    "CLUSTER", "COMMENT",   "COPY",
             "DEALLOCATE", "DECLARE", "DELETE",   "DISCARD", "DO",        "EXECUTE",
             "FETCH",      "GRANT",   "IMPORT",   "LISTEN",  "LOAD",      "LOCK",
             "MERGE",      "MOVE",    "NOTIFY",   "PREPARE", "REASSIGN",  "REFRESH",
             "REINDEX",    "RELEASE", "RESTORE",  "REVOKE",  "SAVEPOINT", "SECURITY LABEL",
             "TRUNCATE",   "UNDROP",  "UNLISTEN", "UPDATE"});
  FailSyntax();
  return {};
}

ast::Statement Parser::QueryOrInsert() {
  ast::List<ast::CommonTable> with;
  bool recursive = false;
  if (Accept("with")) {
    recursive = Accept("recursive");
    with = CommaList([this] { return CommonTable(); });
  }
  if (!Accept("insert")) {
    RefuseAny({"UPDATE", "DELETE", "MERGE"});
    return {with.empty() ? Query() : QueryAfterWith(with, recursive)};
  }
  ast::Insert insert = Insert();
  insert.with = with;
  insert.recursive = recursive;
  return {insert};
}

ast::Insert Parser::Insert() {
  Expect("into");
  ast::Insert insert{.table = QualifiedName()};
  if (Accept("as")) ExpectName();
  if (At("(") && IsName(next()) && !(next().is("values") && Peek(1).is("("))) {
    insert.columns = ExpectNamesInParentheses();
  }
  RefuseAny({"OVERRIDING"});
  if (!insert.columns.empty() || !Accept("default", "values")) insert.source = Query();
  RefuseAny({"ON CONFLICT", "RETURNING"});
  return insert;
}

ast::Explain Parser::Explain() {
  ast::Explain explain;
  if (At("(") && IsLabel(next()) && !next().is("select") && !next().is("with") &&
      !next().is("values")) {
    Take();
    do {
      const ast::Name option = ExpectLabel();
      const std::string name = ToUpper(option.text);
      const std::string value = AtAny({",", ")"}) ? "ON" : ToUpper(SettingValue());
      if (name == "ANALYZE" || name == "ANALYSE") {
        explain.analyze = value != "OFF" && value != "FALSE" && value != "0";
      } else if (name == "FORMAT" ? value != "TEXT"
                                  : name != "VERBOSE" && name != "COSTS" && name != "BUFFERS" &&
                                        name != "TIMING" && name != "SUMMARY") {
        Refuse(fmt::format("EXPLAIN ({} {})", name, value), option.position);
      }
    } while (Accept(","));
    Expect(")");
  } else {
    explain.analyze = AcceptAny({"analyze", "analyse"});
    Accept("verbose");
  }
  explain.statement = arena_.New(Accept("create") ? Create() : QueryOrInsert());
  return explain;
}

ast::Set Parser::Set() {
  RefuseAny({"SESSION AUTHORIZATION", "SESSION CHARACTERISTICS"});
  if (AtAny({"local", "transaction", "role", "constraints"}))
    Refuse("SET " + ToUpper(token().text));
  Accept("session");
  const bool is_phrase =
      At("time", "zone") || (AtAny({"schema", "names"}) && next().is(Token::Kind::kString));
  ast::Set set{.name = SettingName()};
  if (is_phrase && set.name.text == "schema") set.name.text = "search_path";
  if (is_phrase && set.name.text == "names") set.name.text = "client_encoding";
  if (!is_phrase && !Accept("to")) Expect("=");
  if (is_phrase && At("interval")) Refuse("a time zone given as an interval");
  if (!Accept("default") && !(is_phrase && Accept("local"))) {
    set.values = CommaList([this] { return SettingValue(); });
  }
  return set;
}

ast::Name Parser::SettingName() {
  const uint32_t at = position();
  if (Accept("time", "zone")) return {"timezone", at};
  if (Accept("session", "authorization")) return {"session_authorization", at};
  if (Accept("transaction", "isolation")) {
    Expect("level");
    return {"transaction_isolation", at};
  }
  std::string name(ExpectName().text);
  while (Accept(".")) name.append(".").append(ExpectName().text);
  return {arena_.CopyText(name), at};
}

std::string_view Parser::SettingValue() {
  if (Accept("-")) return arena_.CopyText("-" + std::string(Expect(Token::Kind::kNumber)));
  if (Accept("+")) return Expect(Token::Kind::kNumber);
  const bool is_word = IsLabel(token()) && (token().word_class != WordClass::kReserved ||
                                            AtAny({"on", "true", "false"}));
  if (!is_word && !token().is(Token::Kind::kString) && !token().is(Token::Kind::kNumber))
    FailSyntax();
  return Take().text;
}

ast::Show Parser::Show() {
  using Kind = ast::Show::Kind;
  const auto plain = [](ast::Name name) {
    return ast::QualifiedName{.name = name.text, .position = name.position};
  };
  if (Accept("all")) return {Kind::kAllSettings};
  if (Accept("databases")) return {Kind::kDatabases};
  if (Accept("schemas")) return {Kind::kSchemas};
  if (Accept("tables"))
    return {Kind::kTables, plain(AcceptAny({"from", "in"}) ? ExpectName() : ast::Name{})};
  if (Accept("columns", "from")) return {Kind::kColumns, QualifiedName()};
  if (Accept("create")) {
    if (!Accept("view")) Expect("table");
    return {Kind::kDefinition, QualifiedName()};
  }
  return {Kind::kSetting, plain(SettingName())};
}

ast::Maintain Parser::Maintain() {
  ast::Maintain maintain{Take().is("vacuum") ? "VACUUM" : "ANALYZE"};
  if (At("(")) {
    while (!AtEnd() && !Take().is(")")) continue;
  }
  while (AcceptAny({"full", "freeze", "verbose", "analyze", "analyse"})) continue;
  if (IsName(token())) {
    maintain.tables = CommaList([this] {
      const ast::QualifiedName table = QualifiedName();
      if (At("(")) ExpectNamesInParentheses();
      return table;
    });
  }
  return maintain;
}

// Every level up to REPEATABLE READ is met by snapshot isolation.
ast::NodeCommand Parser::Begin(std::string_view tag) {
  AcceptAny({"work", "transaction"});
  while (!AtEnd() && !At(";")) {
    RefuseAny({"READ ONLY", "DEFERRABLE"});
    if (Accept("isolation", "level")) {
      RefuseAny({"SERIALIZABLE"});
      if (!Accept("repeatable", "read") && !Accept("read", "committed") &&
          !Accept("read", "uncommitted"))
        FailSyntax();
    } else if (!Accept("read", "write") && !Accept("not", "deferrable")) {
      FailSyntax();
    }
    Accept(",");
  }
  return {CommandKind::kBegin, tag};
}

ast::NodeCommand Parser::EndTransaction(CommandKind kind, std::string_view tag) {
  AcceptAny({"work", "transaction"});
  if (kind == CommandKind::kRollback && At("to")) Refuse("ROLLBACK TO SAVEPOINT");
  RefuseAny({"AND CHAIN"});
  if (Accept("and", "no")) Expect("chain");
  return {kind, tag};
}

ast::NodeCommand Parser::AlterDatabase() {
  ast::NodeCommand command{CommandKind::kSetDatabaseTag, "ALTER DATABASE"};
  command.name = ExpectName().text;
  if (Accept("set", "tag")) {
    if (!Accept("to")) Expect("=");
    command.value = SettingValue();
  } else if (!Accept("reset", "tag")) {
    Refuse("ALTER DATABASE other than SET tag and RESET tag");
  }
  return command;
}

ast::NodeCommand Parser::AlterSystem() {
  ast::NodeCommand command{CommandKind::kAlterSystemSet, "ALTER SYSTEM"};
  RefuseAny({"RESET ALL"});
  if (AtAny({"set", "reset"})) {
    const bool is_set = Take().is("set");
    command.name = SettingName().text;
    if (is_set && !Accept("to")) Expect("=");
    if (is_set && !Accept("default")) command.value = SettingValue();
    return command;
  }
  if (Accept("accept", "loss")) {
    command.kind = CommandKind::kAcceptLoss;
    Expect("of");
    Expect("tablet");
    command.name = SettingValue();
    return command;
  }
  if (Accept("cancel", "decommission")) {
    command.kind = CommandKind::kCancelDecommission;
    Expect("node");
  } else if (Accept("transfer", "leader")) {
    command.kind = CommandKind::kTransferLeader;
    Expect("to");
  } else {
    command.kind = At("drop") ? CommandKind::kDropNode : CommandKind::kDecommissionNode;
    if (!Accept("drop")) Expect("decommission");
    Expect("node");
  }
  command.name = Expect(Token::Kind::kString);
  return command;
}

}  // namespace colonnade::sql
