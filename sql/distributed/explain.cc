#include "sql/distributed/explain.h"

#include <fmt/format.h>

#include "sql/exec/explain.h"
#include "sql/exec/scan/reach.h"
#include "sql/plan/describe.h"

namespace colonnade::sql::distributed {
namespace {

std::string WhatBecomesOfRows(const Fragment& fragment, const SymbolTable& symbols) {
  if (fragment.target == Fragment::Target::kResult) return "Result";
  if (fragment.target == Fragment::Target::kCte)
    return fmt::format("Keep as result {}", fragment.cte);
  const exec::Routing& routing = fragment.routing;
  if (routing.kind == exec::Routing::Kind::kInOrder) return "Gather";
  if (routing.kind == exec::Routing::Kind::kToAll) return "Broadcast";
  if (fragment.keys.empty()) return "Scatter";
  std::vector<std::string> keys;
  for (const Symbol key : fragment.keys) keys.push_back(Describe(*MakeColumn(key), symbols));
  std::string text = fmt::format("Shuffle by {}", fmt::join(keys, ", "));
  if (routing.hot.empty()) return text;
  return fmt::format("{}, {} {} common value{}", text, routing.copies_hot ? "copying" : "spreading",
                     routing.hot.size(), routing.hot.size() == 1 ? "" : "s");
}

std::string Listed(const Sites& sites, std::span<const std::string> names) {
  constexpr size_t kMostToName = 3;
  if (sites.size() > kMostToName) return fmt::format("{} nodes", sites.size());
  std::vector<std::string_view> listed;
  for (const Site site : sites) listed.push_back(names[site]);
  return fmt::format("{}", fmt::join(listed, ", "));
}

}  // namespace

Query ExplainFragments(const Query& explained, const DistributedPlan& plan, const Layouts& layouts,
                       std::span<const std::string> names,
                       std::span<const exec::Measures> measures) {
  const bool is_local = SitesOf(plan.fragments).size() == 1 && plan.fragments.size() == 1;
  std::vector<std::span<const exec::Measure>> unread(measures.begin(), measures.end());
  std::vector<exec::Explanation> lines(plan.fragments.size());
  std::vector<exec::Explanation> roots;
  const auto add = [&](const Plan& operation, exec::Explanation& line) {
    if (const auto* receive = operation.as<op::Receive>()) {
      line.inputs.push_back(std::move(lines[receive->fragment]));
    } else if (const auto* scan = operation.as<op::Scan>()) {
      line.text += exec::DescribeReach(*scan, *layouts.at({scan->table, scan->as_of}).table,
                                       /*counts_tablets=*/!is_local);
    }
  };

  for (size_t number = 0; number < plan.fragments.size(); ++number) {
    const Fragment& fragment = plan.fragments[number];
    exec::Explanation& line = lines[number];
    line.text = fmt::format("Fragment {} on {}: {}", number + 1, Listed(fragment.sites, names),
                            WhatBecomesOfRows(fragment, explained.symbols));
    std::vector<exec::NodeMeasures> nodes;
    for (size_t i = 0; !measures.empty() && i < fragment.sites.size(); ++i) {
      const Site site = fragment.sites[i];
      const exec::Measure sent =
          nodes.emplace_back(exec::NodeMeasures{names[site], unread[site]}).Take();
      if (fragment.target == Fragment::Target::kExchange)
        line.measures.emplace_back(names[site], sent);
    }
    line.inputs.push_back(exec::Explain(fragment.plan, explained.symbols, nodes, add));
    for (size_t i = 0; i < nodes.size(); ++i) unread[fragment.sites[i]] = nodes[i].rest;
    if (fragment.target == Fragment::Target::kExchange) continue;
    roots.push_back(std::move(is_local ? line.inputs[0] : line));
  }
  return exec::QueryOfExplanation(roots, explained.explains_as_json);
}

}  // namespace colonnade::sql::distributed
