#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/parser/arena.h"
#include "sql/parser/lexer.h"

namespace colonnade::sql {

std::string QuoteLiteral(std::string_view text);

// `stem_suffix`, with a number after it if that is taken, and short enough for a name.
std::string ChooseName(std::string stem, std::string_view suffix,
                       const std::function<bool(std::string_view)>& is_taken);

// SQL that has been parsed before, as tokens, some of which are to be replaced.
class SqlText {
 public:
  // The text outlives this.
  explicit SqlText(std::string_view sql);

  size_t size() const { return tokens_.size(); }
  // Beyond either end, a token of the kind kEnd.
  const Token& operator[](size_t index) const { return index < size() ? tokens_[index] : end_; }
  // The token at this position of a syntax tree of the text.
  size_t IndexOf(uint32_t position) const;
  // The last token of the dotted name that begins at `first`.
  size_t EndOfName(size_t first) const;
  bool IsName(size_t index) const;  // Of a table or a column, by its looks.
  size_t CountName(std::string_view name) const;
  std::string_view Source(size_t first, size_t last) const;

  // The ranges include their ends, and do not overlap.
  void Replace(size_t first, size_t last, std::string text);
  std::string Edited() const;

 private:
  std::string_view sql_;
  Arena arena_;
  std::vector<Token> tokens_;
  Token end_;
  std::map<size_t, std::pair<size_t, std::string>> replacements_;
};

}  // namespace colonnade::sql
