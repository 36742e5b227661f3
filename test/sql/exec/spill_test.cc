// Operators that spill, on real threads and files, against the same operators in memory.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/runtime/posix_disk.h"
#include "sql/spill_space.h"
#include "test/sql/exec/threaded_engine.h"
#include "test/support/results.h"
#include "test/support/scratch_directory.h"

namespace colonnade::test {
namespace {

using Queries = std::vector<std::string>;

// The key k is NULL in a twentieth of the rows, and 7 in `hot_share` of them.
void AddKeyedRows(ThreadedEngine& engine, const std::string& table, size_t rows, double hot_share,
                  uint64_t seed) {
  Random random(seed);
  Batch batch{{Vector::Allocate(TypeId::kBigint, rows), Vector::Allocate(TypeId::kBigint, rows),
               Vector::Allocate(TypeId::kText, rows), Vector::Allocate(TypeId::kInteger, rows)},
              rows};
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t key = random.Chance(hot_share) ? 7 : random.Below(rows / 2);
    batch.columns[0].Set(row, Value::Bigint(row));
    batch.columns[1].Set(row, random.Chance(0.05) ? Value() : Value::Bigint(key));
    batch.columns[2].Set(row, random.Chance(0.05)
                                  ? Value()
                                  : Value::Text(std::string(key % 20, 'x') + std::to_string(key)));
    batch.columns[3].Set(row, random.Chance(0.05) ? Value() : Value::Integer(random.Below(100)));
  }
  engine.AddTable(table, {"id", "k", "s", "v"}, std::move(batch));
}

class Spill : public testing::Test {
 protected:
  // Rows may come in any order, unless the query ends in ORDER BY.
  static std::vector<std::string> Answer(ThreadedEngine& engine, const std::string& query) {
    std::vector<std::string> lines =
        engine.Lines("WITH a AS (SELECT * FROM system.a), b AS (SELECT * FROM system.b) " + query);
    const size_t order = query.rfind("ORDER BY");
    if (order == std::string::npos || query.find(')', order) != std::string::npos) {
      std::ranges::sort(lines);
    }
    return lines;
  }

  // `piece_bytes` forces spilling. Without it, the memory limit must.
  void Compare(const Queries& queries, size_t rows, size_t piece_bytes,
               size_t memory_limit = MemoryAccount::kUnlimited) {
    ThreadedEngine in_memory;
    ThreadedEngine spilling(memory_limit);
    spilling.AllowSpills(space, piece_bytes);
    for (ThreadedEngine* engine : {&in_memory, &spilling}) {
      AddKeyedRows(*engine, "a", rows, 0.002, rows);
      AddKeyedRows(*engine, "b", rows / 3 * 2, 0.4, rows + 1);
    }
    for (const std::string& query : queries) {
      const std::vector<std::string> expected = Answer(in_memory, query);
      const std::vector<std::string> actual = Answer(spilling, query);
      ASSERT_FALSE(expected.empty() || expected[0].starts_with("ERROR 4")) << query;
      const auto [wrong, right] = std::ranges::mismatch(actual, expected);
      EXPECT_TRUE(actual == expected)
          << query << "\ngave " << (wrong == actual.end() ? "no more" : *wrong) << "\nand not "
          << (right == expected.end() ? "no more" : *right);
      EXPECT_GT(spilling.TakeSpilledBytes(), 0U) << query;
      EXPECT_EQ(space.used(), 0U) << query;
    }
  }

