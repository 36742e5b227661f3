#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "catalog/table.h"

// What a change of definition needs done with rows. The node does it after the statement's changes,
// in the same transaction, and also for the rows that others write until that commits.
namespace colonnade::sql {

struct Query;

// A table, or one partition of it, as the statement's changes leave it.
struct TablePlace {
  ObjectId parent{};
  std::string name;
  std::optional<std::string> partition;
};

struct RowPass {
  // As it was before the changes, with only the partitions that are to be read.
  std::shared_ptr<const catalog::Table> source;
  // Reads the source, and fails on a row that does not fit. It yields the columns of the target, if
  // there is one, and then the version, tablet and id of the row that it read.
  std::shared_ptr<const Query> rows;
  std::optional<TablePlace> target;  // Its tablets are new.
  bool keeps_versions = true;
};

// No two rows of the table may share one of these keys.
struct KeyCheck {
  // With a partition, that has just joined the table. Otherwise a pass has filled all of it.
  TablePlace table;
  std::vector<std::string> keys;
  ObjectId donor{};  // The table from which the partition came.
};

struct TableWork {
  std::vector<RowPass> passes;
  std::optional<KeyCheck> key_check;
};

}  // namespace colonnade::sql
