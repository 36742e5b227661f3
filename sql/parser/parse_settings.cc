#include <string>

#include "base/types/ascii.h"
#include "sql/parser/statement_parser.h"
#include "sql/setting_values.h"

// Transaction control, SET and RESET.
namespace colonnade::sql {

using CommandKind = Command::Kind;

std::optional<ast::Statement> StatementParser::OptionalTransactionControl() {
  RefuseAny({"COMMIT PREPARED", "ROLLBACK PREPARED"});
  ast::NodeCommand command;
  if (Accept("begin")) {
    AcceptAny({"work", "transaction"});
    command = TransactionModes(CommandKind::kBegin, "BEGIN");
  } else if (Accept("start", "transaction")) {
    command = TransactionModes(CommandKind::kBegin, "START TRANSACTION");
  } else if (AcceptAny({"commit", "end"})) {
    command = EndTransaction(CommandKind::kCommit, "COMMIT");
  } else if (AcceptAny({"rollback", "abort"})) {
    command = EndTransaction(CommandKind::kRollback, "ROLLBACK");
  } else if (Accept("savepoint")) {
    command = {.kind = CommandKind::kSavepoint, .tag = "SAVEPOINT", .name = ExpectName().text};
  } else if (Accept("release")) {
    command = {.kind = CommandKind::kRelease, .tag = "RELEASE", .name = SavepointName()};
  } else {
    return std::nullopt;
  }
  return ast::Statement{command};
}

// DEFERRABLE asks that a reader never fail to serialize, and none does.
ast::NodeCommand StatementParser::TransactionModes(CommandKind kind, std::string_view tag) {
  ast::NodeCommand command{kind, tag};
  if (kind == CommandKind::kBegin && (AtEnd() || At(";"))) return command;
  do {
    if (Accept("isolation", "level")) {
      std::string level(Expect(Token::Kind::kWord));
      if (level != "serializable") level.append(" ").append(token().text);
      command.isolation = ParseIsolation(level);
      if (!command.isolation) FailSyntax();
      if (level != "serializable") Take();
    } else if (Accept("read")) {
      command.read_only = Accept("only");
      if (!*command.read_only) Expect("write");
    } else {
      Accept("not");
      Expect("deferrable");
    }
  } while (Accept(",") || (!AtEnd() && !At(";")));
  return command;
}

ast::NodeCommand StatementParser::EndTransaction(CommandKind kind, std::string_view tag) {
  AcceptAny({"work", "transaction"});
  if (kind == CommandKind::kRollback && Accept("to"))
    return {.kind = CommandKind::kRollbackTo, .tag = tag, .name = SavepointName()};
  ast::NodeCommand command{kind, tag};
  if (Accept("and")) {
    command.chain = !Accept("no");
    Expect("chain");
  }
  return command;
}

std::string_view StatementParser::SavepointName() {
  if (IsName(next())) Accept("savepoint");
  return ExpectName().text;
}

ast::Statement StatementParser::Set() {
  // No constraint that is enforced can be deferred.
  if (Accept("constraints")) {
    if (!Accept("all")) Refuse("SET CONSTRAINTS of named constraints");
    if (!Accept("deferred")) Expect("immediate");
    return {ast::Maintain{"SET CONSTRAINTS"}};
  }
  ast::Set set{.tag = "SET", .local = !next().is(".") && Accept("local")};
  if (!set.local && !next().is(".") && !next().is("characteristics") && !next().is("authorization"))
    Accept("session");
  if (Accept("session", "characteristics")) return {DefaultTransactionModes()};
  RefuseAny({"TRANSACTION SNAPSHOT"});
  if (Accept("transaction")) return {TransactionModes(CommandKind::kSetTransaction, "SET")};

  const bool is_phrase = At("time", "zone") || At("session", "authorization") ||
                         (At("role") && !next().is("to") && !next().is("=") && !next().is(".")) ||
                         (AtAny({"schema", "names"}) && next().is(Token::Kind::kString));
  ast::SetSetting setting{.name = SettingName()};
  if (is_phrase && setting.name.text == "schema") setting.name.text = "search_path";
  if (is_phrase && setting.name.text == "names") setting.name.text = "client_encoding";
  if (!is_phrase && !Accept("to")) Expect("=");
  if (is_phrase && At("interval")) Refuse("a time zone given as an interval");
  if (!Accept("default") && !(is_phrase && Accept("local")))
    setting.values = CommaList([this] { return SettingValue(); });
  if (setting.name.text == "transaction_isolation" || setting.name.text == "transaction_read_only")
    return {TransactionModeAsSetting(setting)};
  set.settings = {arena_.New(setting), 1};
  return {set};
}

ast::Set StatementParser::DefaultTransactionModes() {
  Expect("as");
  Expect("transaction");
  const uint32_t at = position();
  const ast::NodeCommand modes = TransactionModes(CommandKind::kSetTransaction, "SET");
  std::vector<ast::SetSetting> settings;
  const auto add = [&](std::string_view name, std::string_view value) {
    settings.push_back({{name, at}, {arena_.New(value), 1}});
  };
  if (modes.isolation) add("default_transaction_isolation", NameOf(*modes.isolation));
  if (modes.read_only) add("default_transaction_read_only", *modes.read_only ? "on" : "off");
  if (settings.empty()) add("default_transaction_deferrable", "off");
  return {.tag = "SET", .settings = arena_.Copy(settings)};
}

ast::NodeCommand StatementParser::TransactionModeAsSetting(const ast::SetSetting& setting) {
  ast::NodeCommand command{CommandKind::kSetTransaction, "SET"};
  const std::string_view value = setting.values.size() == 1 ? setting.values[0] : "";
  if (setting.name.text == "transaction_isolation") {
    command.isolation = ParseIsolation(Lowered(value));
  } else {
    command.read_only = ParseSwitch(value);
  }
  if (!command.isolation && !command.read_only)
    Fail(InvalidSetting(setting.name.text, value).At(setting.name.position));
  return command;
}

ast::Set StatementParser::Reset() {
  ast::Set reset{.tag = "RESET"};
  if (!Accept("all")) reset.settings = {arena_.New(ast::SetSetting{SettingName()}), 1};
  return reset;
}

}  // namespace colonnade::sql
