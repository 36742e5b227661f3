#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/manifest.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// The rows and marks parts of one manifest, in its order, with the marks applied. Immutable.
struct TabletView {
  std::vector<OpenPart> parts;
  Version settled_through = 0;  // The manifest has the commits up to here.
  bool has_marks = false;
  bool is_tentative = false;  // Some of them are not known to have committed, as in an overlay.
};

using TabletViewPtr = std::shared_ptr<const TabletView>;

// The views of a tablet that later ones can be derived from: the latest few, and ever sparser ones
// for transactions with older snapshots.
class RecentViews {
 public:
  const std::vector<TabletViewPtr>& views() const { return views_; }
  void Add(const TabletViewPtr& view);
  // Lets go of the open parts, so that their files can be removed, and keeps the applied marks. If
  // no view was added since the last call, it keeps only one. False if there was nothing to do.
  bool Release();

 private:
  std::vector<TabletViewPtr> views_;  // By settled_through.
  bool has_news_ = false;
};

// Derives a manifest's view from the nearest earlier one, reading only the marks that are new, and
// those on parts that are. Call its functions in order.
class ViewUpdate {
 public:
  // The manifest outlives it. `committed` is any committed manifest of the tablet, or null.
  ViewUpdate(const catalog::Tablet& manifest, const catalog::Tablet* committed,
             const RecentViews& recent);

  // Not null if an earlier view will do as it is.
  const TabletViewPtr& unchanged() const { return unchanged_; }

  const std::vector<const catalog::Part*>& parts_to_open() const { return to_open_; }
  void SetOpened(std::vector<OpenPart> opened);
  std::span<const OpenPart> parts() const { return view_.parts; }

  // If so, Finish may read the disk.
  bool has_marks_to_apply() const;
  Result<TabletViewPtr> Finish();

 private:
  bool FindCounterparts(const TabletView& base, std::vector<const OpenPart*>& counterparts) const;
  std::vector<const OpenPart*> MarksOnNewRows() const;

  std::vector<const catalog::Part*> listed_;
  TabletView view_;
  TabletViewPtr unchanged_;
  std::vector<const catalog::Part*> to_open_;
  std::vector<size_t> places_to_open_;
  std::vector<bool> is_new_;  // By place: whether the earlier view lacks the part.
  Version applied_through_ = 0;
};

}  // namespace colonnade::tablet
