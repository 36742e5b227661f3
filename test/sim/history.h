#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "node/cluster/request.h"
#include "test/sim/findings.h"

namespace colonnade::sim {

using WriteId = size_t;
using TableNumber = size_t;

// What a read found of one write's rows in one table. Row n of a write holds n and Padding(write,
// n).
struct RowTotals {
  static RowTotals Expected(WriteId write, uint64_t rows);
  void Add(uint64_t n, uint64_t padding_length);
  friend bool operator==(const RowTotals&, const RowTotals&) = default;

  uint64_t rows = 0;
  uint64_t sum_of_squares = 0;
  uint64_t padding_bytes = 0;
};

std::string Padding(WriteId write, uint64_t n);

// Checks what clients were told against one serial order. Every answer names a version, so no order
// need be searched for: each write must fit at one version, each read must show just the writes up
// to its own, and versions must agree with real time. Together that is linearizability.
class History {
 public:
  struct Effect {
    std::map<TableNumber, uint64_t> rows;
    std::optional<TableNumber> creates;
    std::optional<TableNumber> drops;
  };
  // What was known when a request was sent.
  struct Moment {
    Version version = 0;
  };

  explicit History(Findings& findings) : findings_(findings) {}

  Moment now() const { return {latest_}; }
  WriteId next_write() const { return writes_.size(); }

  WriteId Plan(Effect effect);
  // Each attempt ends as acknowledged, refused, or neither.
  void Attempt(WriteId write);
  void Acknowledge(WriteId write, const node::Response& response);
  void Refuse(WriteId write);

  // A stale read passes its least version as the moment.
  void Read(Moment sent, TableNumber table, Version version,
            const std::map<WriteId, RowTotals>& found);
  void MissTable(Moment sent, TableNumber table);

  // Tables whose creation was acknowledged, and that nobody has tried to drop.
  std::vector<TableNumber> LiveTables() const;

 private:
  struct Write {
    Effect effect;
    int open_attempts = 0;  // Those that may have committed, or yet may.
    bool acknowledged = false;
    bool seen = false;
    // Its version, if it commits, is in this range.
    Version earliest = 0;
    Version latest = UINT64_MAX;
  };
  struct Table {
    WriteId creation = 0;
    std::optional<WriteId> drop;
    std::vector<WriteId> inserts;
  };

  void Observe(WriteId write, bool visible, Version version);

  Findings& findings_;
  std::deque<Write> writes_;
  std::map<TableNumber, Table> tables_;
  Version latest_ = 0;  // That any client has been told of.
};

}  // namespace colonnade::sim
