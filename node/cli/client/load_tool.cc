#include "node/cli/client/load_tool.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <map>
#include <set>

#include "net/http/request.h"
#include "node/cli/client/cluster_client.h"
#include "node/cli/client/load_body.h"
#include "node/cli/client/progress_bar.h"

namespace colonnade::node {
namespace {

struct LoadFlags {
  void Declare(FlagParser& parser);
  Result<net::NameValues> Options() const;

  std::vector<std::string> files;
  std::string table;
  std::string label;
  bool create = false;
  std::map<std::string, std::string> named;  // By the option's name in a URL.
  std::vector<std::string> nulls;            // A list, to tell an empty text from none.
  std::vector<std::string> others;
};

void LoadFlags::Declare(FlagParser& parser) {
  parser.Add("FILE", files, "", "Files or patterns; - or none for standard input");
  parser.Add("-t,--table", table, "NAME", "Default: each file's name up to its first dot");
  parser.Add("--create", create, "Create the table from the file");
  parser.Add("--label", label, "TEXT", "Makes it safe to run this command again");
  parser.Add("--format", named["format"], "NAME", "Default: detected");
  parser.Add("--header", named["header"], "BOOL",
             "Whether the first row has names. Default: detected");
  parser.Add("--delimiter", named["delimiter"], "CHAR", "Default: detected");
  parser.Add("--null", nulls, "TEXT", "What stands for NULL", FlagParser::Commas::kKeep);
  parser.Add("--max-errors", named["max_errors"], "N", "Bad rows to skip before giving up");
  parser.Add("-o,--option", others, "KEY=VALUE", "Any other option of /v1/load; repeatable",
             FlagParser::Commas::kKeep);
}

Result<net::NameValues> LoadFlags::Options() const {
  net::NameValues options;
  if (create) options.emplace_back("create", "true");
  for (const auto& [name, value] : named) {
    if (!value.empty()) options.emplace_back(name, value);
  }
  for (const std::string& null : nulls) options.emplace_back("null", null);
  for (const std::string& option : others) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos)
      return Error(sqlstate::kSyntaxError, "--option takes KEY=VALUE, not \"{}\"", option);
    options.emplace_back(option.substr(0, equals), option.substr(equals + 1));
  }
  return options;
}

Result<std::vector<std::string>> ExpandPatterns(const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    if (pattern == "-" || access(pattern.c_str(), F_OK) == 0) {
      paths.push_back(pattern);
      continue;
    }
    glob_t matches{};
    if (glob(pattern.c_str(), 0, nullptr, &matches) != 0)
      return Error(sqlstate::kUndefinedFile, "there is no file {}", pattern);
    paths.insert(paths.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    globfree(&matches);
  }
  std::set<std::string> seen;
  std::erase_if(paths, [&](const std::string& path) { return !seen.insert(path).second; });
  return paths.empty() ? std::vector<std::string>{"-"} : paths;
}

// "data/Seattle-Weather.csv.gz" gives "seattle_weather", in quotes as it might be a keyword.
std::string TableFor(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  std::string name;
  for (const unsigned char c : path.substr(0, path.find('.'))) {
    if (c >= 0x80 || std::isalnum(c)) {
      name += static_cast<char>(std::tolower(c));
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return '"' + name + '"';
}

Result<net::HttpAnswer> Upload(ClusterClient& client, const std::vector<std::string>& paths,
                               const std::string& table, net::NameValues options) {
  LoadBody body(paths);
  TRY(body.Open());
  ProgressBar progress(body.size());
  const auto read = [&] {
    progress.Show(body.position());
    return body.Read();
  };
  return client.Send(
      {.path = "/v1/load/" + net::PercentEncode(table),
       .options = std::move(options),
       .post = {.size = body.size(), .content_type = body.content_type(), .read = read},
       .rewind = [&] { return body.Rewind(); }});
}

void PrintOutcome(const std::string& path, const std::string& table, const JsonView& answer) {
  PrintWarnings(answer);
  const auto member = [&](std::string_view key) { return MemberOf(answer, key).Unquoted(); };
  if (member("dry_run") == "true") {
    if (member("create_table") != "null") std::printf("%s\n", member("create_table").c_str());
    for (const JsonView::Member& row : MemberOf(answer, "first_rows").Members())
      std::printf("%s\n", std::string(row.value.text()).c_str());
    std::printf("%s: a dry run; %s rows would go into %s\n", path.c_str(),
                member("rows_loaded").c_str(), table.c_str());
    return;
  }
  std::string line = fmt::format("{}: {} rows into {}", path, member("rows_loaded"), table);
  if (member("rows_rejected") != "0") line += fmt::format(", {} rejected", member("rows_rejected"));
  if (member("duplicate") == "true") line += ", loaded earlier under this label";
  std::printf("%s (version %s, label %s)\n", line.c_str(), member("version").c_str(),
              member("label").c_str());
  std::fflush(stdout);
}

Status LoadAll(ClusterClient& client, const LoadFlags& flags, const std::vector<std::string>& paths,
               const net::NameValues& common) {
  std::map<std::string, std::vector<std::string>> by_table;
  for (const std::string& path : paths)
    by_table[flags.table.empty() ? TableFor(path) : flags.table].push_back(path);
  for (const auto& [table, files] : by_table) {
    net::NameValues options = common;
    // By how the command is written, and not by what a pattern matches today.
    const bool only_table = !flags.table.empty() || (paths.size() == 1 && flags.files == paths);
    if (!flags.label.empty())
      options.emplace_back("label", only_table ? flags.label : flags.label + ":" + table);
    const std::string what = files.size() == 1 ? files[0] : fmt::format("{} files", files.size());
    const Result<net::HttpAnswer> answer = Upload(client, files, table, std::move(options));
    if (!answer.ok()) return answer.error().While(what);
    PrintOutcome(what, table, JsonView(answer->body));
  }
  return Ok();
}

}  // namespace

int RunLoad(Arguments arguments) {
  FlagParser parser("load", "Loads files into tables, all of a table's or none.");
  LoadFlags flags;
  ClusterClient client;
  flags.Declare(parser);
  client.DeclareFlags(parser);
  if (const std::optional<int> exit_code = parser.Parse(arguments)) return *exit_code;
  if (const Status checked = client.CheckFlags(); !checked.ok())
    return ExitWith(kExitUsage, checked.error());
  const Result<net::NameValues> options = flags.Options();
  if (!options.ok()) return ExitWith(kExitUsage, options.error());
  const Result<std::vector<std::string>> paths = ExpandPatterns(flags.files);
  if (!paths.ok()) return ExitWith(kExitUsage, paths.error());
  if (flags.table.empty() && std::ranges::count(*paths, "-") > 0) {
    return ExitWith(kExitUsage,
                    Error(sqlstate::kSyntaxError, "name a file, or a --table for standard input"));
  }

  const Status loaded = LoadAll(client, flags, *paths, *options);
  return loaded.ok() ? 0 : ExitWith(ExitCodeOf(loaded.error()), loaded.error());
}

}  // namespace colonnade::node
