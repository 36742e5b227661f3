#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/types/ascii.h"
#include "base/work_meter.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/function/set/rowwise_expansion.h"
#include "sql/function/text/regex_syntax.h"
#include "sql/function/text/strings.h"

namespace colonnade::sql {

class RegexCache {
 public:
  // The result lasts until the next call.
  Result<const RE2*> Compile(std::string_view pattern, std::string_view flags) {
    key_.assign(flags).append(1, '\0').append(pattern);
    if (const auto found = compiled_.find(key_); found != compiled_.end()) return &found->second;
    const TranslatedRegex translated = TRY(TranslateRegex(pattern, flags));
    RE2::Options options;
    options.set_log_errors(false);
    options.set_longest_match(translated.prefers_longest);
    if (compiled_.size() == kCapacity) compiled_.clear();
    const RE2& regex = compiled_.try_emplace(key_, translated.pattern, options).first->second;
    if (regex.ok()) return &regex;
    const std::string why = regex.error().substr(0, regex.error().find(':'));
    compiled_.erase(key_);
    return Error(sqlstate::kInvalidRegularExpression, "invalid regular expression: {}", why);
  }

 private:
  static constexpr size_t kCapacity = 32;

  std::map<std::string, RE2> compiled_;
  std::string key_;
};

namespace {

using Text = std::string_view;

Result<const RE2*> Compile(const Call& call, Text pattern, Text flags) {
  std::shared_ptr<RegexCache>& cache = call.context.regexes();
  if (cache == nullptr) cache = std::make_shared<RegexCache>();
  return cache->Compile(pattern, flags);
}

Error BadParameter(int32_t value) {
  return {sqlstate::kInvalidParameterValue, "invalid start, count or group for a match: {}", value};
}

// Steps through the matches of argument 1 in argument 0.
class Matcher {
 public:
  // `start` counts characters from 1.
  static Result<Matcher> Open(const Call& call, size_t row, Text flags, int32_t start = 1) {
    if (start < 1) return BadParameter(start);
    const Text text = *DatumAt(call[0], row);
    const size_t skipped = start - 1;
    const size_t at =
        skipped > 0 && skipped > CountCharacters(text) ? Text::npos : PrefixBytes(text, skipped);
    return Matcher(*TRY(Compile(call, *DatumAt(call[1], row), flags)), text, at);
  }

  bool Next() {
    if (at_ > text_.size() || WorkMeter::MustStop(text_.size() - at_) ||
        !regex_->Match({text_.data(), text_.size()}, at_, text_.size(), RE2::UNANCHORED,
                       groups_.data(), static_cast<int>(groups_.size()))) {
      return false;
    }
    at_ = end();
    if (begin() == end()) at_ += at_ < text_.size() ? CharacterBytes(text_[at_]) : 1;
    return true;
  }
  bool Skip(int32_t matches) {
    while (matches > 0 && Next()) --matches;
    return matches == 0;
  }

  Text text() const { return text_; }
  size_t subgroups() const { return groups_.size() - 1; }
  // Group 0 is the whole match.
  Datum group(size_t index) const {
    if (index >= groups_.size() || groups_[index].data() == nullptr) return std::nullopt;
    return Text(groups_[index].data(), groups_[index].size());
  }
  size_t begin(size_t index = 0) const { return groups_[index].data() - text_.data(); }
  size_t end(size_t index = 0) const { return begin(index) + groups_[index].size(); }

  // The subgroups, or the whole match if there are none.
  std::string Captures() const {
    ArrayBuilder captures;
    for (size_t i = subgroups() > 0; i < groups_.size(); ++i) captures.Add(group(i));
    return captures.Finish();
  }

 private:
  Matcher(const RE2& regex, Text text, size_t at)
      : regex_(&regex), text_(text), at_(at), groups_(regex.NumberOfCapturingGroups() + 1) {}

