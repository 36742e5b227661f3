#include "sql/parser/token_cursor.h"

#include <algorithm>
#include <charconv>

#include "base/types/ascii.h"
#include "base/work_meter.h"
#include "sql/limits.h"

namespace colonnade::sql {

TokenCursor::TokenCursor(std::string_view source, Arena& arena)
    : arena_(arena), source_(source), lexer_(source, arena) {
  Take();
  Take();
  taken_count_ = 0;  // Those two only looked ahead.
}

Token TokenCursor::Peek(int tokens_after_next) const {
  Lexer ahead = lexer_;
  Token token;
  for (int i = 0; i < tokens_after_next; ++i) {
    if (error_ || !ahead.Next(token).ok()) return {};
  }
  return token;
}

std::string_view TokenCursor::TextFrom(uint32_t position) const {
  return error_ ? std::string_view() : source_.substr(position - 1, taken_end_ - (position - 1));
}

Token TokenCursor::Take() {
  const Token taken = token_;
  if (error_) return taken;
  taken_end_ = taken.end;
  token_ = next_;
  if (Status status = lexer_.Next(next_); !status.ok()) Fail(status.error());
  if (++taken_count_ > kMaxTokens) {
    Fail(Error(sqlstate::kLimitExceeded, "the request has more than {} tokens", kMaxTokens)
             .WithHint("send large amounts of data as a load"));
  }
  if (WorkMeter::MustStop()) Fail(WorkMeter::Check().error());
  return taken;
}

bool TokenCursor::AtAny(Spellings spellings) const {
  return std::ranges::any_of(spellings, [this](std::string_view one) { return At(one); });
}

bool TokenCursor::Accept(std::string_view spelling) {
  if (!At(spelling)) return false;
  Take();
  return true;
}

bool TokenCursor::Accept(std::string_view first, std::string_view second) {
  return At(first, second) && Accept(first) && Accept(second);
}

bool TokenCursor::AcceptAny(Spellings spellings) {
  return std::ranges::any_of(spellings, [this](std::string_view one) { return Accept(one); });
}

void TokenCursor::Expect(std::string_view spelling) {
  if (!Accept(spelling)) FailSyntax();
}

std::string_view TokenCursor::Expect(Token::Kind kind) {
  if (!token_.is(kind)) FailSyntax();
  return Take().text;
}

int32_t TokenCursor::ExpectInteger() {
  int32_t number = 0;
  const auto [end, problem] = std::from_chars(token_.text.begin(), token_.text.end(), number);
  if (!token_.is(Token::Kind::kNumber) || problem != std::errc() || end != token_.text.end()) {
    FailSyntax();
    return 0;
  }
  Take();
  return number;
}

bool TokenCursor::IsName(const Token& token) {
  return IsLabel(token) && token.word_class <= WordClass::kColumnOnly;
}

bool TokenCursor::IsFunctionName(const Token& token) {
  return IsLabel(token) &&
         (token.word_class == WordClass::kFree || token.word_class == WordClass::kFunctionOnly);
}

bool TokenCursor::IsLabel(const Token& token) {
  return token.is(Token::Kind::kWord) || token.is(Token::Kind::kQuotedName);
}

ast::Name TokenCursor::ExpectName() {
  if (!IsName(token_)) FailSyntax();
  return ExpectLabel();
}

ast::Name TokenCursor::ExpectLabel() {
  if (!IsLabel(token_)) FailSyntax();
  const Token name = Take();
  return {name.text, name.position()};
}

ast::List<ast::Name> TokenCursor::ExpectNamesInParentheses() {
  Expect("(");
  const auto names = CommaList([this] { return ExpectName(); });
  Expect(")");
  return names;
}

void TokenCursor::Fail(const Error& error) {
  if (!error_) error_ = error.At(position());
  token_ = next_ = Token{};
}

void TokenCursor::FailSyntax() {
  if (error_) return;
  if (AtEnd()) return Fail(Error(sqlstate::kSyntaxError, "syntax error at end of input"));
  Fail(Error(sqlstate::kSyntaxError, "syntax error at or near \"{:.200}\"",
             source_.substr(token_.begin, token_.end - token_.begin)));
}

void TokenCursor::Refuse(std::string_view feature, uint32_t position) {
  Fail(Error(sqlstate::kFeatureNotSupported, "{} is not supported", feature).At(position));
}

void TokenCursor::RefuseAny(Spellings phrases) {
  const auto spells = [](const Token& token, std::string_view words) {
    return token.is(Token::Kind::kWord) &&
           std::ranges::equal(token.text, words.substr(0, words.find(' ')), {}, colonnade::ToUpper);
  };
  for (const std::string_view phrase : phrases) {
    if (!spells(token_, phrase)) continue;
    const size_t space = phrase.find(' ');
    if (space == std::string_view::npos || spells(next_, phrase.substr(space + 1))) Refuse(phrase);
  }
}

std::string TokenCursor::ToUpper(std::string_view word) {
  std::string upper(word);
  std::ranges::transform(upper, upper.begin(), colonnade::ToUpper);
  return upper;
}

}  // namespace colonnade::sql
