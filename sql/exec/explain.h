#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sql/exec/measure.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::exec {

struct Profile;

// One line of EXPLAIN, and those below it.
struct Explanation {
  std::string text;
  std::optional<double> estimated_rows;  // Absent for a fragment, whose measures are what it sent.
  std::vector<std::pair<std::string, Measure>> measures;  // By node, if the query was run.
  std::vector<Explanation> inputs;
};

// Those of the plan's operations, from the top down.
void AppendMeasures(const Plan& plan, const std::map<const Plan*, Profile>& profiles,
                    Measures& measures);

// What a node that ran a plan has measured, and is not explained yet.
struct NodeMeasures {
  Measure Take();

  std::string node;  // Empty if the query ran on one.
  std::span<const Measure> rest;
};

// `add` may tell more of each operation.
Explanation Explain(const Plan& plan, const SymbolTable& symbols, std::span<NodeMeasures> nodes,
                    const std::function<void(const Plan&, Explanation&)>& add = {});

// It yields a row for each line, or one row of JSON.
Query QueryOfExplanation(const std::vector<Explanation>& plans, bool as_json);

}  // namespace colonnade::sql::exec
