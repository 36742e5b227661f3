#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/ids.h"

namespace colonnade::catalog {

// Where the column with that id is. Ids mostly count up, with gaps where columns were dropped, so
// the search goes down from the place that it would have without gaps.
template <typename Column>
std::optional<size_t> PlaceOfColumn(const std::vector<Column>& columns, ColumnId id) {
  const size_t count = columns.size();
  if (count == 0) return std::nullopt;
  size_t place = std::min<size_t>(Raw(id) - Raw(columns.front().id), count - 1);
  for (size_t tried = 0; tried < count; ++tried, place = (place == 0 ? count : place) - 1) {
    if (columns[place].id == id) return place;
  }
  return std::nullopt;
}

}  // namespace colonnade::catalog
