#pragma once

#include <cstdint>
#include <vector>

#include "base/ids.h"
#include "sql/exec/exchange/outbox.h"
#include "sql/plan/plan.h"

// A plan that has been cut into fragments, each of which runs on one or more nodes.
namespace colonnade::sql::distributed {

using Site = uint32_t;  // A node's place in the query's list of nodes.
inline constexpr Site kCoordinator = 0;
using Sites = std::vector<Site>;  // Ascending.

struct Fragment {
  enum class Target : uint8_t {
    kResult,    // The rows go to the statement's sink on each of its sites.
    kCte,       // They stay on each site, for the scans of `cte` in later fragments.
    kExchange,  // They go to the op::Receive that names this fragment.
  };

  Plan plan;
  Symbols outputs;
  Sites sites;
  Target target = Target::kResult;
  uint32_t cte = 0;
  Sites receivers;
  exec::Routing routing;
  Symbols keys;  // By which the rows are routed.
};

// What one scan reads.
struct Share {
  struct Tablet {
    TabletId id{};
    Site site = kCoordinator;
  };

  bool Reads(const Tablet& tablet, Site site) const { return whole || tablet.site == site; }

  ObjectId table{};
  Version as_of = 0;
  std::vector<Tablet> tablets;  // Those that may have a wanted row.
  bool whole = false;           // Each site that runs the scan reads them all.
};

// A fragment reads only from earlier ones, and the last one has the result.
using Fragments = std::vector<Fragment>;

struct DistributedPlan {
  Fragments fragments;
  std::vector<Share> shares;
};

bool Contains(const Sites& sites, Site site);
// The place of a site that is among them.
size_t PlaceAmong(const Sites& sites, Site site);
// The coordinator, and each site that runs a fragment.
Sites SitesOf(const Fragments& fragments);

}  // namespace colonnade::sql::distributed
