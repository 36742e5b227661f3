#include "sql/load/preview.h"

#include <algorithm>
#include <iterator>

#include "base/types/json.h"

namespace colonnade::sql {
namespace {

constexpr size_t kShownRows = 10;

}  // namespace

Status Preview::Consume(Batch batch, uint64_t order) {
  const std::lock_guard lock(mutex_);
  for (size_t row = 0; row < std::min(batch.rows, kShownRows); ++row) {
    rows_.emplace(order, batch.Slice(row, 1));
    if (rows_.size() > kShownRows) rows_.erase(std::prev(rows_.end()));
  }
  return Ok();
}

std::string Preview::ToJson(const catalog::Table& table) const {
  std::string json = "[";
  for (const auto& [order, row] : rows_) {
    json += json.size() == 1 ? "{" : ", {";
    for (size_t i = 0; i < row.columns.size(); ++i) {
      if (i > 0) json += ", ";
      AppendJsonString(table.columns[i].name, json);
      json += ": ";
      AppendAsJson(row.columns[i].type(), DatumAt(row.columns[i], 0), json);
    }
    json += '}';
  }
  return json + ']';
}

}  // namespace colonnade::sql
