#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"
#include "node/cli/client/cluster_client.h"
#include "node/cli/shell/statement_splitter.h"

namespace colonnade::node {

// Runs the statements and backslash commands in lines of input, and prints what comes of them.
//
// A request is a transaction, so the statements from BEGIN on are held, and sent with their COMMIT.
class Shell {
 public:
  struct Settings {
    std::string format;  // "table", or a format of /v1/sql.
    bool header = true;
    bool timing = false;
  };

  Shell(ClusterClient& client, Settings settings)
      : client_(client), settings_(std::move(settings)) {}

  // Both stop at the first error, which they have printed.
  Status AddLine(std::string_view line);
  Status Finish();
  // Forgets the statement and the transaction that have been begun.
  void Abandon();

  bool has_quit() const { return has_quit_; }
  bool is_within_statement() const { return splitter_.is_pending(); }
  std::string Prompt() const;
  // Keywords, and the names of tables and columns.
  std::set<std::string> Words();

 private:
  Status RunStatement(const std::string& sql);
  Status RunCommand(std::string_view line);
  Status Describe(const std::string& table);
  Status Send(const std::string& sql);
  Status PrintAnswer(const std::string& sql);

  ClusterClient& client_;
  Settings settings_;
  StatementSplitter splitter_;
  std::string transaction_;
  std::optional<std::set<std::string>> words_;
  bool has_quit_ = false;
};

}  // namespace colonnade::node
