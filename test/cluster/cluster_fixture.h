#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>

#include "test/support/results.h"
#include "test/support/sim/cluster.h"

namespace colonnade::node {

using sim::Crash;
using test::CodeOf;
using test::Must;
using testing::HasSubstr;
using testing::StartsWith;

// Rows of (id bigint, note text) for the ids in [first, first + count). They compress badly.
inline std::string Csv(int64_t first, int64_t count) {
  std::string csv = "id,note\n";
  for (int64_t id = first; id < first + count; ++id) {
    csv += fmt::format("{},{:x}\n", id, Random(id).Next());
  }
  return csv;
}

// Enough rows to travel as a segment.
inline constexpr int64_t kBulk = 20'000;

inline std::map<std::string, std::string> SegmentFiles(sim::Cluster& cluster, size_t node) {
  std::map<std::string, std::string> files;
  for (const auto& [path, bytes] : cluster.host(node).disk().Files()) {
    if (path.ends_with(".seg")) files[path] = bytes;
  }
  return files;
}

inline void RemoveFiles(sim::SimDisk& disk, std::string_view prefix) {
  for (const auto& [path, bytes] : disk.Files()) {
    if (path.starts_with(prefix)) Must(disk.Remove(path));
  }
}

// Asks again, in simulated time, until the answer is the expected one or a minute has passed.
inline testing::AssertionResult Becomes(sim::Cluster& cluster, size_t node, const std::string& sql,
                                        const std::string& expected) {
  std::string answer;
  for (int tries = 0; tries < 300 && answer != expected; ++tries) {
    cluster.world().RunFor(200ms);
    answer = cluster.Query(node, sql);
  }
  return testing::AssertionResult(answer == expected) << sql << " gave " << answer;
}

inline testing::AssertionResult BecomesHealthy(sim::Cluster& cluster, size_t node) {
  return Becomes(cluster, node, "SELECT count(*) FROM system.tablets WHERE health <> 'healthy'",
                 "0");
}

// Three nodes with a table t (id bigint, note text).
class ClusterTest : public testing::Test {
 protected:
  ClusterTest() { Run("CREATE TABLE t (id bigint NOT NULL, note text)"); }

  void Run(const std::string& sql, size_t node = 0) { Must(cluster.Sql(node, sql)); }
  std::string Totals(size_t node) {
    return cluster.Query(node, "SELECT count(*), count(DISTINCT id), max(id) FROM t");
  }
  // What Totals gives for the ids 0 to count - 1.
  static std::string TotalsOf(int64_t count) {
    return fmt::format("{0}|{0}|{1}", count, count - 1);
  }
  void InsertEach(int64_t first, int64_t count, size_t node = 0) {
    for (int64_t id = first; id < first + count; ++id)
      Run(fmt::format("INSERT INTO t VALUES ({})", id), node);
  }

  sim::Cluster cluster{3};
};

}  // namespace colonnade::node