  const RE2* regex_;
  Text text_;
  size_t at_;
  std::vector<re2::StringPiece> groups_;
};

bool IsGlobal(Text flags) { return flags.find('g') != Text::npos; }

// For functions that have no use for g.
Result<Text> FlagsAt(const Call& call, size_t index, size_t row) {
  const Text flags = ArgumentOr<Text>(call, index, row, "");
  if (!IsGlobal(flags)) return flags;
  return Error(sqlstate::kInvalidParameterValue,
               "this function does not support the \"global\" option");
}

template <bool kIgnoreCase, bool kNegated>
Result<Vector> Matches(const Call& call) {
  const bool same_regex = std::ranges::all_of(call.arguments.subspan(1), &Vector::is_constant);
  const RE2* regex = nullptr;
  return MapRows(call, [&, texts = Operand<Text>(call[0])](size_t row) -> Result<bool> {
    if (regex == nullptr || !same_regex) {
      regex = TRY(
          Compile(call, *DatumAt(call[1], row), kIgnoreCase ? "i" : TRY(FlagsAt(call, 2, row))));
    }
    return RE2::PartialMatch({texts[row].data(), texts[row].size()}, *regex) != kNegated;
  });
}

Result<Vector> FirstMatch(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<std::optional<std::string>> {
    Matcher matcher = TRY(Matcher::Open(call, row, TRY(FlagsAt(call, 2, row))));
    return matcher.Next() ? std::optional(matcher.Captures()) : std::nullopt;
  });
}

Result<std::string> AllMatches(const Call& call, size_t row) {
  const Text flags = ArgumentOr<Text>(call, 2, row, "");
  Matcher matcher = TRY(Matcher::Open(call, row, flags));
  ArrayBuilder matches;
  while ((matches.size() == 0 || IsGlobal(flags)) && matcher.Next()) {
    matches.Add(matcher.Captures());
    TRY(CheckValueSize(matches.bytes()));
  }
  return matches.Finish();
}

Result<Vector> Substring(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<Datum> {
    Matcher matcher = TRY(Matcher::Open(call, row, ""));
    return matcher.Next() ? matcher.group(matcher.subgroups() > 0) : Datum();
  });
}

Result<Vector> SubstringSimilar(const Call& call) {
  const Vector arguments[] = {
      call[0], TRY(Scalar<SimilarToRegex>(
                   {call.arguments.subspan(1), call.rows, TypeId::kText, call.context}))};
  return Substring({arguments, call.rows, call.result_type, call.context});
}

Result<Vector> Count(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<int32_t> {
    Matcher matcher =
        TRY(Matcher::Open(call, row, TRY(FlagsAt(call, 3, row)), ArgumentOr(call, 2, row, 1)));
    int32_t count = 0;
    while (matcher.Next()) ++count;
    return count;
  });
}

// For regexp_substr and regexp_instr, whose arguments end in flags and a group: the nth match and
// the group's index.
Result<std::optional<std::pair<Matcher, size_t>>> FindGroup(const Call& call, size_t row,
                                                            size_t flags_index) {
  const int32_t nth = ArgumentOr(call, 3, row, 1);
  int32_t group = ArgumentOr(call, flags_index + 1, row, 0);
  if (nth < 1) return BadParameter(nth);
  if (group < 0) return BadParameter(group);
  Matcher matcher = TRY(
      Matcher::Open(call, row, TRY(FlagsAt(call, flags_index, row)), ArgumentOr(call, 2, row, 1)));
  if (group == 1 && matcher.subgroups() == 0) group = 0;
  if (!matcher.Skip(nth) || !matcher.group(group)) return std::nullopt;
  return std::pair<Matcher, size_t>(std::move(matcher), group);
}

Result<Vector> Substr(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<Datum> {
    const auto found = TRY(FindGroup(call, row, 4));
    return found ? found->first.group(found->second) : Datum();
  });
}

Result<Vector> Instr(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<int32_t> {
    const int32_t at_end = ArgumentOr(call, 4, row, 0);
    if (at_end != 0 && at_end != 1) return BadParameter(at_end);
    const auto found = TRY(FindGroup(call, row, 5));
    if (!found) return 0;
    const auto& [matcher, group] = *found;
    return static_cast<int32_t>(CountCharacters(
               matcher.text().substr(0, at_end == 1 ? matcher.end(group) : matcher.begin(group)))) +
           1;
  });
}

Status AppendReplacement(Text replacement, const Matcher& matcher, std::string& out) {
  while (true) {
    TRY(CheckValueSize(
        (out += ConsumeWhile(replacement, [](char c) { return c != '\\'; })).size()));
    if (!Consume(replacement, '\\')) return Ok();
    if (const size_t group =
            replacement.empty() ? Text::npos : Text("&123456789").find(replacement[0]);
        group != Text::npos) {
      out += matcher.group(group).value_or("");
      replacement.remove_prefix(1);
    } else {
      Consume(replacement, '\\');
      out += '\\';
    }
  }
}

// The arguments after the replacement are [start [, n]] [, flags].
Result<Vector> Replace(const Call& call) {
  const bool has_flags =
      call.arguments.size() > 3 && call.arguments.back().type().id != TypeId::kInteger;
  const Call numbers = {call.arguments.first(call.arguments.size() - has_flags), call.rows,
                        call.result_type, call.context};
  return MapRows(call, [&](size_t row) -> Result<std::string> {
    const Text flags = has_flags ? *DatumAt(call.arguments.back(), row) : "";
    const int32_t nth = ArgumentOr(numbers, 4, row, IsGlobal(flags) ? 0 : 1);
    if (nth < 0) return BadParameter(nth);
    Matcher matcher = TRY(Matcher::Open(call, row, flags, ArgumentOr(numbers, 3, row, 1)));
    std::string replaced;
    size_t copied = 0;
    for (bool found = matcher.Skip(std::max(nth, 1)); found; found = nth == 0 && matcher.Next()) {
      replaced += matcher.text().substr(copied, matcher.begin() - copied);
      TRY(AppendReplacement(*DatumAt(call[2], row), matcher, replaced));
      copied = matcher.end();
    }
    return std::move(replaced += matcher.text().substr(copied));
  });
}

