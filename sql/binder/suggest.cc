#include "sql/binder/suggest.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/types/ascii.h"

namespace colonnade::sql {
namespace {

bool Alike(char a, char b) { return ToLower(a) == ToLower(b); }

// The insertions, deletions, replacements and swaps of neighbours between the two, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = above[j - 1] + (Alike(a[i - 1], b[j - 1]) ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replaced});
      if (i > 1 && j > 1 && Alike(a[i - 1], b[j - 2]) && Alike(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

Suggestion::Suggestion(std::string_view misspelt)
    : misspelt_(misspelt), distance_to_beat_(std::min<size_t>(misspelt.size() / 3, 3) + 1) {}

void Suggestion::Consider(std::string_view candidate, std::string_view qualifier) {
  const size_t distance = EditDistance(misspelt_, candidate);
  if (distance >= distance_to_beat_) return;
  distance_to_beat_ = distance;
  hint_ = fmt::format(
      "did you mean \"{}{}{}\"?{}", qualifier, qualifier.empty() ? "" : ".", candidate,
      candidate != Lowered(candidate) ? " A name with capitals needs its double quotes." : "");
}

Error Suggestion::AddTo(const Error& error) const {
  return hint_.empty() ? error : error.WithHint(hint_);
}

}  // namespace colonnade::sql
