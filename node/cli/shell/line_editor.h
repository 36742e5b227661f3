#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/callback.h"

namespace colonnade::node {

// Reads lines from a terminal, with editing, completion and a history in ~/.colonnade_history.
// There is one at a time.
class LineEditor {
 public:
  // `words` is asked at each press of the tab key.
  explicit LineEditor(Callback<std::set<std::string>()> words);
  LineEditor(const LineEditor&) = delete;
  ~LineEditor();

  // Empty after Ctrl-D or Ctrl-C.
  std::optional<std::string> Read(const std::string& prompt);
  void Remember(const std::string& entry);

 private:
  static char* NextMatch(const char* prefix, int matches_so_far);

  Callback<std::set<std::string>()> words_;
  std::set<std::string> matches_;
  std::string history_path_;
};

}  // namespace colonnade::node
