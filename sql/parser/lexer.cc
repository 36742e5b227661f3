#include "sql/parser/lexer.h"

#include <algorithm>

#include "base/types/ascii.h"
#include "sql/limits.h"
#include "sql/parser/escapes.h"

namespace colonnade::sql {
namespace {

using Kind = Token::Kind;
constexpr size_t kNotFound = std::string_view::npos;

bool IsUpper(char c) { return c != ToLower(c); }
bool IsNewline(char c) { return c == '\n' || c == '\r'; }
bool StartsWord(char c) { return IsLetter(c) || c == '_' || (c & 0x80) != 0; }
bool IsOperatorCharacter(char c) {
  return std::string_view("+-*/<>=~!@#%^&|`?").find(c) != kNotFound;
}

// At most `bytes` of the text, ending between characters.
std::string_view Shorten(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while ((text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

}  // namespace

Error Lexer::ErrorNear(std::string_view problem, size_t begin) const {
  const std::string_view near = Shorten(source_.substr(begin, offset_ - begin), kMaxNameBytes);
  return Error(sqlstate::kSyntaxError, "{} at or near \"{}\"", problem, near).At(begin + 1);
}

Status Lexer::Next(Token& token) {
  TRY(SkipSpaceAndComments());
  token = {.begin = static_cast<uint32_t>(offset_)};
  if (Status scanned = Scan(token); !scanned.ok()) return scanned.error().At(token.position());
  token.end = offset_;
  if (token.is(Kind::kQuotedName)) {
    if (token.text.empty()) return ErrorNear("zero-length delimited identifier", token.begin);
    token.text = Shorten(token.text, kMaxNameBytes);
  }
  return Ok();
}

Status Lexer::SkipSpaceAndComments() {
  const auto at = [this](char first, char second) {
    return At(offset_) == first && At(offset_ + 1) == second;
  };
  while (true) {
    if (IsSpace(At(offset_))) {
      ++offset_;
    } else if (at('-', '-')) {
      offset_ = std::min(source_.find_first_of("\n\r", offset_), source_.size());
    } else if (at('/', '*')) {
      const size_t begin = offset_;
      size_t open = 0;
      do {
        if (offset_ == source_.size()) return ErrorNear("unterminated /* comment", begin);
        const int change = at('/', '*') ? 1 : at('*', '/') ? -1 : 0;
        open += change;
        offset_ += change == 0 ? 1 : 2;
      } while (open > 0);
    } else {
      return Ok();
    }
  }
}

Status Lexer::Scan(Token& token) {
  if (offset_ == source_.size()) return Ok();
  const char first = At(offset_);
  const char second = At(offset_ + 1);
  if (IsDigit(first) || (first == '.' && IsDigit(second))) return ScanNumber(token);
  if (StartsWord(first)) return ScanWordOrPrefixedString(token);
  if (first == '\'' || first == '"') return ScanQuoted(token, false);
  if (first == '$') return ScanDollar(token);
  if (first != ',' && first != '(' && first != ')' && IsOperatorCharacter(first)) {
    ScanOperator(token);
    return Ok();
  }
  token.kind = Kind::kSymbol;
  token.text = source_.substr(offset_, first == ':' && (second == ':' || second == '=') ? 2 : 1);
  offset_ += token.text.size();
  return Ok();
}

Status Lexer::ScanWordOrPrefixedString(Token& token) {
  const char prefix = ToLower(At(offset_));
  if (At(offset_ + 1) == '\'') {
    if (prefix == 'b' || prefix == 'x') {
      return Error(sqlstate::kFeatureNotSupported, "bit strings are not supported");
    }
    if (prefix == 'n') {
      ++offset_;
      token.kind = Kind::kWord;
      token.word_class = WordClass::kColumnOnly;
      token.text = "nchar";
      return Ok();
    }
    if (prefix == 'e') {
      ++offset_;
      TRY(ScanQuoted(token, true));
      token.text = arena_->CopyText(TRY(ResolveBackslashEscapes(token.text)));
      return Ok();
    }
  }
  if (prefix == 'u' && At(offset_ + 1) == '&' &&
      (At(offset_ + 2) == '\'' || At(offset_ + 2) == '"')) {
    offset_ += 2;
    return ScanUnicodeQuoted(token);
  }
  ScanWord(token);
  return Ok();
}

void Lexer::ScanWord(Token& token) {
  const size_t begin = offset_;
  while (StartsWord(At(offset_)) || IsDigit(At(offset_)) || At(offset_) == '$') ++offset_;
  token.kind = Kind::kWord;
  token.text = Shorten(source_.substr(begin, offset_ - begin), kMaxNameBytes);
  if (std::ranges::any_of(token.text, IsUpper)) {
    char lower[kMaxNameBytes];
    std::ranges::transform(token.text, lower, ToLower);
    token.text = arena_->CopyText({lower, token.text.size()});
  }
  token.word_class = ClassOf(token.text);
}

Status Lexer::ScanNumber(Token& token) {
  const auto skip_digits = [this] {
    while (IsDigit(At(offset_))) ++offset_;
  };
  skip_digits();
  if (At(offset_) == '.' && At(offset_ + 1) != '.') {
    ++offset_;
    skip_digits();
  }
  if (ToLower(At(offset_)) == 'e') {
    const size_t digits = offset_ + (At(offset_ + 1) == '+' || At(offset_ + 1) == '-' ? 2 : 1);
    if (IsDigit(At(digits))) {
      offset_ = digits;
      skip_digits();
    }
  }
  if (StartsWord(At(offset_))) {
    ScanWord(token);
    return ErrorNear("trailing junk after numeric literal", token.begin);
  }
  token.kind = Kind::kNumber;
  token.text = source_.substr(token.begin, offset_ - token.begin);
  return Ok();
}

Status Lexer::ScanDollar(Token& token) {
  const size_t begin = offset_++;
  if (IsDigit(At(offset_))) {
    while (IsDigit(At(offset_))) ++offset_;
    if (StartsWord(At(offset_))) {
      ScanWord(token);
      return ErrorNear("trailing junk after parameter", begin);
    }
    token.kind = Kind::kParameter;
    token.text = source_.substr(begin + 1, offset_ - begin - 1);
    return Ok();
  }
  while (StartsWord(At(offset_)) || IsDigit(At(offset_))) ++offset_;
  if (At(offset_) != '$') return ErrorNear("syntax error", begin);
  const std::string_view tag = source_.substr(begin, ++offset_ - begin);
  const size_t close = source_.find(tag, offset_);
  if (close == kNotFound) return ErrorNear("unterminated dollar-quoted string", begin);
  token.kind = Kind::kString;
  token.text = source_.substr(offset_, close - offset_);
  offset_ = close + tag.size();
  return Ok();
}

void Lexer::ScanOperator(Token& token) {
  const auto starts_comment = [this](size_t at) {
    return source_.substr(at, 2) == "--" || source_.substr(at, 2) == "/*";
  };
  size_t end = offset_ + 1;
  // The bound keeps a long run of signs from being read again for each of them.
  while (end - offset_ < kMaxNameBytes && IsOperatorCharacter(At(end)) && !starts_comment(end))
    ++end;
  std::string_view text = source_.substr(offset_, end - offset_);
  // So that `a<-1` compares: only operators with an unusual character may end in a sign.
  if (text.find_first_of("~!@#%^&|`?") == kNotFound) {
    while (text.size() > 1 && (text.back() == '+' || text.back() == '-')) text.remove_suffix(1);
  }
  offset_ += text.size();
  token.kind = text == "=>" ? Kind::kSymbol : Kind::kOperator;
  token.text = text == "!=" ? "<>" : text;
}

// Leaves backslash escapes in the text, but does not end at an escaped quote.
Status Lexer::ScanQuoted(Token& token, bool backslashes) {
  const char quote = At(offset_++);
  token.kind = quote == '"' ? Kind::kQuotedName : Kind::kString;
  std::string earlier_pieces;
  size_t piece = offset_;
  while (true) {
    while (offset_ < source_.size() && source_[offset_] != quote) {
      offset_ += backslashes && source_[offset_] == '\\' ? 2 : 1;
    }
    if (offset_ >= source_.size()) {
      return ErrorNear(
          quote == '"' ? "unterminated quoted identifier" : "unterminated quoted string",
          token.begin);
    }
    token.text = source_.substr(piece, offset_++ - piece);
    if (At(offset_) == quote) {
      piece = offset_++;
    } else if (quote == '\'' && SkipToContinuation()) {
      piece = offset_;
    } else {
      break;
    }
    earlier_pieces += token.text;
  }
  if (!earlier_pieces.empty()) token.text = arena_->CopyText(earlier_pieces.append(token.text));
  return Ok();
}

// Two strings with a line break between them are one.
bool Lexer::SkipToContinuation() {
  bool has_newline = false;
  size_t at = offset_;
  for (; IsSpace(At(at)) || (At(at) == '-' && At(at + 1) == '-'); ++at) {
    if (At(at) == '-') at = std::min(source_.find_first_of("\n\r", at), source_.size());
    has_newline |= IsNewline(At(at));
  }
  if (!has_newline || At(at) != '\'') return false;
  offset_ = at + 1;
  return true;
}

Status Lexer::ScanUnicodeQuoted(Token& token) {
  TRY(ScanQuoted(token, false));
  char escape = '\\';
  Lexer ahead = *this;
  Token clause;
  TRY(ahead.SkipSpaceAndComments());
  ahead.ScanWord(clause);
  if (clause.is("uescape")) {
    TRY(ahead.SkipSpaceAndComments());
    clause = {.begin = static_cast<uint32_t>(ahead.offset_)};
    if (At(ahead.offset_) == '\'') TRY(ahead.ScanQuoted(clause, false));
    if (clause.text.size() != 1 ||
        clause.text.find_first_of("0123456789abcdefABCDEF+'\" \t\n\r\f") != kNotFound) {
      return ahead.ErrorNear("invalid Unicode escape character", clause.begin);
    }
    escape = clause.text[0];
    *this = ahead;
  }
  token.text = arena_->CopyText(TRY(ResolveUnicodeEscapes(token.text, escape)));
  return Ok();
}

}  // namespace colonnade::sql
