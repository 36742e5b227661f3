#include "catalog/column_place.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace colonnade::catalog {
namespace {

struct WithId {
  ColumnId id;
};

TEST(PlaceOfColumn, FindsEachIdWhateverTheGapsAndTheOrder) {
  const std::vector<std::vector<uint32_t>> layouts = {
      {}, {1, 2, 3}, {2, 5, 6, 9}, {7, 1, 8, 3}, {4, 3, 2, 1}, {1, UINT32_MAX, 2}};
  for (const std::vector<uint32_t>& ids : layouts) {
    std::vector<WithId> columns;
    for (const uint32_t id : ids) columns.push_back({ColumnId{id}});
    for (uint32_t id = UINT32_MAX; id != 12; ++id) {
      const size_t expected = std::ranges::find(ids, id) - ids.begin();
      EXPECT_EQ(PlaceOfColumn(columns, ColumnId{id}).value_or(ids.size()), expected) << id;
    }
  }
}

}  // namespace
}  // namespace colonnade::catalog
