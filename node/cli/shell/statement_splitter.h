#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace colonnade::node {

// Cuts SQL that arrives line by line at the semicolons outside quotes and comments.
class StatementSplitter {
 public:
  void AddLine(std::string_view line);
  // The next whole statement, from its first token up to its semicolon.
  std::optional<std::string> Next();
  // At the end of the input: what there is of a statement without a semicolon.
  std::optional<std::string> TakeRest();

  // Whether a statement or a comment has begun. Only once Next has found nothing.
  bool is_pending() const { return start_ != std::string::npos || comment_depth_ > 0; }

 private:
  size_t StepInComment(std::string_view rest);
  size_t StepInQuotes(std::string_view rest);
  size_t StepInCode(std::string_view rest);

  std::string text_;
  size_t scanned_ = 0;
  size_t start_ = std::string::npos;  // Of the statement's first token.
  std::string closing_quote_;
  bool has_escapes_ = false;
  size_t comment_depth_ = 0;
};

}  // namespace colonnade::node
