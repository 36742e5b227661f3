#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "test/support/results.h"
#include "test/support/sim/cluster.h"

namespace colonnade::model {
namespace {

class Compaction : public testing::Test {
 protected:
  Compaction() { Run("CREATE TABLE t (id int PRIMARY KEY, v int) WITH (tablets = 1)"); }

  Version Run(const std::string& sql) { return test::Must(cluster.Sql(0, sql)).response.version; }
  // The table's first, which may have been frozen since.
  catalog::Tablet tablet() { return *cluster.node(0)->catalog()->tablets.begin()->second; }
  size_t CountFiles() {
    return std::ranges::count_if(cluster.host(0).disk().Files(),
                                 [](const auto& file) { return file.first.ends_with(".seg"); });
  }

  sim::Cluster cluster{1};
};

TEST_F(Compaction, AHotRowLeavesFewPartsAndFewDeadRows) {
  Run("ALTER SYSTEM SET flush_batches = 8");
  Run("ALTER SYSTEM SET retired_part_grace = '100ms'");
  const Version first = Run("INSERT INTO t SELECT i, 0 FROM generate_series(1, 100) i");
  for (int update = 0; update < 400; ++update) {
    Run("UPDATE t SET v = v + 1 WHERE id = 7");
    cluster.world().RunFor(20ms);
    ASSERT_LT(tablet().parts.size(), 60);
    ASSERT_LT(tablet().marks, 40);
  }
  EXPECT_TRUE(cluster.world().RunUntil([&] { return CountFiles() <= tablet().parts.size(); }));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*), sum(v) FROM t"), "100|400");
  EXPECT_EQ(cluster.Query(0, fmt::format("SELECT sum(v) FROM t FOR VERSION AS OF {}", first)), "0");
}

TEST_F(Compaction, DeletedRowsAreReclaimedUnaskedAndLeaveWithTheHistory) {
  const Version full = Run("INSERT INTO t SELECT i, 1 FROM generate_series(1, 50000) i");
  Run("DELETE FROM t WHERE id % 10 = 0");
  ASSERT_TRUE(cluster.world().RunUntil([&] { return tablet().marks == 0; }, 10s));
  EXPECT_EQ(tablet().rows, 45000);
  EXPECT_EQ(tablet().past_rows, 5000);
  EXPECT_EQ(cluster.Query(0, fmt::format("SELECT sum(v) FROM t FOR VERSION AS OF {}", full)),
            "50000");
  EXPECT_EQ(cluster.Query(0, "SELECT id FROM t WHERE id IN (49990, 49991)"), "49991");

  Run("ALTER SYSTEM SET history_retention = '1s'");
  EXPECT_TRUE(cluster.world().RunUntil([&] { return tablet().past_rows == 0; }, 120s));
}

TEST_F(Compaction, OptimizeReclaimsEvenOneRow) {
  Run("INSERT INTO t SELECT i, 1 FROM generate_series(1, 50000) i");
  Run("DELETE FROM t WHERE id = 5");
  Run("OPTIMIZE TABLE t");
  EXPECT_EQ(tablet().marks + tablet().batches, 0);
  EXPECT_EQ(tablet().rows, 49999);
}

TEST_F(Compaction, ADroppedTableIsFlushedAndCanReturn) {
  Run("INSERT INTO t VALUES (1, 1), (2, 2)");
  Run("DELETE FROM t WHERE id = 1");
  Run("DROP TABLE t");
  EXPECT_TRUE(cluster.world().RunUntil([&] { return tablet().batches == 0; }, 10s));
  Run("UNDROP TABLE t");
  EXPECT_EQ(cluster.Query(0, "SELECT * FROM t"), "2|2");
}

}  // namespace
}  // namespace colonnade::model
