#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/types/calendar.h"
#include "base/types/value.h"
#include "base/vector/batch.h"
#include "catalog/catalog.h"
#include "sql/result_column.h"

// For the small results that a node makes up itself, row by row.
namespace colonnade::node {

using Rows = std::vector<std::vector<Value>>;

inline Value Count(uint64_t count) { return Value::Bigint(static_cast<int64_t>(count)); }

inline Value WallTime(int64_t micros_since_1970) {
  return Value::Of(TypeId::kTimestampTz, micros_since_1970 - kTimestampEpochMicros);
}

// NULL for a node that has left the cluster.
inline Value AddressOf(const catalog::Catalog& catalog, NodeId node) {
  const catalog::Member* member = catalog.members.Find(node);
  return member == nullptr ? Value() : Value::Text(member->address);
}

inline Batch ToBatch(std::span<const sql::ResultColumn> columns, const Rows& rows) {
  Batch batch{.rows = rows.size()};
  for (size_t column = 0; column < columns.size(); ++column) {
    Vector& values =
        batch.columns.emplace_back(Vector::Allocate(columns[column].type, rows.size()));
    for (size_t row = 0; row < rows.size(); ++row) values.Set(row, rows[row][column]);
  }
  return batch;
}

}  // namespace colonnade::node
