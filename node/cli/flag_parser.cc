#include "node/cli/flag_parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cctype>
#include <cstdio>

#include "node/release.h"

namespace colonnade::node {
namespace {

CLI::Option* WithVariable(CLI::Option* option) {
  if (option->get_lnames().empty()) return option;
  std::string variable = "COLONNADE_";
  for (const unsigned char c : option->get_lnames().front()) {
    variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  }
  return option->envname(variable);
}

}  // namespace

int ExitWith(int exit_code, const Error& error) {
  const std::string line = fmt::format("colonnade: {}{}{}\n", error.message(),
                                       error.hint().empty() ? "" : ". ", error.hint());
  std::fputs(line.c_str(), stderr);
  return exit_code;
}

FlagParser::FlagParser(const std::string& usage_name, const std::string& description)
    : app_(std::make_unique<CLI::App>(description, usage_name)) {
  app_->set_version_flag("--version", fmt::format("colonnade {}", kRelease));
}

FlagParser::~FlagParser() = default;

void FlagParser::Add(const std::string& name, bool& value, const std::string& help) {
  WithVariable(app_->add_flag(name, value, help));
}

void FlagParser::Add(const std::string& name, std::string& value, const std::string& kind,
                     const std::string& help) {
  WithVariable(app_->add_option(name, value, help))->type_name(kind)->capture_default_str();
}

void FlagParser::Add(const std::string& name, std::vector<std::string>& values,
                     const std::string& kind, const std::string& help, Commas commas) {
  CLI::Option* option = WithVariable(app_->add_option(name, values, help))->type_name(kind);
  if (option->get_positional()) return;
  option->allow_extra_args(false);
  if (commas == Commas::kSplit) option->delimiter(',');
}

void FlagParser::SetFooter(const std::string& text) { app_->footer(text); }

std::optional<int> FlagParser::Parse(Arguments arguments) {
  try {
    app_->parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    return ExitWith(kExitUsage,
                    Error(sqlstate::kSyntaxError, "{}", error.what()).WithHint("Try --help."));
  }
  return std::nullopt;
}

}  // namespace colonnade::node
