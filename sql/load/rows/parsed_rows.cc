#include "sql/load/rows/parsed_rows.h"

#include <iterator>
#include <utility>

#include "sql/load/load.h"

namespace colonnade::sql::load {

void ParsedRows::Note(uint32_t position, Fault fault) {
  ++rejected;
  faults.emplace(position, std::move(fault));
  if (faults.size() > kMaxKeptRejects) faults.erase(std::prev(faults.end()));
}

void ParsedRows::Reject(size_t row, std::string_view column, Error error) {
  is_rejected_.resize(positions.size());
  if (is_rejected_[row]) return;
  is_rejected_[row] = true;
  Note(positions[row], {std::string(column), std::move(error)});
}

void ParsedRows::RejectRecord(uint32_t position, Error error) {
  Note(position, {"", std::move(error)});
}

void ParsedRows::DropRejected() {
  if (is_rejected_.empty()) return;
  is_rejected_.resize(positions.size());
  std::vector<uint32_t> kept;
  for (size_t row = 0; row < batch.rows; ++row) {
    if (is_rejected_[row]) continue;
    positions[kept.size()] = positions[row];
    kept.push_back(row);
  }
  positions.resize(kept.size());
  batch = batch.Gather(kept);
  for (auto& [column, flags] : absent) flags = flags.Gather(kept);
  is_rejected_.clear();
}

}  // namespace colonnade::sql::load
