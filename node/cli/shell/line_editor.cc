#include "node/cli/shell/line_editor.h"

#include <editline/readline.h>
#include <strings.h>

#include <clocale>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

namespace colonnade::node {
namespace {

constexpr int kHistoryEntries = 1000;

// libedit's callbacks carry no argument of ours.
LineEditor* editor = nullptr;

}  // namespace

LineEditor::LineEditor(Callback<std::set<std::string>()> words) : words_(std::move(words)) {
  editor = this;
  std::setlocale(LC_CTYPE, "C.UTF-8");
  rl_readline_name = "colonnade";
  static char word_breaks[] = " \t\n\"'()[],.;:=<>+-*/|";
  rl_basic_word_break_characters = rl_completer_word_break_characters = word_breaks;
  rl_attempted_completion_function = [](const char* prefix, int, int) {
    rl_attempted_completion_over = 1;  // Or else it would offer file names.
    return rl_completion_matches(prefix, NextMatch);
  };
  using_history();
  stifle_history(kHistoryEntries);
  if (const char* home = std::getenv("HOME")) {
    history_path_ = std::string(home) + "/.colonnade_history";
    read_history(history_path_.c_str());
  }
}

LineEditor::~LineEditor() { editor = nullptr; }

char* LineEditor::NextMatch(const char* prefix, int matches_so_far) {
  std::set<std::string>& matches = editor->matches_;
  if (matches_so_far == 0) {
    matches = editor->words_();
    std::erase_if(matches, [&](const std::string& word) {
      return strncasecmp(word.c_str(), prefix, std::strlen(prefix)) != 0;
    });
  }
  return matches.empty() ? nullptr : strdup(matches.extract(matches.begin()).value().c_str());
}

std::optional<std::string> LineEditor::Read(const std::string& prompt) {
  const std::unique_ptr<char, void (*)(void*)> line(readline(prompt.c_str()), std::free);
  return line ? std::optional<std::string>(line.get()) : std::nullopt;
}

void LineEditor::Remember(const std::string& entry) {
  add_history(entry.c_str());
  if (!history_path_.empty()) write_history(history_path_.c_str());
}

}  // namespace colonnade::node
