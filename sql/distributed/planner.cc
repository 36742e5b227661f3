#include "sql/distributed/planner.h"

#include <algorithm>

#include "sql/distributed/cutter.h"

namespace colonnade::sql::distributed {
namespace {

// Rough times, in nanoseconds.
constexpr double kPerScannedValue = 1;
constexpr double kPerRowOfOperation = 8;
constexpr double kPerByteSent = 1.5;
constexpr double kPerExchange = 500'000;

double WorkOf(const Plan& plan, const Placement& placement) {
  double work = 0;
  if (const auto* scan = plan.as<op::Scan>()) {
    work = kPerScannedValue * placement.places[*scan->share].rows * scan->columns.size();
  }
  for (const Plan& input : plan.inputs) {
    work += kPerRowOfOperation * input.estimated_rows + WorkOf(input, placement);
  }
  return work;
}

// Whether it ends as soon as it has read a few rows.
bool StopsEarly(const Plan& plan, bool is_limited = false) {
  if (plan.as<op::Scan>()) return is_limited;
  const auto* limit = plan.as<op::Limit>();
  return (limit != nullptr || plan.as<op::Project>() || plan.as<op::Filter>()) &&
         StopsEarly(plan.inputs[0], is_limited || (limit != nullptr && limit->count != nullptr));
}

struct Candidate {
  DistributedPlan plan;
  double time = 0;
};

Candidate Try(Query& query, const Layouts& layouts, const optimizer::Statistics& statistics,
              PlanningOptions options) {
  Plan plan = query.plan;
  const Placement placement = PlaceScans(plan, layouts, options.splitting);
  Candidate candidate{Cutter(query.symbols, layouts, statistics, placement, options)
                          .Cut(std::move(plan), query.outputs)};
  for (const Fragment& fragment : candidate.plan.fragments) {
    candidate.time += WorkOf(fragment.plan, placement) / fragment.sites.size();
    const double bytes = BytesOf(fragment.plan, {fragment.outputs.begin(), fragment.outputs.end()});
    if (fragment.target == Fragment::Target::kResult && options.has_sinks_everywhere) {
      candidate.time += kPerByteSent * bytes / fragment.sites.size();  // For encoding segments.
    }
    if (fragment.target != Fragment::Target::kExchange) continue;
    const bool is_dealt = fragment.routing.kind == exec::Routing::Kind::kByKey;
    candidate.time += kPerExchange + kPerByteSent * bytes / (is_dealt ? fragment.sites.size() : 1);
  }
  return candidate;
}

}  // namespace

DistributedPlan Distribute(Query& query, const Layouts& layouts,
                           const optimizer::Statistics& statistics, PlanningOptions options) {
  Candidate split = Try(query, layouts, statistics, options);
  if (options.splitting != Splitting::kWhereLarge || SitesOf(split.plan.fragments).size() == 1) {
    return std::move(split.plan);
  }
  options.splitting = Splitting::kAvoided;
  Candidate here = Try(query, layouts, statistics, options);
  const bool stays = SitesOf(here.plan.fragments).size() == 1 &&
                     (here.time <= split.time || StopsEarly(query.plan));
  return std::move(stays ? here.plan : split.plan);
}

}  // namespace colonnade::sql::distributed
