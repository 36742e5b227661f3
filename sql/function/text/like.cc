#include <cstring>

#include "base/types/ascii.h"
#include "base/types/utf8.h"
#include "base/work_meter.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/function/text/strings.h"

namespace colonnade::sql {
namespace {

// The stretches of a pattern between its % signs. The first is tied to the start of the text and
// the last to its end; each other one takes its leftmost match, so nothing is ever tried twice.
class LikePattern {
 public:
  explicit LikePattern(std::string_view pattern) : stretches_(1) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == '%') {
        stretches_.emplace_back();
      } else if (pattern[i] == '\\' && i + 1 == pattern.size()) {
        dangling_escape_ = true;
        stretches_.back() += kAnyCharacter;
        stretches_.emplace_back();
      } else {
        stretches_.back() += pattern[i] == '_'    ? kAnyCharacter
                             : pattern[i] == '\\' ? pattern[++i]
                                                  : pattern[i];
      }
    }
    for (const std::string& stretch : stretches_)
      has_any_ |= stretch.find(kAnyCharacter) != kNoMatch;
  }

  // Such a pattern is an error only for a text that gets as far as the escape.
  bool has_dangling_escape() const { return dangling_escape_; }

  bool Matches(std::string_view text) const {
    const size_t head = MatchAtStart(stretches_.front(), text);
    if (head == kNoMatch || stretches_.size() == 1) return head == text.size();
    text.remove_prefix(head);
    for (size_t i = 1; i + 1 < stretches_.size(); ++i) {
      const size_t end = Search(stretches_[i], text);
      if (end == kNoMatch) return false;
      text.remove_prefix(end);
    }
    const std::string& tail = stretches_.back();
    if (!has_any_) return text.ends_with(tail);
    const size_t have = CountCharacters(text);
    const size_t need = CountCharacters(tail);
    return have >= need &&
           MatchAtStart(tail, text.substr(PrefixBytes(text, have - need))) != kNoMatch;
  }

 private:
  static constexpr char kAnyCharacter = '\0';  // No text holds this byte.
  static constexpr size_t kNoMatch = std::string_view::npos;
  static constexpr size_t kShortStretch = 64;

  // These two give the end of the match.
  size_t MatchAtStart(std::string_view stretch, std::string_view text) const {
    if (!has_any_) return text.starts_with(stretch) ? stretch.size() : kNoMatch;
    size_t at = 0;
    for (const char wanted : stretch) {
      if (at >= text.size() || (wanted != kAnyCharacter && wanted != text[at])) return kNoMatch;
      at += wanted == kAnyCharacter ? CharacterBytes(text[at]) : 1;
    }
    return at;
  }
  size_t Search(std::string_view stretch, std::string_view text) const {
    if (!has_any_) {
      const size_t at = FindText(text, stretch);
      return at == kNoMatch ? kNoMatch : at + stretch.size();
    }
    for (size_t at = 0;; at += CharacterBytes(text[at])) {
      if (const size_t size = MatchAtStart(stretch, text.substr(at)); size != kNoMatch)
        return at + size;
      if (at == text.size() ||
          (stretch.size() > kShortStretch && WorkMeter::MustStop(stretch.size())))
        return kNoMatch;
    }
  }

  std::vector<std::string> stretches_;
  bool has_any_ = false;
  bool dangling_escape_ = false;
};

template <bool kIgnoreCase, bool kNegated>
Result<Vector> Like(const Call& call) {
  const std::string_view written = Operand<std::string_view>(call[1])[0];
  const LikePattern pattern(kIgnoreCase ? Lowered(written) : written);
  return Map(call, [&](std::string_view text) -> Result<bool> {
    const bool matches = kIgnoreCase ? pattern.Matches(Lowered(text)) : pattern.Matches(text);
    if (matches && pattern.has_dangling_escape()) {
      return Error(sqlstate::kInvalidEscapeSequence,
                   "LIKE pattern must not end with escape character");
    }
    return matches != kNegated;
  });
}

// Rewrites the pattern to use the backslash as its escape.
Result<std::string> LikeEscape(std::string_view pattern, std::string_view escape) {
  if (CountCharacters(escape) > 1) {
    return Error(sqlstate::kInvalidEscapeSequence,
                 "the escape string must be empty or one character");
  }
  std::string rewritten;
  for (bool escaped = false; !pattern.empty();) {
    const std::string_view character = ConsumeCharacter(pattern);
    const bool escapes = !escaped && character == escape;
    if (escapes || (!escaped && character == "\\")) rewritten += '\\';
    if (!escapes) rewritten += character;
    escaped = escapes;
  }
  return rewritten;
}

// Padding counts in a match, unless the pattern ends in % and could not tell.
Status SkipPadding(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments[1].constant == nullptr) return Ok();
  const std::string& pattern = arguments[1].constant->bytes();
  if (pattern.ends_with('%') && pattern.find_first_of("_\\") == std::string::npos &&
      pattern.find(" %") == std::string::npos && arguments[0].type.is(TypeId::kChar)) {
    bound.argument_types[0] = arguments[0].type;
  }
  return Ok();
}

template <bool kIgnoreCase, bool kNegated>
void DefineLike(FunctionRegistry::Definition definition) {
  constexpr Kernel kKernel = WithConstant<1, Like<kIgnoreCase, kNegated>>;
  definition.Add("text, text -> bool", kKernel).Add("bpchar, text -> bool", kKernel, SkipPadding);
}

}  // namespace

void RegisterLike(FunctionRegistry& registry) {
  DefineLike<false, false>(
      registry.Define("~~", "LIKE: % matches any text and _ any one character."));
  DefineLike<false, true>(registry.Define("!~~", "NOT LIKE."));
  DefineLike<true, false>(registry.Define("~~*", "ILIKE: LIKE that ignores case."));
  DefineLike<true, true>(registry.Define("!~~*", "NOT ILIKE."));
  registry
      .Define("like_escape", "The pattern of LIKE ... ESCAPE, with the backslash as its escape.")
      .Add("text, text -> text", Scalar<LikeEscape>);
}

}  // namespace colonnade::sql
