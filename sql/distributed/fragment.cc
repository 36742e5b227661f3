#include "sql/distributed/fragment.h"

#include <algorithm>
#include <set>

namespace colonnade::sql::distributed {

bool Contains(const Sites& sites, Site site) { return std::ranges::binary_search(sites, site); }

size_t PlaceAmong(const Sites& sites, Site site) {
  return std::ranges::lower_bound(sites, site) - sites.begin();
}

Sites SitesOf(const Fragments& fragments) {
  std::set<Site> all = {kCoordinator};
  for (const Fragment& fragment : fragments)
    all.insert(fragment.sites.begin(), fragment.sites.end());
  return {all.begin(), all.end()};
}

}  // namespace colonnade::sql::distributed
