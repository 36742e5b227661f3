// The operators on real threads and many morsels, against what plain loops give.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/random.h"
#include "test/sql/exec/threaded_engine.h"

namespace colonnade::test {
namespace {

using Lines = std::vector<std::string>;
using Number = std::optional<int64_t>;

struct Row {
  int64_t id;
  Number key;
  std::string name;
  int64_t amount;
};

std::string Text(Number number) { return number ? std::to_string(*number) : "NULL"; }

Lines Sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

// How keys are spread decides between the direct arrays and the hash tables.
struct Shape {
  int64_t distinct_keys;
  int64_t key_step;
};

class ParallelTest : public testing::TestWithParam<Shape> {
 protected:
  // NULL keys appear only late, when tables have been laid out without room for them.
  std::vector<Row> AddTable(const std::string& table, size_t count) {
    std::vector<Row> rows;
    Batch batch{{Vector::Allocate(TypeId::kBigint, count), Vector::Allocate(TypeId::kBigint, count),
                 Vector::Allocate(TypeId::kText, count), Vector::Allocate(TypeId::kBigint, count)},
                count};
    for (size_t i = 0; i < count; ++i) {
      const int64_t key = random_.Between(-5, GetParam().distinct_keys) * GetParam().key_step;
      const Row& row = rows.emplace_back(
          i, i > count / 2 && random_.Chance(0.01) ? Number() : key,
          std::string(random_.Below(3) * 7, 'n') + std::to_string(random_.Below(3)),
          random_.Between(-1000, 1000));
      batch.columns[0].Set(i, Value::Bigint(row.id));
      batch.columns[1].Set(i, row.key ? Value::Bigint(*row.key) : Value());
      batch.columns[2].SetString(i, row.name);
      batch.columns[3].Set(i, Value::Bigint(row.amount));
    }
    engine_.AddTable(table, {"id", "key", "name", "amount"}, batch);
    return rows;
  }

