#include "node/cli/shell/shell.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <sstream>
#include <utility>

#include "node/api/responses.h"
#include "node/cli/shell/display.h"

namespace colonnade::node {
namespace {

constexpr std::string_view kHelp = R"(Statements end with a semicolon. Ctrl-C cancels one.
  \d         list the tables
  \d TABLE   list a table's columns
  \c NAME    use another database
  \timing    show or hide how long each statement takes
  \q         quit
)";

constexpr std::string_view kKeywords =
    "alter and between case create database delete distinct drop else end exists explain from "
    "group having "
    "insert into join left like limit not null offset order over partition select system table "
    "then union "
    "update values when where with";

constexpr std::string_view kListTables =
    "SELECT schema_name, table_name, sum(rows)::bigint AS rows, sum(bytes)::bigint AS bytes FROM "
    "system.tablets "
    "WHERE database_name = current_database() GROUP BY 1, 2 ORDER BY 1, 2";
constexpr size_t kMaxTablesToComplete = 100;

void Print(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

Error Complain(const Error& error, std::string_view sql = "") {
  Print(stderr, FormatError(error, sql));
  return error;
}

std::string FirstWord(std::string_view sql) {
  std::string word;
  for (const unsigned char c : sql) {
    if (std::isalpha(c) == 0) break;
    word += static_cast<char>(std::tolower(c));
  }
  return word;
}

std::string Quoted(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string QueryForColumns(std::string_view table) {
  return fmt::format("SELECT * FROM {} LIMIT 0", table);
}

// Passes whole lines on as they come. The last is kept, as it holds the error if the result fails.
class LinePrinter {
 public:
  void Take(std::string& bytes) {
    held_ += std::exchange(bytes, {});
    const size_t whole = held_.size() < 2 ? 0 : held_.rfind('\n', held_.size() - 2) + 1;
    Print(stdout, std::string_view(held_).substr(0, whole));
    held_.erase(0, whole);
    // Whoever read the output has gone, as `head` does.
    if (std::ferror(stdout) != 0) interrupted = true;
  }
  const std::string& held() const { return held_; }

 private:
  std::string held_;
};

}  // namespace

Status Shell::AddLine(std::string_view line) {
  const size_t first = line.find_first_not_of(" \t");
  if (first != std::string_view::npos && line[first] == '\\' && !splitter_.is_pending())
    return RunCommand(line);
  splitter_.AddLine(line);
  while (const std::optional<std::string> sql = splitter_.Next()) {
    const Status ran = RunStatement(*sql);
    if (!ran.ok()) Abandon();
    TRY(ran);
  }
  return Ok();
}

Status Shell::Finish() {
  if (const std::optional<std::string> sql = splitter_.TakeRest()) TRY(RunStatement(*sql));
  if (transaction_.empty()) return Ok();
  return Complain(Error(sqlstate::kActiveTransaction,
                        "the input ends without a COMMIT, so its transaction was not run"));
}

void Shell::Abandon() {
  splitter_ = {};
  transaction_.clear();
}

std::string Shell::Prompt() const {
  return fmt::format("{}{}{}> ", client_.database, splitter_.is_pending() ? "-" : "=",
                     transaction_.empty() ? "" : "*");
}

Status Shell::RunStatement(const std::string& sql) {
  const std::string word = FirstWord(sql);
  if (word == "set" && transaction_.empty()) {
    return Complain(Error(sqlstate::kFeatureNotSupported,
                          "a setting lasts for one request, so this SET would do nothing")
                        .WithHint("Put it after a BEGIN, with the statements that it is for."));
  }
  if (transaction_.empty() && word != "begin" && word != "start") return Send(sql);
  transaction_ += sql + "\n;";
  if (word == "commit" || word == "end" || word == "rollback" || word == "abort")
    return Send(std::exchange(transaction_, {}));
  if (word != "select" && word != "with" && word != "show" && word != "explain" &&
      word != "table" && word != "values")
    return Ok();
  Print(stderr, "WARNING: a transaction runs at its COMMIT, and its queries' rows are not shown\n");
  return Ok();
}

Status Shell::Send(const std::string& sql) {
  words_.reset();
  const Instant start = std::chrono::steady_clock::now();
  if (const Status printed = PrintAnswer(sql); !printed.ok()) return Complain(printed.error(), sql);
  if (settings_.timing)
    Print(stderr,
          fmt::format("Time: {:.1f} ms\n", (std::chrono::steady_clock::now() - start) / 1.0ms));
  return Ok();
}

Status Shell::PrintAnswer(const std::string& sql) {
  const bool table = settings_.format == "table";
  LinePrinter lines;
  std::string broken_json;
  const Result<net::HttpAnswer> answer = client_.Sql(
      sql,
      {{"format", table ? "json" : settings_.format},
       {"header", settings_.header ? "true" : "false"}},
      [&](net::HttpAnswer& so_far) {
        if (so_far.content_type != kJsonType) return lines.Take(so_far.body);
        // A result that fails late says why at its end. Taking that also prevents another attempt.
        if (so_far.status == 200 && so_far.body.ends_with("}}\n") && ErrorIn(so_far.body))
          broken_json = std::exchange(so_far.body, {});
      });
  if (!answer.ok()) return ErrorIn(lines.held() + broken_json).value_or(answer.error());

  if (answer->content_type != kJsonType) {
    Print(stdout, lines.held());
  } else {
    PrintWarnings(JsonView(answer->body));
    if (table) Print(stdout, FormatTable(JsonView(answer->body)));
    if (settings_.format == "json" || settings_.format == "json_array") Print(stdout, answer->body);
  }
  if (std::ferror(stdout) != 0) return Error(sqlstate::kIoError, "cannot write to standard output");
  return Ok();
}

Status Shell::RunCommand(std::string_view line) {
  std::istringstream words{std::string(line.substr(0, line.find_last_not_of("; \t\r") + 1))};
  std::string command;
  std::string argument;
  std::getline(words >> command >> std::ws, argument);
  if (command == "\\q") {
    has_quit_ = true;
  } else if (command == "\\?") {
    Print(stdout, kHelp);
  } else if (command == "\\timing" && (argument.empty() || argument == "on" || argument == "off")) {
    settings_.timing = argument.empty() ? !settings_.timing : argument == "on";
  } else if (command == "\\d" || command == "\\dt") {
    return argument.empty() ? Send(std::string(kListTables)) : Describe(argument);
  } else if (command == "\\c" && !argument.empty() && transaction_.empty()) {
    std::swap(client_.database, argument);
    words_.reset();
    if (const auto answer = client_.Sql("SELECT 1"); !answer.ok()) {
      client_.database = argument;
      return Complain(answer.error());
    }
  } else {
    return Complain(Error(sqlstate::kSyntaxError, "cannot run {} here", line)
                        .WithHint("\\? lists the commands."));
  }
  return Ok();
}

Status Shell::Describe(const std::string& table) {
  const Result<net::HttpAnswer> answer = client_.Sql(QueryForColumns(table));
  if (!answer.ok()) return Complain(answer.error(), QueryForColumns(table));
  // Each column is an object of a name and a type, and so can stand as a row.
  const JsonView columns = MemberOf(JsonView(answer->body), "columns");
  const std::string listing = JsonObject()
                                  .Raw("columns", R"([{"name": "column"}, {"name": "type"}])")
                                  .Raw("rows", columns.text())
                                  .Number("row_count", columns.Members().size())
                                  .ToString();
  Print(stdout, FormatTable(JsonView(listing)));
  return Ok();
}

std::set<std::string> Shell::Words() {
  if (words_) return *words_;
  std::set<std::string> words;
  std::istringstream keywords{std::string(kKeywords)};
  for (std::string keyword; keywords >> keyword;) words.insert(keyword);
  const Result<net::HttpAnswer> tables = client_.Sql(kListTables);
  if (!tables.ok()) return words;
  size_t described = 0;
  for (const JsonView::Member& row : MemberOf(JsonView(tables->body), "rows").Members()) {
    const std::vector<JsonView::Member> cells = row.value.Members();
    const std::string name = cells.at(1).value.Unquoted();
    words.insert(name);
    if (++described > kMaxTablesToComplete) continue;
    const auto columns =
        client_.Sql(QueryForColumns(Quoted(cells[0].value.Unquoted()) + "." + Quoted(name)));
    if (!columns.ok()) continue;
    for (const JsonView::Member& column : MemberOf(JsonView(columns->body), "columns").Members()) {
      words.insert(MemberOf(column.value, "name").Unquoted());
    }
  }
  return words_.emplace(std::move(words));
}

}  // namespace colonnade::node
