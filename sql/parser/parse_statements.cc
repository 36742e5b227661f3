#include <string>
#include <utility>

#include "sql/parser/statement_parser.h"

namespace colonnade::sql {

using CommandKind = Command::Kind;

std::vector<const ast::Statement*> StatementParser::Statements() {
  std::vector<const ast::Statement*> statements;
  do {
    if (!AtEnd() && !At(";")) statements.push_back(arena_.New(Statement()));
  } while (Accept(";"));
  return statements;
}

ast::Statement StatementParser::Statement() {
  if (AtWrite() || AtQuery() || At("(")) return QueryOrWrite(true);
  if (const ast::AccessBody* access = OptionalAccess()) return {access};
  if (const std::optional<ast::Statement> control = OptionalTransactionControl()) return *control;
  if (const std::optional<ast::Statement> command = OptionalSessionCommand()) return *command;
  if (const std::optional<ast::NodeCommand> command = OptionalBackupCommand()) return {*command};
  if (Accept("explain")) return {Explain()};
  if (Accept("set")) return Set();
  if (Accept("reset")) return {Reset()};
  if (Accept("show")) return {Show()};
  if (AcceptAny({"describe", "desc"})) {
    Accept("table");
    return {ast::Show{ast::Show::Kind::kColumns, QualifiedName()}};
  }
  if (Accept("copy")) return {CopyRows()};
  if (Accept("lock")) return {LockTables()};
  if (AtAny({"analyze", "analyse", "vacuum"})) return {Maintain()};
  if (Accept("checkpoint")) return {ast::NodeCommand{CommandKind::kCheckpoint, "CHECKPOINT"}};
  if (Accept("optimize", "table")) {
    return {ast::NodeCommand{CommandKind::kOptimizeTable, "OPTIMIZE TABLE", QualifiedName()}};
  }
  if (Accept("check", "table")) {
    return {ast::NodeCommand{CommandKind::kCheckTable, "CHECK TABLE", QualifiedName()}};
  }
  if (Accept("cancel", "query") || Accept("kill", "query")) {
    return {ast::NodeCommand{
        .kind = CommandKind::kCancelQuery, .tag = "CANCEL QUERY", .computed_name = Expression()}};
  }
  if (Accept("alter", "system")) return {AlterSystem()};
  if (At("alter", "database") && !Peek(2).is("rename") && Accept("alter", "database"))
    return {AlterDatabase()};
  if (const ast::Definition* definition = OptionalDefinition()) return {definition};
  RefuseAny({"CALL", "CLUSTER", "DO", "IMPORT", "LISTEN", "LOAD", "MERGE", "NOTIFY", "REFRESH",
             "REINDEX", "SECURITY LABEL", "UNLISTEN"});
  FailSyntax();
  return {};
}

ast::Statement StatementParser::QueryOrWrite(bool allows_into) {
  ast::List<ast::CommonTable> with;
  bool recursive = false;
  if (Accept("with")) {
    recursive = Accept("recursive");
    with = CommaList([this] { return CommonTable(); });
  }
  if (AtWrite()) return {Write(with, recursive)};
  RefuseAny({"MERGE"});
  allows_into_ = allows_into;
  const ast::Query* query = with.empty() ? Query() : QueryAfterWith(with, recursive);
  if (const auto table = std::exchange(into_, std::nullopt)) return {TableFromQuery(*table, query)};
  return {query};
}

ast::Explain StatementParser::Explain() {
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
      } else if (name == "FORMAT" && value == "JSON") {
        explain.as_json = true;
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
  if (AtAny({"declare", "execute"})) Refuse("EXPLAIN " + ToUpper(token().text));
  explain.statement =
      arena_.New(At("create") ? ast::Statement{OptionalDefinition()} : QueryOrWrite(true));
  return explain;
}

ast::Show StatementParser::Show() {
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

ast::Maintain StatementParser::Maintain() {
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

ast::LockTables StatementParser::LockTables() {
  Accept("table");
  ast::LockTables lock{.excludes_writers = true};
  lock.tables = CommaList([this] { return TableName(); });
  if (Accept("in")) {
    lock.only_reads = Accept("access", "share");
    if (lock.only_reads || Accept("row", "share") || Accept("row", "exclusive")) {
      lock.excludes_writers = false;
    } else if (Accept("share", "update")) {
      lock.excludes_writers = false;
      Expect("exclusive");
    } else if (Accept("share", "row") || Accept("access") || !Accept("share")) {
      Expect("exclusive");
    }
    Expect("mode");
  }
  Accept("nowait");
  return lock;
}

ast::NodeCommand StatementParser::AlterDatabase() {
  ast::NodeCommand command{CommandKind::kSetDatabaseTag, "ALTER DATABASE"};
  command.name = ExpectName().text;
  const bool is_set = Accept("set");
  const bool acts = is_set || Accept("reset");
  if (acts && Accept("memory_limit")) {
    command.limit = "memory_limit";
  } else if (acts && Accept("max_queries")) {
    command.limit = "max_queries";
  } else if (!acts || !Accept("tag")) {
    Refuse("ALTER DATABASE other than SET or RESET of tag, memory_limit and max_queries");
  }
  if (is_set && !Accept("to")) Expect("=");
  if (is_set) command.value = SettingValue();
  return command;
}

ast::NodeCommand StatementParser::AlterSystem() {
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

std::optional<ast::NodeCommand> StatementParser::OptionalBackupCommand() {
  if (Accept("show", "backups")) return ast::NodeCommand{CommandKind::kShowBackups, "SHOW"};
  ast::NodeCommand command{CommandKind::kVerifyBackup, "VERIFY BACKUP"};
  if (AtAny({"backup", "restore"})) {
    const bool restores = Take().is("restore");
    command.kind = restores ? CommandKind::kRestore : CommandKind::kBackup;
    command.tag = restores ? "RESTORE" : "BACKUP";
    if (!Accept("cluster")) {
      Expect("database");
      command.database = ExpectName().text;
      if (restores && Accept("as"))
        command.saved_database = std::exchange(command.database, ExpectName().text);
    }
    Expect(restores ? "from" : "to");
  } else if (!Accept("verify", "backup")) {
    return std::nullopt;
  }
  command.computed_name = Expression();
  return command;
}

}  // namespace colonnade::sql
