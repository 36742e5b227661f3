#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/parser/arena.h"
#include "sql/parser/keywords.h"

namespace colonnade::sql {

struct Token {
  enum class Kind : uint8_t {
    kWord,    // A keyword or a name without quotes, in lower case.
    kSymbol,  // Punctuation.
    kOperator,
    kQuotedName,
    kString,
    kNumber,
    kParameter,
    kEnd,
  };

  // Whether it is this keyword, punctuation or operator.
  bool is(std::string_view spelling) const { return kind <= Kind::kOperator && text == spelling; }
  bool is(Kind other) const { return kind == other; }
  uint32_t position() const { return begin + 1; }

  Kind kind = Kind::kEnd;
  WordClass word_class = WordClass::kFree;
  uint32_t begin = 0;  // Offsets in the source.
  uint32_t end = 0;
  std::string_view text;  // With quotes and escapes resolved.
};

// Cuts SQL into tokens by PostgreSQL's rules. A copy remembers its place.
class Lexer {
 public:
  // The source is valid UTF-8, and lives as long as the arena.
  Lexer(std::string_view source, Arena& arena) : source_(source), arena_(&arena) {}

  Status Next(Token& token);

 private:
  char At(size_t offset) const { return offset < source_.size() ? source_[offset] : '\0'; }
  Error ErrorNear(std::string_view problem, size_t begin) const;

  Status SkipSpaceAndComments();
  Status Scan(Token& token);
  Status ScanWordOrPrefixedString(Token& token);
  void ScanWord(Token& token);
  Status ScanNumber(Token& token);
  Status ScanDollar(Token& token);
  void ScanOperator(Token& token);
  Status ScanQuoted(Token& token, bool backslashes);
  bool SkipToContinuation();
  Status ScanUnicodeQuoted(Token& token);

  std::string_view source_;
  Arena* arena_;
  size_t offset_ = 0;
};

}  // namespace colonnade::sql
