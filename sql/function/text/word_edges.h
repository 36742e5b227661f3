#pragma once

#include <string_view>
#include <vector>

namespace colonnade::sql {

// RE2 has only \b, which matches at either edge of a word. It can stand for \m where a word
// character must follow, and for \M where one must precede. This follows a pattern item by item to
// find out whether that is so.
class WordEdges {
 public:
  // The item as written: an atom, a whole quantifier, a bar or a parenthesis. These must balance.
  void Add(std::string_view item);
  bool AreExact() const { return exact_ && !now_.needs_word; }

 private:
  struct State {
    bool needs_word = false;  // A \m may have matched here.
    bool after_word = false;  // The last character is certainly of a word.
  };
  struct Group {
    State before;
    State after = {.after_word = true};  // Of the alternatives so far.
  };

  static State Either(State a, State b);

  State now_;
  State before_atom_;
  std::vector<Group> groups_ = {Group()};
  bool exact_ = true;
};

}  // namespace colonnade::sql
