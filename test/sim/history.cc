#include "test/sim/history.h"

#include <algorithm>

#include "base/random.h"

namespace colonnade::sim {
namespace {

uint64_t PaddingLength(WriteId write, uint64_t n) { return 1 + (write * 7 + n * 13) % 29; }

}  // namespace

std::string Padding(WriteId write, uint64_t n) {
  Random random(write << 20 | n);
  std::string padding(PaddingLength(write, n), ' ');
  for (char& letter : padding) letter = static_cast<char>('a' + random.Below(26));
  return padding;
}

RowTotals RowTotals::Expected(WriteId write, uint64_t rows) {
  RowTotals totals;
  for (uint64_t n = 0; n < rows; ++n) totals.Add(n, PaddingLength(write, n));
  return totals;
}

void RowTotals::Add(uint64_t n, uint64_t padding_length) {
  ++rows;
  sum_of_squares += n * n;
  padding_bytes += padding_length;
}

WriteId History::Plan(Effect effect) {
  const WriteId id = next_write();
  if (effect.creates) tables_[*effect.creates].creation = id;
  if (effect.drops) tables_.at(*effect.drops).drop = id;
  for (const auto& [table, rows] : effect.rows) tables_.at(table).inserts.push_back(id);
  writes_.push_back({.effect = std::move(effect), .earliest = latest_ + 1});
  return id;
}

void History::Attempt(WriteId write) { ++writes_[write].open_attempts; }

void History::Refuse(WriteId id) {
  Write& write = writes_[id];
  if (--write.open_attempts == 0 && write.seen) {
    findings_.Violate("write {} was refused, yet it was read", id);
  }
}

void History::Acknowledge(WriteId id, const node::Response& response) {
  Write& write = writes_[id];
  if (response.duplicate && write.open_attempts == 1) {
    findings_.Violate("write {} was called a duplicate of attempts that wrote nothing", id);
  }
  if (write.acknowledged && !response.duplicate) {
    findings_.Violate("write {} was acknowledged as new twice", id);
  }
  write.acknowledged = true;
  Observe(id, true, response.version);
  Observe(id, false, response.version - 1);
  latest_ = std::max(latest_, response.version);
}

void History::Observe(WriteId id, bool visible, Version version) {
  Write& write = writes_[id];
  if (visible && write.open_attempts == 0) {
    findings_.Violate("write {} was refused, yet it is there at version {}", id, version);
  } else if (visible && version < write.earliest) {
    findings_.Violate("write {} is there at version {}, but was absent or unsent at {}", id,
                      version, write.earliest - 1);
  } else if (!visible && version >= write.latest) {
    findings_.Violate("write {} is missing at version {}, but was {} at {}", id, version,
                      write.acknowledged ? "acknowledged" : "read", write.latest);
  }
  if (visible) {
    write.seen = true;
    write.latest = std::min(write.latest, version);
  } else {
    write.earliest = std::max(write.earliest, version + 1);
  }
}

void History::Read(Moment sent, TableNumber number, Version version,
                   const std::map<WriteId, RowTotals>& found) {
  if (version < sent.version) {
    findings_.Violate("a read got version {}, though {} was known before it began", version,
                      sent.version);
  }
  const Table& table = tables_.at(number);
  Observe(table.creation, true, version);
  if (table.drop) Observe(*table.drop, false, version);
  size_t known = 0;
  for (const WriteId id : table.inserts) {
    const auto totals = found.find(id);
    Observe(id, totals != found.end(), version);
    if (totals == found.end()) continue;
    ++known;
    const uint64_t rows = writes_[id].effect.rows.at(number);
    if (totals->second != RowTotals::Expected(id, rows)) {
      findings_.Violate("t{} at version {} has {} rows of write {}, not its own {} once each",
                        number, version, totals->second.rows, id, rows);
    }
  }
  if (known != found.size()) findings_.Violate("t{} has rows that nobody wrote to it", number);
  latest_ = std::max(latest_, version);
}

void History::MissTable(Moment sent, TableNumber number) {
  const Table& table = tables_.at(number);
  const bool maybe_dropped = table.drop && writes_[*table.drop].open_attempts > 0;
  if (writes_[table.creation].latest <= sent.version && !maybe_dropped) {
    findings_.Violate("t{} is gone, though nobody dropped it", number);
  }
}

std::vector<TableNumber> History::LiveTables() const {
  std::vector<TableNumber> live;
  for (const auto& [number, table] : tables_) {
    if (writes_[table.creation].acknowledged && !table.drop) live.push_back(number);
  }
  return live;
}

}  // namespace colonnade::sim
