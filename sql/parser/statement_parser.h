#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/parser/access_parser.h"
#include "sql/parser/ast_statement.h"

namespace colonnade::sql {

// Tells the kinds of statement apart, and has those about the session and the cluster.
class StatementParser : public AccessParser {
 public:
  using AccessParser::AccessParser;

  std::vector<const ast::Statement*> Statements();

 private:
  // parse_statements.cc
  ast::Statement Statement();
  ast::Statement QueryOrWrite(bool allows_into);
  ast::Explain Explain();
  ast::Show Show();
  ast::Maintain Maintain();
  ast::LockTables LockTables();
  ast::NodeCommand AlterDatabase();
  ast::NodeCommand AlterSystem();
  std::optional<ast::NodeCommand> OptionalBackupCommand();

  // parse_settings.cc
  std::optional<ast::Statement> OptionalTransactionControl();
  ast::NodeCommand TransactionModes(Command::Kind kind, std::string_view tag);
  ast::NodeCommand EndTransaction(Command::Kind kind, std::string_view tag);
  std::string_view SavepointName();
  ast::Statement Set();
  ast::Set DefaultTransactionModes();
  ast::NodeCommand TransactionModeAsSetting(const ast::SetSetting& setting);
  ast::Set Reset();

  // parse_cursors.cc
  std::optional<ast::Statement> OptionalSessionCommand();
  ast::SessionCommand Prepare();
  ast::SessionCommand Declare();
  ast::SessionCommand Fetch(SessionStatement::Kind kind, std::string_view tag);
  int64_t SignedCount();
  ast::Statement Discard();

  // parse_copy.cc
  ast::CopyRows CopyRows();
  ast::CopyOption CopyOption();
  std::optional<ast::CopyOption> OptionalOldCopyOption();
};

}  // namespace colonnade::sql
