#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/ids.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// One tablet's parts, by content.
struct TabletParts {
  std::vector<OpenPart*> rows;
  std::vector<const OpenPart*> marks;
  std::vector<OpenPart*> past;
};

inline std::map<TabletId, TabletParts> GroupByTablet(std::span<OpenPart> parts) {
  std::map<TabletId, TabletParts> tablets;
  for (OpenPart& part : parts) {
    TabletParts& tablet = tablets[part.tablet];
    if (part.content == catalog::PartContent::kMarks) {
      tablet.marks.push_back(&part);
    } else {
      (part.content == catalog::PartContent::kRows ? tablet.rows : tablet.past).push_back(&part);
    }
  }
  return tablets;
}

}  // namespace colonnade::tablet
