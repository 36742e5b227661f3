#include "sql/function/text/regex_syntax.h"

#include "base/types/ascii.h"
#include "sql/function/text/strings.h"
#include "sql/function/text/word_edges.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

// RE2 takes quadratic time to read some patterns.
constexpr size_t kMaxPatternBytes = 100'000;
constexpr int kMaxNesting = 1000;

bool ConsumePrefix(Text& text, Text prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Error Invalid(Text why) {
  return {sqlstate::kInvalidRegularExpression, "invalid regular expression: {}", why};
}

Error Unsupported(Text what) {
  return {sqlstate::kFeatureNotSupported, "{} in regular expressions are not supported", what};
}

// Of the quantifier at the start, or 0.
size_t QuantifierLength(Text text) {
  if (text.find_first_of("*+?") == 0) return 1;
  if (text.size() < 3 || text[0] != '{' || !IsDigit(text[1])) return 0;
  const size_t end = text.find_first_not_of("0123456789,", 1);
  return end != Text::npos && text[end] == '}' ? end + 1 : 0;
}

class Translator {
 public:
  explicit Translator(Text pattern) : rest_(pattern) {}

  Result<TranslatedRegex> Translate(Text flags) {
    if (rest_.size() > kMaxPatternBytes)
      return Invalid(fmt::format("longer than {} bytes", kMaxPatternBytes));
    TRY(ApplyFlags(flags));
    if (!literal_) TRY(ReadPrefix());
    out_.pattern = fmt::format("(?{}{}{}:", ignore_case_ ? "i" : "", line_anchors_ ? "m" : "",
                               dot_stops_at_line_ ? "" : "s");
    int depth = 0;
    WordEdges edges;
    while (!rest_.empty()) {
      if (literal_) {
        AppendLiteral(FirstCodePoint(ConsumeCharacter(rest_)));
        continue;
      }
      depth += (rest_[0] == '(') - (rest_[0] == ')');
      if (depth < 0) return Invalid("parentheses () not balanced");
      if (depth > kMaxNesting) return Invalid(fmt::format("nested more than {} deep", kMaxNesting));
      if (expanded_ && (IsSpace(rest_[0]) || rest_[0] == '#')) {
        ConsumeWhile(rest_, rest_[0] == '#' ? +[](char c) { return c != '\n'; } : IsSpace);
        continue;
      }
      const Text from = rest_;
      TRY(ReadItem());
      edges.Add(from.substr(0, from.size() - rest_.size()));
    }
    if (depth > 0) return Invalid("parentheses () not balanced");
    if (!edges.AreExact())
      return Unsupported("\\m and \\M without a word character on their inner side");
    out_.pattern += ')';
    return out_;
  }

 private:
  Status ApplyFlags(Text flags) {
    for (const char flag : flags) {
      if (flag == 'b' || flag == 'e') return Unsupported("the flags b and e");
      if (Text("icmnpwsxtqg").find(flag) == Text::npos) {
        return Error(sqlstate::kInvalidParameterValue,
                     "invalid regular expression option in \"{:.20}\"", flags);
      }
      if (flag == 'i' || flag == 'c') ignore_case_ = flag == 'i';
      if (flag == 'x' || flag == 't') expanded_ = flag == 'x';
      literal_ |= flag == 'q';
      if (Text("mnpws").find(flag) == Text::npos) continue;
      dot_stops_at_line_ = flag != 'w' && flag != 's';
      line_anchors_ = flag != 'p' && flag != 's';
    }
    return Ok();
  }

  Status ReadPrefix() {
    literal_ = ConsumePrefix(rest_, "***=");
    if (literal_) return Ok();
    ConsumePrefix(rest_, "***:");
    if (rest_.size() < 3 || !IsLetter(rest_[2]) || !ConsumePrefix(rest_, "(?")) return Ok();
    TRY(ApplyFlags(ConsumeWhile(rest_, IsLetter)));
    return Consume(rest_, ')') ? Ok() : Invalid("invalid embedded option");
  }

  void AppendLiteral(char32_t code_point) {
    out_.pattern += fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(code_point));
  }

  Status ReadItem() {
    if (Consume(rest_, '\\')) return ReadEscape(false);
    if (ConsumePrefix(rest_, "[[:<:]]") || ConsumePrefix(rest_, "[[:>:]]")) {
      out_.pattern += "\\b";
    } else if (Consume(rest_, '[')) {
      return ReadBracket();
    } else if (ConsumePrefix(rest_, "(?")) {
      if (rest_.find_first_of("=!<#") == 0)
        return Unsupported("lookahead, lookbehind and comments");
      if (!Consume(rest_, ':')) return Invalid("quantifier operand invalid");
      out_.pattern += "(?:";
    } else if (const size_t length = QuantifierLength(rest_); length > 0) {
      out_.pattern += rest_.substr(0, length);
      rest_.remove_prefix(length);
      if (Consume(rest_, '?')) {
        out_.pattern += '?';
        out_.prefers_longest = false;
      }
    } else {
      out_.pattern += ConsumeCharacter(rest_);
    }
    return Ok();
  }

  Status ReadBracket() {
    const bool negated = Consume(rest_, '^');
    out_.pattern += !negated ? "[" : dot_stops_at_line_ ? "[^\\n" : "[^";
    if (rest_.find_first_of("]-") == 0) AppendLiteral(ConsumeCharacter(rest_)[0]);
    while (!Consume(rest_, ']')) {
      if (rest_.empty()) return Invalid("brackets [] not balanced");
      if (rest_.starts_with("[.") || rest_.starts_with("[="))
        return Unsupported("collating elements");
      if (Consume(rest_, '\\')) {
        TRY(ReadEscape(true));
      } else if (rest_.starts_with("[:")) {
        out_.pattern += ConsumeWhile(rest_, [](char c) { return c != ']'; });
        if (Consume(rest_, ']')) out_.pattern += ']';
      } else {
        out_.pattern += ConsumeCharacter(rest_);
      }
    }
    out_.pattern += ']';
    return Ok();
  }

  Status ReadEscape(bool in_bracket) {
    if (rest_.empty()) return Invalid("invalid escape \\ sequence");
    const Text character = ConsumeCharacter(rest_);
    const char c = character[0];
    constexpr Text kControls = "abBefnrtv";
    constexpr Text kAnchors = "AZmMyY";
    if (!IsAlphanumeric(c)) {
      AppendLiteral(FirstCodePoint(character));
    } else if (const size_t control = kControls.find(c); control != Text::npos) {
      AppendLiteral("\a\b\\\x1B\f\n\r\t\v"[control]);
    } else if (c == 's' || c == 'S') {  // RE2's own leaves out the vertical tab.
      const Text spaces = c == 's' ? "[:space:]" : "[:^space:]";
      out_.pattern += in_bracket ? std::string(spaces) : fmt::format("[{}]", spaces);
    } else if (Text("dDwW").find(c) != Text::npos) {
      out_.pattern += {'\\', c};
    } else if (const size_t anchor = kAnchors.find(c); anchor != Text::npos && !in_bracket) {
      out_.pattern += {'\\', "AzbbbB"[anchor]};
    } else if (c == 'x' || c == 'u' || c == 'U' || c == '0') {
      return ReadCodePoint(c == '0' ? 8 : 16, c == '0' ? 2 : c == 'u' ? 4 : 8);
    } else {
      return IsDigit(c) ? Unsupported("back references") : Invalid("invalid escape \\ sequence");
    }
    return Ok();
  }

  Status ReadCodePoint(int base, int most_digits) {
    char32_t code_point = 0;
    int digits = 0;
    for (; digits < most_digits && !rest_.empty() && HexValue(rest_[0]) >= 0 &&
           HexValue(rest_[0]) < base;
         ++digits) {
      code_point = code_point * base + HexValue(ConsumeCharacter(rest_)[0]);
    }
    AppendLiteral(code_point);
    return digits > 0 || base == 8 ? Ok() : Invalid("invalid escape \\ sequence");
  }

  Text rest_;
  TranslatedRegex out_;
  bool ignore_case_ = false;
  bool expanded_ = false;
  bool literal_ = false;
  bool dot_stops_at_line_ = false;
  bool line_anchors_ = false;
};

}  // namespace