  const ScratchDirectory directory;
  const std::unique_ptr<Disk> disk = Must(OpenPosixDisk(directory.path()));
  sql::SpillSpace space{*disk};
};

Queries Joins() {
  Queries queries;
  for (const char* sides : {"a x {} JOIN b y", "b x {} JOIN a y"}) {
    for (const char* kind : {"INNER", "LEFT", "RIGHT", "FULL"}) {
      for (const char* on : {"x.k = y.k", "x.s = y.s AND x.v < y.v"}) {
        queries.push_back(fmt::format("SELECT x.id, y.id, y.s FROM {} ON {}",
                                      fmt::format(fmt::runtime(sides), kind), on));
      }
    }
  }
  for (const char* sides : {"a x", "b x"}) {
    const char* other = sides[0] == 'a' ? "b y" : "a y";
    for (const char* test :
         {"EXISTS (SELECT FROM {} WHERE x.k = y.k)",
          "NOT EXISTS (SELECT FROM {} WHERE x.k = y.k AND x.v < y.v)",
          "(x.k IN (SELECT k FROM {})) IS NULL", "x.k NOT IN (SELECT k FROM {} WHERE k > 0)",
          "(x.v > ANY (SELECT v FROM {} WHERE x.k = y.k)) IS NULL",
          "(SELECT v FROM {} WHERE y.id = x.k) > 50", "(SELECT v FROM {} WHERE y.k = x.k) > 50"}) {
      queries.push_back(
          fmt::format("SELECT id FROM {} WHERE {}", sides, fmt::format(fmt::runtime(test), other)));
    }
  }
  return queries;
}

const Queries kSmallJoins = {
    "SELECT a.id, b.id FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.id < b.v - 90",
    "SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.id + b.id < 300)",
};

const Queries kAggregates = {
    "SELECT k, count(*), sum(v), avg(v), min(s), max(id) FROM a GROUP BY k",
    "SELECT DISTINCT s, v FROM b",
    "SELECT count(DISTINCT id), count(DISTINCT s), sum(DISTINCT k), count(*) FROM a",
    ("SELECT k, count(DISTINCT id), count(DISTINCT v) FILTER (WHERE v > 90), max(s) FROM b "
     "GROUP BY k"),
    ("SELECT v % 2, median(k), median(DISTINCT k), mode() WITHIN GROUP (ORDER BY s DESC), "
     "percentile_cont(ARRAY[0.1, 0.55]) WITHIN GROUP (ORDER BY id), "
     "percentile_disc(0.3) WITHIN GROUP (ORDER BY s DESC) FROM a GROUP BY 1"),
    "SELECT k, string_agg(s, ','), array_agg(id), array_agg(v ORDER BY id DESC) FROM a GROUP BY k",
    "SELECT k, v, count(*), count(DISTINCT s) FROM a GROUP BY CUBE (k, v)",
    "SELECT s, v FROM a EXCEPT SELECT s, v FROM b",
    "SELECT s FROM a INTERSECT ALL SELECT s FROM b",
    "SELECT id, s FROM a UNION SELECT id, s FROM b",
};

const Queries kSorts = {
    "SELECT * FROM a ORDER BY s DESC NULLS LAST, v",
    "SELECT id, s FROM b ORDER BY k",  // Ties keep their order.
    "SELECT * FROM a ORDER BY v, id DESC LIMIT 1000000 OFFSET 5",
    "SELECT s FROM (SELECT * FROM a LIMIT 1000000) x WHERE v > 3",
    ("SELECT * FROM (WITH c AS (SELECT id, s, v FROM a WHERE k > 3) SELECT id, s FROM c "
     "UNION ALL SELECT v, s FROM c) x"),
};

Queries Windows() {
  Queries queries;
  for (const std::string partition : {"", "PARTITION BY k"}) {
    queries.push_back(fmt::format(
        "SELECT id, row_number() OVER w, rank() OVER w, dense_rank() OVER w, percent_rank() OVER "
        "w, "
        "cume_dist() OVER w, ntile(7) OVER w, lag(s) OVER w, lead(id, v, -1::bigint) OVER w "
        "FROM b WINDOW w AS ({} ORDER BY v)",
        partition));
    for (const char* frame :
         {"", "ROWS UNBOUNDED PRECEDING", "ROWS BETWEEN 300 PRECEDING AND 2 PRECEDING",
          "RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE TIES",
          "GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
          "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP"}) {
      queries.push_back(fmt::format(
          "SELECT id, sum(id) OVER w, count(*) FILTER (WHERE id % 3 = 0) OVER w, max(s) OVER w, "
          "last_value(s) OVER w, nth_value(id, 2) OVER w FROM b "
          "WINDOW w AS ({} ORDER BY v DESC {})",
          partition, frame));
    }
  }
  return queries;
}

TEST_F(Spill, JoinsOfEveryKind) {
  Compare(Joins(), 3000, 16 << 10);
  Compare(kSmallJoins, 600, 8 << 10);
}

TEST_F(Spill, AggregatesAndSetOperations) {
  Compare(kAggregates, 300, 1 << 10);
  Compare(kAggregates, 12'000, 256 << 10);
}

TEST_F(Spill, SortsAndStoredRows) { Compare(kSorts, 20'000, 64 << 10); }

TEST_F(Spill, Windows) { Compare(Windows(), 3000, 64 << 10); }

TEST_F(Spill, LittleMemoryIsEnough) {
  Queries queries = {
      "SELECT count(*), sum(a.v), max(b.s) FROM a FULL JOIN b ON a.id = b.k",
      "SELECT count(*), sum(b.id) FROM a JOIN b ON a.id = b.id JOIN a c ON c.id = b.k",
      ("SELECT sum(n * id), max(t) FROM (SELECT id, row_number() OVER w n, sum(v) OVER w t FROM a "
       "WINDOW w AS (ORDER BY s, id)) x"),
      kAggregates[0],
      kAggregates[2],
      kAggregates[4],
      kAggregates[5],
      kSorts[0],
      kSorts[2]};
  Compare(queries, 60'000, 0, size_t{4} << 20);
}

TEST_F(Spill, WhatCannotSpillFailsAndLeavesNothing) {
  ThreadedEngine engine(size_t{4} << 20);
  engine.AllowSpills(space);
  engine.AddNumbers("t", 400'000);
  for (const char* query :
       {"SELECT string_agg(repeat('x', 20) || n, '') FROM system.t",
        "SELECT length(repeat(repeat('x', 1000), 5000 + n::int)) FROM system.t"}) {
    EXPECT_EQ(engine.Lines(query), std::vector<std::string>{"ERROR 53200"}) << query;
    EXPECT_EQ(engine.memory().used() + space.used(), 0U);
  }
  EXPECT_EQ(engine.Lines(
                "SELECT max(length(repeat(repeat('x', 100), n::int))) FROM system.t WHERE n < 300"),
            std::vector<std::string>{"29900"});
}

TEST_F(Spill, TheLimitOnSpaceFailsTheQuery) {
  ThreadedEngine engine(size_t{4} << 20);
  engine.AllowSpills(space);
  engine.AddNumbers("t", 400'000);
  space.set_limit(100'000);
  EXPECT_EQ(engine.Lines("SELECT n FROM system.t ORDER BY -n"),
            std::vector<std::string>{"ERROR 53100"});
  EXPECT_EQ(engine.memory().used() + space.used(), 0U);
}

TEST_F(Spill, LeftoverFilesGoAtTheStart) {
  const std::filesystem::path left = directory.path() + "/spill/17";
  std::filesystem::create_directory(left.parent_path());
  std::ofstream(left) << "rows";
  const sql::SpillSpace restarted(*disk);
  EXPECT_FALSE(std::filesystem::exists(left));
}

}  // namespace
}  // namespace colonnade::test
