#include "node/cli/shell/statement_splitter.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace colonnade::node {
namespace {

bool IsWordCharacter(unsigned char c) { return c >= 0x80 || c == '_' || std::isalnum(c) != 0; }

size_t WordLength(std::string_view text, bool with_dollars) {
  return std::ranges::find_if_not(
             text, [=](char c) { return IsWordCharacter(c) || (with_dollars && c == '$'); }) -
         text.begin();
}

}  // namespace

void StatementSplitter::AddLine(std::string_view line) {
  if (start_ == std::string::npos && comment_depth_ == 0)
    text_.erase(0, std::exchange(scanned_, 0));
  text_.append(line).push_back('\n');
}

// Each step returns how many bytes it has dealt with. The text always ends with a line end.

size_t StatementSplitter::StepInComment(std::string_view rest) {
  if (!rest.starts_with("/*") && !rest.starts_with("*/")) return 1;
  rest.front() == '/' ? ++comment_depth_ : --comment_depth_;
  return 2;
}

size_t StatementSplitter::StepInQuotes(std::string_view rest) {
  if (has_escapes_ && (rest.front() == '\\' || rest.starts_with("''"))) return 2;
  if (!rest.starts_with(closing_quote_)) return 1;
  has_escapes_ = false;
  return std::exchange(closing_quote_, {}).size();
}

size_t StatementSplitter::StepInCode(std::string_view rest) {
  if (rest.starts_with("--")) return rest.find('\n');
  if (rest.starts_with("/*")) return StepInComment(rest);
  if (std::isspace(static_cast<unsigned char>(rest.front())) != 0) return 1;

  start_ = std::min(start_, scanned_);
  has_escapes_ = rest.starts_with("E'") || rest.starts_with("e'");
  if (has_escapes_ || rest.front() == '\'' || rest.front() == '"') {
    closing_quote_ = rest[has_escapes_ ? 1 : 0];
    return has_escapes_ ? 2 : 1;
  }
  if (rest.front() != '$') return std::max<size_t>(WordLength(rest, true), 1);
  const size_t tag_end = 1 + WordLength(rest.substr(1), false);
  if (rest[tag_end] != '$' || std::isdigit(static_cast<unsigned char>(rest[1])) != 0) return 1;
  closing_quote_ = rest.substr(0, tag_end + 1);
  return closing_quote_.size();
}

std::optional<std::string> StatementSplitter::Next() {
  while (scanned_ < text_.size()) {
    const std::string_view rest = std::string_view(text_).substr(scanned_);
    if (comment_depth_ > 0) {
      scanned_ += StepInComment(rest);
    } else if (!closing_quote_.empty()) {
      scanned_ += StepInQuotes(rest);
    } else if (rest.front() != ';') {
      scanned_ += StepInCode(rest);
    } else {
      const size_t end = scanned_++;
      const size_t start = std::exchange(start_, std::string::npos);
      if (start != std::string::npos) return text_.substr(start, end - start);
    }
  }
  return std::nullopt;
}

std::optional<std::string> StatementSplitter::TakeRest() {
  const StatementSplitter ended = std::exchange(*this, {});
  if (!ended.is_pending()) return std::nullopt;
  // An open comment is passed on too, for the server to refuse.
  std::string rest = ended.start_ == std::string::npos ? "/*" : ended.text_.substr(ended.start_);
  if (rest.ends_with('\n')) rest.pop_back();
  return rest;
}

}  // namespace colonnade::node
