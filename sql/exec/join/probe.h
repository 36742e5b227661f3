#pragma once

#include <memory>
#include <vector>

#include "sql/exec/flow/pipeline.h"
#include "sql/exec/join/join_table.h"
#include "sql/plan/expr.h"

namespace colonnade::sql::exec {

// What a join yields of one side's rows by themselves, with NULLs for the other side's columns.
enum class Leftovers : uint8_t { kNone, kUnmatched, kMatched, kAllWithMark };

// The output has the probe's columns, the table's, and then the mark if there is one.
struct JoinSpec {
  // Some columns from each side, by position.
  struct Columns {
    std::vector<size_t> probe;
    std::vector<size_t> build;
  };

  std::shared_ptr<JoinTable> table;
  Symbols probe_layout;
  std::vector<ExprPtr> probe_keys;
  Columns output;

  // What a pair with equal keys must also pass. These see `tested`, which `tested_layout` names.
  std::vector<ExprPtr> residual;
  ExprPtr mark_test;
  Columns tested;
  Symbols tested_layout;

  bool yields_pairs = false;
  bool at_most_one_match = false;  // A second is an error.
  bool key_is_mark_test = false;   // x IN (...), where a NULL on either side makes a miss unknown.
  Leftovers probe_leftovers = Leftovers::kNone;
  Leftovers build_leftovers = Leftovers::kNone;
};

OperatorFactory MakeProbe(std::shared_ptr<const JoinSpec> spec);
// For after all probes: the table's leftovers, or all of a join that has spilled.
std::shared_ptr<Source> MakeJoinRemainder(std::shared_ptr<const JoinSpec> spec);

}  // namespace colonnade::sql::exec
