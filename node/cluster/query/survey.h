#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "sql/distributed/placement.h"
#include "sql/plan/plan.h"

namespace colonnade::node {

// Where the tables of a query can be read now.
struct Survey {
  std::vector<NodeId> nodes;  // By site.
  std::vector<std::string> addresses;
  sql::distributed::Layouts layouts;
  bool is_all_here = true;
  bool is_one_machine = true;  // The nodes share their processors, and have no network between.
};

// A suspect is used only for a tablet that no other node has, and a slow node likewise. A node of
// another release runs nothing, but the coordinator can fetch its tablets.
struct Shunned {
  const std::set<NodeId>& suspects;
  const std::set<NodeId>& of_other_releases;
  std::function<bool(NodeId)> is_slow;
};

Result<Survey> SurveyTables(Consensus& consensus, const catalog::Catalog& catalog,
                            const sql::Plan& plan, const Shunned& shunned);

// kUnavailable if the plan needs a tablet that has no live replica.
Status CheckReachable(const Survey& survey, const sql::Plan& plan);

}  // namespace colonnade::node
