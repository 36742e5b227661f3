#include "node/cli/shell/shell_tool.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>
#include <tuple>
#include <utility>

#include "node/cli/shell/line_editor.h"
#include "node/cli/shell/shell.h"
#include "node/release.h"
#include "sql/redact.h"

namespace colonnade::node {
namespace {

int RunScript(Shell& shell, std::istream& script) {
  Status status;
  for (std::string line; status.ok() && !shell.has_quit() && std::getline(script, line);)
    status = shell.AddLine(line);
  if (script.bad())
    return ExitWith(kExitFailure,
                    Error(sqlstate::kIoError, "cannot read the script: {}", std::strerror(errno)));
  if (status.ok()) status = shell.Finish();
  return status.ok() ? 0 : ExitCodeOf(status.error());
}

int Converse(Shell& shell, ClusterClient& client) {
  if (const auto answer = client.Sql("SELECT 1"); !answer.ok())
    return ExitWith(ExitCodeOf(answer.error()), answer.error());
  std::printf("Colonnade %s. End statements with a semicolon; \\? gives help.\n",
              std::string(kRelease).c_str());
  CatchInterrupts();
  LineEditor editor([&] { return shell.Words(); });
  std::string entry;  // A statement's lines are one entry of the history.
  while (!shell.has_quit()) {
    interrupted = false;
    const std::optional<std::string> line = editor.Read(shell.Prompt());
    if (!line) {
      std::puts("");
      if (!interrupted) break;
      shell.Abandon();
      entry.clear();
      continue;
    }
    entry += (entry.empty() ? "" : "\n") + *line;
    std::ignore = shell.AddLine(*line);
    if (!entry.empty() && !shell.is_within_statement())
      editor.Remember(sql::Redact(std::exchange(entry, {})));
  }
  return 0;
}

}  // namespace

int RunShell(Arguments arguments) {
  FlagParser parser("shell", "Runs SQL: typed at a terminal, or from -c, -f or standard input.");
  std::string command;
  std::string file;
  Shell::Settings settings{.format = isatty(STDOUT_FILENO) != 0 ? "table" : "tsv"};
  bool no_header = false;
  ClusterClient client;
  parser.Add("-c,--command", command, "SQL", "Run this and end");
  parser.Add("-f,--file", file, "FILE", "Run this script and end");
  parser.Add("--format", settings.format, "NAME", "table, csv, tsv, json or jsonl; in a pipe, tsv");
  parser.Add("--no-header", no_header, "Leave out the names above csv and tsv");
  parser.Add("--timing", settings.timing, "Say how long each statement takes");
  client.DeclareFlags(parser);
  if (const std::optional<int> exit_code = parser.Parse(arguments)) return *exit_code;
  if (const Status checked = client.CheckFlags(); !checked.ok())
    return ExitWith(kExitUsage, checked.error());
  if (!command.empty() && !file.empty())
    return ExitWith(kExitUsage, Error(sqlstate::kSyntaxError, "give only one of -c and -f"));

  const bool interactive = command.empty() && file.empty() && isatty(STDIN_FILENO) != 0;
  settings.header = !no_header;
  settings.timing |= interactive;
  Shell shell(client, settings);
  if (interactive) return Converse(shell, client);
  if (!command.empty()) {
    std::istringstream script(command);
    return RunScript(shell, script);
  }
  if (file.empty() || file == "-") return RunScript(shell, std::cin);
  std::ifstream script(file);
  if (!script)
    return ExitWith(kExitUsage,
                    Error(sqlstate::kIoError, "cannot read {}: {}", file, std::strerror(errno)));
  return RunScript(shell, script);
}

}  // namespace colonnade::node
