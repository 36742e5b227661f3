#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/callback.h"
#include "base/ids.h"
#include "test/sim/findings.h"

namespace colonnade::sim {

// The ledger at one version, kept naively.
struct LedgerModel {
  struct Row {
    Version version = 0;
    int64_t day = 0;
    int64_t amount = 0;
    std::vector<int64_t> extras;
  };
  using Lines = std::multiset<std::string>;
  enum class View : uint8_t {
    kColumns,   // SELECT *
    kVersions,  // SELECT _version, *
    kAmounts,   // SELECT id, amount
  };

  Lines Show(View view) const;
  void Insert(int64_t id, int64_t day, int64_t amount);
  std::map<int64_t, Row> TakeDay(int64_t day);

  Version version = 0;
  std::map<int64_t, Row> rows;    // By id.
  std::vector<int64_t> defaults;  // Of the extra columns.
  bool is_dropped = false;
  bool is_sealed = false;
  std::map<int64_t, Row> dropped_rows;  // Of the partition that was dropped last.
};

// Every change of the ledger is retried until its version is known. So all that anyone saw, at any
// version, can be compared afterwards with the changes up to that version.
class LedgerHistory {
 public:
  using Change = Callback<void(LedgerModel&)>;
  // What is wrong with the model, or nothing.
  using Objection = Callback<std::string(const LedgerModel&)>;

  explicit LedgerHistory(Findings& findings) : findings_(findings) {}

  // Changes that share a version must commute.
  void Record(Version version, Change change) { changes_.emplace(version, std::move(change)); }
  void Expect(Version version, Objection objection) {
    objections_.emplace(version, std::move(objection));
  }
  void Saw(std::string witness, Version version, LedgerModel::View view, LedgerModel::Lines lines);
  // Only while no change is under way.
  void Verify();

  Version first() const { return changes_.begin()->first; }
  Version latest() const { return changes_.rbegin()->first; }

 private:
  Findings& findings_;
  std::multimap<Version, Change> changes_;
  std::multimap<Version, Objection> objections_;
};

}  // namespace colonnade::sim
