#include "base/persistent_map.h"

#include <gtest/gtest.h>

#include <map>
#include <vector>

#include "base/random.h"

namespace colonnade {
namespace {

std::map<int, int> Contents(const PersistentMap<int, int>& map) {
  std::map<int, int> contents;
  for (const auto& [key, value] : map) {
    EXPECT_TRUE(contents.empty() || contents.rbegin()->first < key);
    contents[key] = value;
  }
  return contents;
}

TEST(PersistentMap, MatchesAPlainMapAndLeavesItsCopiesAlone) {
  Random random(1);
  PersistentMap<int, int> map;
  std::map<int, int> model;
  std::vector<std::pair<PersistentMap<int, int>, std::map<int, int>>> copies;
  for (int step = 0; step < 60000; ++step) {
    const int key = static_cast<int>(random.Below(1500));
    const bool growing = step / 15000 % 2 == 0;
    if (growing && random.Chance(0.7)) {
      map.Set(key, step);
      model[key] = step;
    } else {
      map.Erase(key);
      model.erase(key);
    }
    ASSERT_EQ(map.size(), model.size());
    const int sought = static_cast<int>(random.Below(1500));
    ASSERT_EQ(map.contains(sought), model.contains(sought));
    const auto bound = model.lower_bound(sought);
    ASSERT_EQ(map.LowerBound(sought) == map.end(), bound == model.end());
    if (bound != model.end()) ASSERT_EQ(map.LowerBound(sought)->second, bound->second);
    if (step % 1000 == 0) copies.emplace_back(map, model);
  }
  for (const auto& [copy, expected] : copies) EXPECT_EQ(Contents(copy), expected);
}

}  // namespace
}  // namespace colonnade