  Random random_{static_cast<uint64_t>(GetParam().distinct_keys)};
  ThreadedEngine engine_;
  const std::vector<Row> rows_ = AddTable("t", 70'000);
};

TEST_P(ParallelTest, Groups) {
  struct Group {
    int64_t count = 0;
    int64_t sum = 0;
    std::set<std::string> names;
  };
  std::map<Number, Group> groups;
  for (const Row& row : rows_) {
    Group& group = groups[row.key];
    ++group.count;
    group.sum += row.amount;
    group.names.insert(row.name);
  }
  Lines expected;
  for (const auto& [key, group] : groups) {
    expected.push_back(fmt::format("{}|{}|{}|{}|{}|{}", Text(key), group.count, group.sum,
                                   *group.names.rbegin(), group.names.size(),
                                   fmt::join(group.names, ",")));
  }
  EXPECT_EQ(Sorted(engine_.Lines("SELECT key, count(*), sum(amount), max(name), "
                                 "count(DISTINCT name), string_agg(DISTINCT name, ',') "
                                 "FROM system.t GROUP BY key")),
            Sorted(expected));
}

TEST_P(ParallelTest, SortsAndKeepsTheTop) {
  std::vector<Row> sorted = rows_;
  std::ranges::sort(sorted, {}, [](const Row& row) {
    return std::tuple<const std::string&, Number, int64_t>(
        row.name, row.key ? Number(-*row.key) : Number(), row.id);
  });
  Lines expected;
  for (const Row& row : sorted) expected.push_back(Text(row.id));
  const std::string query = "SELECT id FROM system.t ORDER BY name, key DESC, id";
  EXPECT_EQ(engine_.Lines(query), expected);
  EXPECT_EQ(engine_.Lines(query + " LIMIT 300 OFFSET 20"),
            Lines(expected.begin() + 20, expected.begin() + 320));
}

TEST_P(ParallelTest, JoinsOfEveryKind) {
  const std::vector<Row> others = AddTable("u", std::min<size_t>(GetParam().distinct_keys, 40'000));
  std::multimap<int64_t, const Row*> by_key;
  for (const Row& other : others) {
    if (other.key) by_key.emplace(*other.key, &other);
  }
  int64_t pairs = 0;
  int64_t checksum = 0;
  std::set<int64_t> matched;
  std::set<int64_t> others_matched;
  for (const Row& row : rows_) {
    if (!row.key) continue;
    for (auto [it, end] = by_key.equal_range(*row.key); it != end; ++it) {
      if (row.amount >= it->second->amount) continue;
      ++pairs;
      checksum += row.id ^ it->second->id;
      matched.insert(row.id);
      others_matched.insert(it->second->id);
    }
  }
  const size_t unmatched = rows_.size() - matched.size();
  const size_t others_unmatched = others.size() - others_matched.size();
  const std::string on = "t.key = u.key AND t.amount < u.amount";
  for (const auto& [kind, padded] :
       std::map<std::string, size_t>{{"INNER", 0},
                                     {"LEFT", unmatched},
                                     {"RIGHT", others_unmatched},
                                     {"FULL", unmatched + others_unmatched}}) {
    EXPECT_EQ(
        engine_.Lines(fmt::format(
            "SELECT count(*), sum(t.id # u.id) FROM system.t {} JOIN system.u ON {}", kind, on)),
        Lines{fmt::format("{}|{}", pairs + padded, checksum)})
        << kind;
  }
  const auto count = [&](std::string_view outer, std::string_view test, std::string_view inner) {
    return engine_.Lines(
        fmt::format("SELECT count(*) FROM system.{} WHERE {} (SELECT FROM system.{} WHERE {})",
                    outer, test, inner, on));
  };
  EXPECT_EQ(count("t", "EXISTS", "u"), Lines{Text(matched.size())});
  EXPECT_EQ(count("t", "NOT EXISTS", "u"), Lines{Text(unmatched)});
  EXPECT_EQ(count("u", "EXISTS", "t"), Lines{Text(others_matched.size())});
  EXPECT_EQ(count("u", "id < 0 OR NOT EXISTS", "t"), Lines{Text(others_unmatched)});
}

TEST_P(ParallelTest, Windows) {
  std::map<Number, std::vector<int64_t>> amounts;
  Lines expected;
  for (const Row& row : rows_) {
    std::vector<int64_t>& seen = amounts[row.key];
    seen.push_back(row.amount);
    const auto frame = std::span(seen).last(std::min<size_t>(seen.size(), 41));
    expected.push_back(fmt::format("{}|{}|{}", row.id, seen.size(),
                                   std::accumulate(frame.begin(), frame.end(), int64_t{0})));
  }
  EXPECT_EQ(engine_.Lines("SELECT id, count(*) OVER w, sum(amount) OVER (w ROWS 40 PRECEDING) "
                          "FROM system.t WINDOW w AS (PARTITION BY key ORDER BY id) ORDER BY id"),
            expected);
}

INSTANTIATE_TEST_SUITE_P(Keys, ParallelTest,
                         testing::Values(Shape{40, 1}, Shape{30'000, 1},
                                         Shape{50'000, 1'000'000'007}));

TEST(ParallelAggregation, MergesTablesThatOverflowed) {
  ThreadedEngine engine;
  EXPECT_EQ(engine.Lines("SELECT count(*), min(n), max(n), sum(odd) FROM (SELECT count(*) AS n, "
                         "count(DISTINCT i) FILTER (WHERE i < 10) AS odd "
                         "FROM generate_series(0, 599999) i GROUP BY i % 300000) g"),
            Lines{"300000|2|2|10"});
}

TEST(ParallelAggregation, RollsUpManyGroups) {
  ThreadedEngine engine;
  engine.AddNumbers("t", 150'000);
  EXPECT_EQ(engine.Lines("SELECT level, count(*), sum(total), max(kinds) FROM ("
                         "SELECT grouping(n % 10, n % 50000) AS level, count(*) AS total, "
                         "count(DISTINCT n % 3) AS kinds FROM system.t "
                         "GROUP BY ROLLUP (n % 10, n % 50000)) g GROUP BY 1 ORDER BY 1"),
            (Lines{"0|50000|150000|3", "1|10|150000|3", "3|1|150000|3"}));
}

TEST(ParallelAggregation, SketchesComeClose) {
  ThreadedEngine engine;
  engine.AddNumbers("t", 200'000);
  EXPECT_EQ(engine.Lines("SELECT approx_count_distinct(n) BETWEEN 194000 AND 206000, "
                         "approx_count_distinct(n % 1000) BETWEEN 980 AND 1020, "
                         "approx_quantile(n * 7919 % 200000, 0.9) BETWEEN 179500 AND 180500 "
                         "FROM system.t"),
            Lines{"t|t|t"});
}

}  // namespace
}  // namespace colonnade::test
