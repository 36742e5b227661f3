#include "sql/distributed/placement.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

#include "sql/exec/scan/table_source.h"
#include "sql/plan/walk.h"
#include "tablet/routing.h"

namespace colonnade::sql::distributed {
namespace {

using Range = exec::Routing::Range;

Sites Common(const Sites& a, const Sites& b) {
  Sites common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return common;
}

class Placer {
 public:
  Placer(const Layouts& layouts, Splitting splitting) : layouts_(layouts), splitting_(splitting) {}

  void Add(op::Scan& scan) {
    const TableLayout& layout = layouts_.at({scan.table, scan.as_of});
    scan.share = placement_.shares.size();
    Share& share = placement_.shares.emplace_back(Share{scan.table, scan.as_of});
    ScanPlace& place = placement_.places.emplace_back();
    const std::vector<TabletId> wanted = WantedTablets(scan, *layout.table);
    for (const TabletId id : wanted) {
      const TableLayout::Tablet& tablet = layout.tablets.at(id);
      if (tablet.rows == 0 && splitting_ != Splitting::kForced) continue;
      place.holders =
          share.tablets.empty() ? tablet.holders : Common(place.holders, tablet.holders);
      place.rows += tablet.rows;
      share.tablets.push_back({id});
    }
    if (share.tablets.empty()) place.holders = {kCoordinator};
  }

  Placement Finish() {
    std::vector<size_t> order(placement_.shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](size_t share) { return placement_.places[share].rows; });
    uint64_t rows = 0;
    for (const ScanPlace& place : placement_.places) rows += place.rows;
    placement_.is_small = splitting_ != Splitting::kForced && rows < kFewestRowsToSplit;
    for (const size_t share : order) {
      placement_.shares[share].whole = IsReadWhole(share, share == order[0]);
      if (!placement_.shares[share].whole) Split(share);
    }
    placement_.workers = {workers_.begin(), workers_.end()};
    for (const size_t share : order) {
      if (placement_.places[share].readers.size() > 1) FindOwners(share);
    }
    return std::move(placement_);
  }

 private:
  // Tablets with the same slots and replicas are read on one site, so that they can join there.
  using Likeness = std::tuple<uint32_t, uint32_t, Sites>;

  const TableLayout& LayoutOf(size_t share) const {
    return layouts_.at({placement_.shares[share].table, placement_.shares[share].as_of});
  }

  static std::map<TabletId, Likeness> LikenessesOf(const TableLayout& layout) {
    std::map<TabletId, Likeness> all;
    for (const catalog::Partition& partition : layout.table->partitions) {
      const std::vector<catalog::TabletRange>& ranges = partition.tablets;
      for (size_t i = 0; i < ranges.size(); ++i) {
        const uint32_t end = i + 1 < ranges.size() ? ranges[i + 1].first_slot : catalog::kSlotCount;
        all[ranges[i].tablet] = {ranges[i].first_slot, end,
                                 layout.tablets.at(ranges[i].tablet).holders};
      }
    }
    return all;
  }

  bool IsReadWhole(size_t share, bool is_largest) const {
    const ScanPlace& place = placement_.places[share];
    const catalog::Table& table = *LayoutOf(share).table;
    if (place.holders.empty()) return false;
    if (placement_.shares[share].tablets.empty()) return true;
    if (table.everywhere && !is_largest) return true;
    if (splitting_ == Splitting::kForced) return false;
    if (splitting_ == Splitting::kAvoided && Contains(place.holders, kCoordinator)) return true;
    const bool stays_with_its_group = table.colocation != ObjectId{} && !placement_.is_small &&
                                      !std::ranges::includes(place.holders, workers_);
    return place.rows < kFewestRowsToSplit && !stays_with_its_group &&
           (placement_.is_small || !is_largest);
  }

  void Split(size_t number) {
    const TableLayout& layout = LayoutOf(number);
    const bool is_keyed = !layout.table->distribution_key.empty();
    const std::map<TabletId, Likeness> likenesses = LikenessesOf(layout);
    std::vector<Share::Tablet*> by_size;
    for (Share::Tablet& tablet : placement_.shares[number].tablets) by_size.push_back(&tablet);
    std::ranges::stable_sort(by_size, std::greater(), [&](const Share::Tablet* tablet) {
      return layout.tablets.at(tablet->id).rows;
    });

    std::map<Site, uint64_t> loads;
    for (Share::Tablet* tablet : by_size) {
      const TableLayout::Tablet& held = layout.tablets.at(tablet->id);
      // A small query takes as few nodes as it can, and a large one evens out their work.
      tablet->site = *std::ranges::min_element(held.holders, {}, [&](Site site) -> uint64_t {
        const auto load = loads.find(site);
        if (!placement_.is_small) return load == loads.end() ? 0 : load->second;
        return site != kCoordinator && load == loads.end() && !workers_.contains(site);
      });
      if (is_keyed) {
        tablet->site = chosen_.try_emplace(likenesses.at(tablet->id), tablet->site).first->second;
      }
      loads[tablet->site] += held.rows + 1;
    }
    for (const auto& [site, load] : loads) {
      placement_.places[number].readers.push_back(site);
      if (loads.size() > 1) workers_.insert(site);
    }
  }

  void FindOwners(size_t number) {
    const TableLayout& layout = LayoutOf(number);
    if (layout.table->distribution_key.empty()) return;
    const std::map<TabletId, Likeness> likenesses = LikenessesOf(layout);
    std::set<TabletId> read;
    for (const Share::Tablet& tablet : placement_.shares[number].tablets) read.insert(tablet.id);

    std::optional<std::vector<Range>> agreed;
    for (const catalog::Partition& partition : layout.table->partitions) {
      std::vector<Range> owners;
      bool is_read = false;
      for (const catalog::TabletRange& range : partition.tablets) {
        is_read = is_read || read.contains(range.tablet);
        // Any worker will do for the slots of a tablet that nobody reads.
        const auto chosen = chosen_.find(likenesses.at(range.tablet));
        const Site site = chosen != chosen_.end() && workers_.contains(chosen->second)
                              ? chosen->second
                              : *workers_.begin();
        if (owners.empty() || owners.back().receiver != site) {
          owners.push_back({range.first_slot, site});
        }
      }
      if (!is_read) continue;
      if (agreed && *agreed != owners) return;
      agreed = std::move(owners);
    }
    placement_.places[number].owners = *std::move(agreed);
  }

  const Layouts& layouts_;
  const Splitting splitting_;
  Placement placement_;
  std::set<Site> workers_;
  std::map<Likeness, Site> chosen_;
};

}  // namespace

std::vector<TabletId> WantedTablets(const op::Scan& scan, const catalog::Table& table) {
  return tablet::SelectTablets(table, exec::ColumnFiltersOf(scan)).tablets;
}

Placement PlaceScans(Plan& plan, const Layouts& layouts, Splitting splitting) {
  Placer placer(layouts, splitting);
  ForEachOperation<op::Scan>(plan, [&](op::Scan& scan) { placer.Add(scan); });
  return placer.Finish();
}

}  // namespace colonnade::sql::distributed
