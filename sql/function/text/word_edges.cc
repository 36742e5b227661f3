#include "sql/function/text/word_edges.h"

#include <array>

#include "base/types/ascii.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

// The length of the character, range or class at the start if it is all word characters, or 0.
size_t WordPartLength(Text text) {
  constexpr std::array<Text, 8> kClasses = {"\\w",       "\\d",       "[:alnum:]", "[:alpha:]",
                                            "[:digit:]", "[:lower:]", "[:upper:]", "[:word:]"};
  for (const Text name : kClasses) {
    if (text.starts_with(name)) return name.size();
  }
  if (text.size() < 3 || text[1] != '-') return IsAlphanumeric(text[0]) || text[0] == '_' ? 1 : 0;
  const auto within = [&](char low, char high) {
    return text[0] >= low && text[0] <= text[2] && text[2] <= high;
  };
  return within('a', 'z') || within('A', 'Z') || within('0', '9') ? 3 : 0;
}

bool MatchesOnlyWordCharacters(Text atom) {
  if (atom.starts_with('[')) atom = atom.substr(1, atom.size() - 2);
  while (!atom.empty()) {
    const size_t length = WordPartLength(atom);
    if (length == 0) return false;
    atom.remove_prefix(length);
  }
  return true;
}

}  // namespace

WordEdges::State WordEdges::Either(State a, State b) {
  return {a.needs_word || b.needs_word, a.after_word && b.after_word};
}

void WordEdges::Add(Text item) {
  if (item == "\\m" || item == "[[:<:]]") {
    now_.needs_word = true;
  } else if (item == "\\M" || item == "[[:>:]]") {
    exact_ &= now_.after_word;
  } else if (item[0] == '(') {
    groups_.push_back({now_});
    now_.after_word = false;  // The group may repeat.
  } else if (item == "|") {
    exact_ &= groups_.size() > 1 || !now_.needs_word;
    groups_.back().after = Either(groups_.back().after, now_);
    now_ = {.needs_word = groups_.back().before.needs_word};
  } else if (item == ")") {
    now_ = Either(groups_.back().after, now_);
    before_atom_ = groups_.back().before;
    groups_.pop_back();
  } else if (item.find_first_of("*+?{") == 0 && item != "{") {
    exact_ &= !now_.needs_word;
    if (item[0] == '*' || item[0] == '?' || item.starts_with("{0"))
      now_ = Either(now_, before_atom_);
  } else {
    const bool is_word = MatchesOnlyWordCharacters(item);
    exact_ &= is_word || !now_.needs_word;
    before_atom_ = now_;
    now_ = {.after_word = is_word};
  }
}

}  // namespace colonnade::sql
