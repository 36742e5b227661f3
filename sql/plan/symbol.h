#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/types/type.h"

namespace colonnade::sql {

// A column of a plan. Its id is unique within the query, so a plan can be rearranged without
// renumbering anything.
struct Symbol {
  friend bool operator==(Symbol a, Symbol b) { return a.id == b.id; }
  friend bool operator<(Symbol a, Symbol b) { return a.id < b.id; }

  uint32_t id = 0;
  Type type;
};

using Symbols = std::vector<Symbol>;
using SymbolSet = std::set<Symbol>;

// Hands out a query's symbols. The names are only for EXPLAIN.
class SymbolTable {
 public:
  Symbol Add(Type type, std::string name = {}) {
    names_.push_back(std::move(name));
    return {static_cast<uint32_t>(names_.size() - 1), type};
  }
  Symbol AddLike(Symbol symbol) { return Add(symbol.type, names_[symbol.id]); }

  const std::string& name(Symbol symbol) const { return names_[symbol.id]; }
  size_t size() const { return names_.size(); }

 private:
  std::vector<std::string> names_;
};

}  // namespace colonnade::sql
