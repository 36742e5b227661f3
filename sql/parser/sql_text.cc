#include "sql/parser/sql_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/types/utf8.h"
#include "sql/limits.h"

namespace colonnade::sql {

std::string QuoteLiteral(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

std::string ChooseName(std::string stem, std::string_view suffix,
                       const std::function<bool(std::string_view)>& is_taken) {
  for (size_t number = 0;; ++number) {
    const std::string ending =
        fmt::format("_{}{}", suffix, number == 0 ? "" : std::to_string(number));
    while (stem.size() + ending.size() > kMaxNameBytes)
      stem.resize(PrefixBytes(stem, CountCharacters(stem) - 1));
    if (!is_taken(stem + ending)) return stem + ending;
  }
}

SqlText::SqlText(std::string_view sql) : sql_(sql) {
  Lexer lexer(sql, arena_);
  for (Token token; lexer.Next(token).ok() && !token.is(Token::Kind::kEnd);)
    tokens_.push_back(token);
}

size_t SqlText::IndexOf(uint32_t position) const {
  return std::ranges::lower_bound(tokens_, position, {}, &Token::position) - tokens_.begin();
}

size_t SqlText::EndOfName(size_t first) const {
  while ((*this)[first + 1].is(".")) first += 2;
  return first;
}

bool SqlText::IsName(size_t index) const {
  const Token& token = (*this)[index];
  return token.is(Token::Kind::kQuotedName) ||
         (token.is(Token::Kind::kWord) && token.word_class <= WordClass::kColumnOnly);
}

size_t SqlText::CountName(std::string_view name) const {
  return std::ranges::count_if(tokens_, [&](const Token& token) {
    return (token.is(Token::Kind::kWord) || token.is(Token::Kind::kQuotedName)) &&
           token.text == name;
  });
}

std::string_view SqlText::Source(size_t first, size_t last) const {
  return sql_.substr(tokens_[first].begin, tokens_[last].end - tokens_[first].begin);
}

void SqlText::Replace(size_t first, size_t last, std::string text) {
  // What is quoted may touch a word.
  const auto is_word = [](const Token& token) {
    return token.is(Token::Kind::kWord) || token.is(Token::Kind::kQuotedName);
  };
  const Token& before = (*this)[first - 1];
  const Token& after = (*this)[last + 1];
  if (is_word(before) && before.end == tokens_[first].begin) text.insert(0, " ");
  if (is_word(after) && after.begin == tokens_[last].end) text += " ";
  replacements_[first] = {last, std::move(text)};
}

std::string SqlText::Edited() const {
  std::string sql;
  size_t copied = 0;
  for (const auto& [first, replacement] : replacements_) {
    sql.append(sql_.substr(copied, tokens_[first].begin - copied)).append(replacement.second);
    copied = tokens_[replacement.first].end;
  }
  return sql.append(sql_.substr(copied));
}

}  // namespace colonnade::sql