Result<std::string> SplitByRegex(const Call& call, size_t row) {
  Matcher matcher = TRY(Matcher::Open(call, row, TRY(FlagsAt(call, 2, row))));
  const Text text = matcher.text();
  ArrayBuilder parts;
  size_t begin = 0;
  while (matcher.Next()) {
    // An empty match at either end, or right after another, splits nothing.
    if (matcher.begin() == text.size() || matcher.end() == begin) continue;
    parts.Add(text.substr(begin, matcher.begin() - begin));
    begin = matcher.end();
    TRY(CheckValueSize(parts.bytes()));
  }
  parts.Add(text.substr(begin));
  return parts.Finish();
}

// An overload for a text and a pattern, and one more for each optional parameter.
void AddWithDefaults(FunctionRegistry::Definition definition, std::initializer_list<Text> optional,
                     Text result, Kernel kernel) {
  std::string parameters = "text, text";
  definition.Add(fmt::format("{} -> {}", parameters, result), kernel);
  for (const Text parameter : optional) {
    definition.Add(fmt::format("{} -> {}", parameters.append(", ").append(parameter), result),
                   kernel);
  }
}

}  // namespace

void RegisterRegex(FunctionRegistry& registry) {
  const auto define_operator = [&](Text symbol, Text description, Kernel kernel) {
    registry.Define(symbol, description)
        .Add("text, text -> bool", kernel)
        .Add("bpchar, text -> bool", kernel);
  };
  define_operator("~", "Whether the regular expression matches anywhere in the text.",
                  Matches<false, false>);
  define_operator("!~", "Whether it does not match.", Matches<false, true>);
  define_operator("~*", "Whether it matches, ignoring case.", Matches<true, false>);
  define_operator("!~*", "Whether it does not match, ignoring case.", Matches<true, true>);
  AddWithDefaults(registry.Define("regexp_like", "Like ~, with flags."), {"text"}, "bool",
                  Matches<false, false>);
  AddWithDefaults(registry.Define("regexp_match", "The groups of the first match, with flags."),
                  {"text"}, "text[]", FirstMatch);
  registry
      .Define("regexp_matches",
              "The groups of the first match, or with the flag g of each, as rows.")
      .AddSet("text, text -> text[]", SetOf<AllMatches>)
      .AddSet("text, text, text -> text[]", SetOf<AllMatches>);
  AddWithDefaults(
      registry.Define("regexp_count", "The number of matches; takes a start and flags."),
      {"int4", "text"}, "int4", Count);
  AddWithDefaults(
      registry.Define("regexp_substr", "The text of a match; takes a start, n, flags and a group."),
      {"int4", "int4", "text", "int4"}, "text", Substr);
  AddWithDefaults(
      registry.Define(
          "regexp_instr",
          "The position of a match; takes a start, n, 1 for its end, flags and a group."),
      {"int4", "int4", "int4", "text", "int4"}, "int4", Instr);
  FunctionRegistry::Definition replace =
      registry.Define("regexp_replace",
                      "The text with the first match replaced, or with the flag g each; takes a "
                      "start, n and flags.");
  for (const Text more : {"", ", text", ", int4", ", int4, int4", ", int4, int4, text"}) {
    replace.Add(fmt::format("text, text, text{} -> text", more), Replace);
  }
  AddWithDefaults(registry.Define("regexp_split_to_array", "The parts between matches."), {"text"},
                  "text[]", [](const Call& call) {
                    return MapRows(call, [&](size_t row) { return SplitByRegex(call, row); });
                  });
  registry.Define("regexp_split_to_table", "The parts between matches, as rows.")
      .AddSet("text, text -> text", SetOf<SplitByRegex>)
      .AddSet("text, text, text -> text", SetOf<SplitByRegex>);
  registry
      .Define("substring",
              "The first match or its first group; with an escape, the marked part of a SIMILAR "
              "pattern.")
      .Add("text, text -> text", Substring)
      .Add("text, text, text -> text", SubstringSimilar);
  registry.Define("similar_to_escape", "A pattern of SIMILAR TO as a regular expression.")
      .Add("text -> text", Scalar<[](Text pattern) { return SimilarToRegex(pattern, "\\"); }>)
      .Add("text, text -> text", Scalar<SimilarToRegex>);
}

}  // namespace colonnade::sql
