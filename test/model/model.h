#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/ids.h"

// The naive twin of one table: (id bigint, day int, u text, v int) and some added text columns.
namespace colonnade::model {

// The days from 10 * k to 10 * k + 9 belong to partition k.
inline constexpr int kPartitions = 4;

struct Row {
  int partition() const { return static_cast<int>(day / 10); }

  int64_t id = 0;
  int64_t day = 0;
  std::optional<std::string> u;
  int64_t v = 0;
  std::vector<std::string> added;
  Version version = 0;  // Zero until it commits.
};

struct AddedColumn {
  std::string name;
  std::string default_text;  // "NULL" for none.
};

struct Contents {
  std::vector<std::string> columns;
  std::multiset<std::string> rows;  // As LineOf writes them.
};

struct Table {
  enum class Partitioning : uint8_t { kNone, kRange, kList };

  bool is_partitioned() const { return partitioning != Partitioning::kNone; }
  bool HaveSameKey(const Row& a, const Row& b) const {
    return a.id == b.id && (!keys_have_day || a.day == b.day);
  }
  std::string KeySql(const std::string& column) const;
  std::string BoundsSql(int partition) const;
  Row NewRow(int64_t id, int64_t day, std::optional<std::string> u, int64_t v) const;

  // The SQLSTATEs of the rules that the rows break.
  std::set<std::string> Violations() const;
  Contents contents() const;

  std::string name = "t";
  bool exists = true;
  bool read_only = false;
  bool splits = false;  // By itself, at any time.
  bool keys_have_day = false;
  bool has_primary_key = false;
  bool has_unique_u = false;
  bool is_v_bigint = false;
  Partitioning partitioning = Partitioning::kNone;
  std::set<int> partitions;
  std::map<int, std::vector<Row>> dropped_partitions;  // Those that UNDROP is sure to restore.
  std::vector<AddedColumn> added;
  std::vector<Row> rows;
};

// With "|" between the values.
std::string LineOf(const Row& row);

}  // namespace colonnade::model