Result<TranslatedRegex> TranslateRegex(Text pattern, Text flags) {
  return Translator(pattern).Translate(flags);
}

Result<std::string> SimilarToRegex(Text pattern, Text escape) {
  if (CountCharacters(escape) > 1) {
    return Error(sqlstate::kInvalidEscapeSequence,
                 "the escape string must be empty or one character");
  }
  // Two escaped quotes mark the part that substring gives; what is before it matches as little as
  // it can.
  const bool has_part = !escape.empty() && pattern.find(std::string(escape) + '"') != Text::npos;
  std::string regex = "^(?:";
  int quotes = 0;
  for (bool in_bracket = false; !pattern.empty();) {
    const Text c = ConsumeCharacter(pattern);
    if (c == escape) {
      const Text escaped = pattern.empty() ? "" : ConsumeCharacter(pattern);
      if (escaped != "\"" || in_bracket) {
        if (!escaped.empty()) regex.append("\\").append(escaped);
      } else if (++quotes > 2) {
        return Error(SqlState("2200C"), "a pattern may have at most two escaped double quotes");
      } else {
        regex += quotes == 1 ? ")(" : ")(?:";
      }
    } else if (in_bracket || c == "[") {
      regex += c == "\\" ? "\\\\" : c;
      in_bracket = c != "]";
    } else if (c == "%") {
      regex += has_part && quotes == 0 ? ".*?" : ".*";
    } else {
      if (c.find_first_of("\\.^$") == 0) regex += '\\';
      regex += c == "_" ? "." : c == "(" ? "(?:" : c;
    }
  }
  return regex + ")$";
}

}  // namespace colonnade::sql
