#include "test/model/model.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

namespace colonnade::model {

std::string Table::KeySql(const std::string& column) const {
  return fmt::format("({}{})", column, keys_have_day ? ", day" : "");
}

std::string Table::BoundsSql(int partition) const {
  if (partitioning == Partitioning::kRange) {
    return fmt::format("FOR VALUES FROM ({}) TO ({})", 10 * partition, 10 * partition + 10);
  }
  std::vector<int> days(10);
  std::iota(days.begin(), days.end(), 10 * partition);
  return fmt::format("FOR VALUES IN ({})", fmt::join(days, ", "));
}

Row Table::NewRow(int64_t id, int64_t day, std::optional<std::string> u, int64_t v) const {
  Row row = {id, day, std::move(u), v};
  for (const AddedColumn& column : added) row.added.push_back(column.default_text);
  return row;
}

std::set<std::string> Table::Violations() const {
  std::set<std::string> codes;
  std::set<std::pair<int64_t, int64_t>> ids;
  std::set<std::pair<std::string, int64_t>> us;
  for (const Row& row : rows) {
    const int64_t day = keys_have_day ? row.day : 0;
    if (is_partitioned() && !partitions.contains(row.partition())) codes.insert("23514");
    if (row.v < 0) codes.insert("23514");
    if (has_primary_key && !ids.emplace(row.id, day).second) codes.insert("23505");
    if (has_unique_u && row.u && !us.emplace(*row.u, day).second) codes.insert("23505");
  }
  return codes;
}

Contents Table::contents() const {
  Contents all = {{"id", "day", "u", "v"}};
  for (const AddedColumn& column : added) all.columns.push_back(column.name);
  if (!exists) return all;
  for (const Row& row : rows) all.rows.insert(LineOf(row));
  return all;
}

std::string LineOf(const Row& row) {
  std::string line = fmt::format("{}|{}|{}|{}", row.id, row.day, row.u.value_or("NULL"), row.v);
  for (const std::string& value : row.added) line += "|" + value;
  return line;
}

}  // namespace colonnade::model
