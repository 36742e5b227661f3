#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/parser/arena.h"
#include "sql/parser/ast.h"
#include "sql/parser/lexer.h"

namespace colonnade::sql {

// The parser's place in the text. The first error is kept, and from then on the text seems to have
// ended. So the grammar's rules need not check for errors: they run out, and return harmless nodes.
class TokenCursor {
 public:
  // The source is valid UTF-8, and lives in the arena.
  TokenCursor(std::string_view source, Arena& arena);

  const std::optional<Error>& error() const { return error_; }
  bool AtEnd() const { return token_.is(Token::Kind::kEnd); }
  void FailSyntax();

 protected:
  using Spellings = std::initializer_list<std::string_view>;

  const Token& token() const { return token_; }
  const Token& next() const { return next_; }
  Token Peek(int tokens_after_next) const;
  uint32_t position() const { return token_.position(); }
  // The text from a position to the end of the last token that was taken.
  std::string_view TextFrom(uint32_t position) const;

  Token Take();
  bool At(std::string_view spelling) const { return token_.is(spelling); }
  bool At(std::string_view first, std::string_view second) const {
    return token_.is(first) && next_.is(second);
  }
  bool AtAny(Spellings spellings) const;
  bool Accept(std::string_view spelling);
  bool Accept(std::string_view first, std::string_view second);
  bool AcceptAny(Spellings spellings);
  void Expect(std::string_view spelling);
  std::string_view Expect(Token::Kind kind);
  int32_t ExpectInteger();  // Never negative.

  // A column or table name; a function or type name; a label, which may be any word.
  static bool IsName(const Token& token);
  static bool IsFunctionName(const Token& token);
  static bool IsLabel(const Token& token);
  ast::Name ExpectName();
  ast::Name ExpectLabel();
  ast::List<ast::Name> ExpectNamesInParentheses();

  // One or more, with commas between them.
  template <typename Rule>
  auto CommaList(Rule rule) {
    std::vector<decltype(rule())> items;
    items.reserve(8);
    do {
      items.push_back(rule());
    } while (Accept(","));
    return arena_.Copy(items);
  }

  void Fail(const Error& error);  // At the current token, unless it has a position.
  void Refuse(std::string_view feature, uint32_t position = 0);  // As not supported.
  // Refuses if the text goes on with one of these phrases, such as "PRIMARY KEY".
  void RefuseAny(Spellings phrases);
  static std::string ToUpper(std::string_view word);

  Arena& arena_;

 private:
  std::string_view source_;
  Lexer lexer_;
  Token token_;
  Token next_;
  uint32_t taken_end_ = 0;
  size_t taken_count_ = 0;
  std::optional<Error> error_;
};

}  // namespace colonnade::sql
