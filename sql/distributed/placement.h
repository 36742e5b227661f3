#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "catalog/table.h"
#include "sql/distributed/fragment.h"

// Which node reads which tablets.
namespace colonnade::sql::distributed {

// Where a table's rows can be read.
struct TableLayout {
  struct Tablet {
    uint64_t rows = 0;
    Sites holders;             // At least one.
    bool is_reachable = true;  // If not, its holder is only named, and a query must not read it.
  };

  std::shared_ptr<const catalog::Table> table;
  std::map<TabletId, Tablet> tablets;
};

using TableRead = std::pair<ObjectId, Version>;  // As in op::Scan.
using Layouts = std::map<TableRead, TableLayout>;

// A query that reads fewer rows is not worth splitting.
inline constexpr uint64_t kFewestRowsToSplit = 200'000;

enum class Splitting : uint8_t {
  kAvoided,  // Only what the coordinator lacks is read elsewhere.
  kWhereLarge,
  kForced,
};

struct ScanPlace {
  uint64_t rows = 0;
  Sites readers;  // Of a share that is not whole.
  Sites holders;  // Those that could read it whole.
  // If rows with equal distribution keys are read on one site: which, with a site for a receiver.
  std::vector<exec::Routing::Range> owners;
};

struct Placement {
  std::vector<Share> shares;
  std::vector<ScanPlace> places;  // One for each share.
  Sites workers;                  // Those that share the scans that are split.
  bool is_small = false;
};

// Gives each scan of the plan its share.
Placement PlaceScans(Plan& plan, const Layouts& layouts, Splitting splitting);

// The tablets that may have a row that passes the scan's conditions.
std::vector<TabletId> WantedTablets(const op::Scan& scan, const catalog::Table& table);

}  // namespace colonnade::sql::distributed
