#include "tablet/marks/tablet_view.h"

#include <algorithm>
#include <utility>

#include "tablet/marks/marks.h"
#include "tablet/scan/part_columns.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kMostSettledViews = 8;
constexpr size_t kMostTentativeViews = 4;

bool IsMarks(const OpenPart& part) { return part.content == catalog::PartContent::kMarks; }

bool IsReadable(const OpenPart& part) {
  return part.segment != nullptr ? !part.segment->damaged() : part.rows != nullptr;
}

// An overlay's part keeps its id when it commits, and perhaps nothing else.
template <typename Other>
bool IsSamePart(const catalog::Part& part, const Other& other) {
  return part.id == other.id && part.version == other.version &&
         part.first_row_id == other.first_row_id;
}

// An overlay's own parts have later versions than all the others.
Version SettledThrough(std::span<const catalog::Part* const> listed,
                       const catalog::Tablet* committed) {
  Version settled = 0;
  for (size_t place = listed.size(); committed != nullptr && place-- > 0;) {
    const catalog::Part& part = *listed[place];
    if (part.version <= settled) continue;
    const auto* found = committed->parts.Find(part.first_row_id);
    if (found != nullptr && IsSamePart(part, **found)) settled = part.version;
  }
  return settled;
}

// The one whose neighbours are nearest to each other, for its age. The ends stay.
size_t LeastNeeded(std::span<const Version> versions) {
  const auto gap = [&](size_t i) {
    return static_cast<double>(versions[i + 1] - versions[i - 1]) /
           static_cast<double>(versions.back() - versions[i] + 1);
  };
  size_t least = 1;
  for (size_t i = 2; i + 1 < versions.size(); ++i) least = gap(i) < gap(least) ? i : least;
  return least;
}

}  // namespace

void RecentViews::Add(const TabletViewPtr& view) {
  has_news_ = true;
  if (!view->has_marks) {
    // It is remembered only for its open parts, so one such is enough.
    std::erase_if(views_, [](const TabletViewPtr& other) { return !other->has_marks; });
  }
  const auto later =
      std::ranges::upper_bound(views_, view->settled_through, {}, &TabletView::settled_through);
  views_.insert(later, view);

  std::vector<size_t> alike;
  std::vector<Version> versions;
  for (size_t i = 0; i < views_.size(); ++i) {
    if (views_[i]->is_tentative != view->is_tentative) continue;
    alike.push_back(i);
    versions.push_back(views_[i]->settled_through);
  }
  if (alike.size() <= (view->is_tentative ? kMostTentativeViews : kMostSettledViews)) return;
  const size_t dropped =
      view->is_tentative ? (views_[alike[0]] == view ? 1 : 0) : LeastNeeded(versions);
  views_.erase(views_.begin() + alike[dropped]);
}

bool RecentViews::Release() {
  if (!std::exchange(has_news_, false)) {
    std::erase_if(views_, [](const TabletViewPtr& view) { return view->is_tentative; });
    if (views_.size() > 1) views_.erase(views_.begin(), views_.end() - 1);
    return false;
  }
  std::erase_if(views_, [](const TabletViewPtr& view) { return !view->has_marks; });
  for (TabletViewPtr& view : views_) {
    TabletView closed = *view;
    for (OpenPart& part : closed.parts) {
      part.segment = nullptr;
      part.rows = nullptr;
    }
    view = std::make_shared<const TabletView>(std::move(closed));
  }
  return true;
}

ViewUpdate::ViewUpdate(const catalog::Tablet& manifest, const catalog::Tablet* committed,
                       const RecentViews& recent) {
  listed_.reserve(manifest.parts.size());
  for (const auto& [first_row_id, part] : manifest.parts) {
    if (part->content != catalog::PartContent::kPast) listed_.push_back(part.get());
  }
  view_.settled_through = SettledThrough(listed_, committed);

  std::vector<const OpenPart*> counterparts;
  auto base = recent.views().rbegin();
  while (base != recent.views().rend() && !FindCounterparts(**base, counterparts)) ++base;
  if (base == recent.views().rend()) {
    counterparts.assign(listed_.size(), nullptr);
  } else if ((*base)->parts.size() == listed_.size() &&
             (*base)->settled_through >= view_.settled_through &&
             std::ranges::all_of(counterparts,
                                 [](auto* part) { return part && IsReadable(*part); })) {
    unchanged_ = *base;
    return;
  } else {
    applied_through_ = std::min((*base)->settled_through, view_.settled_through);
  }

  view_.parts.reserve(listed_.size());
  for (size_t place = 0; place < listed_.size(); ++place) {
    const catalog::Part& part = *listed_[place];
    is_new_.push_back(counterparts[place] == nullptr);
    view_.parts.push_back(is_new_.back() ? OpenPart() : *counterparts[place]);
    if (!IsReadable(view_.parts.back())) {
      to_open_.push_back(&part);
      places_to_open_.push_back(place);
    }
    if (part.content != catalog::PartContent::kMarks) continue;
    view_.has_marks = true;
    view_.is_tentative |= part.version > view_.settled_through;
  }
}

// False if the view may have applied a mark that the manifest does not have in any form.
bool ViewUpdate::FindCounterparts(const TabletView& base,
                                  std::vector<const OpenPart*>& counterparts) const {
  const Version shared_through = std::min(base.settled_through, view_.settled_through);
  counterparts.assign(listed_.size(), nullptr);
  size_t place = 0;
  for (const OpenPart& part : base.parts) {
    while (place < listed_.size() && listed_[place]->first_row_id < part.first_row_id) ++place;
    if (place < listed_.size() && IsSamePart(*listed_[place], part)) {
      counterparts[place] = &part;
    } else if (IsMarks(part) && part.version > shared_through) {
      return false;
    }
  }
  return true;
}

void ViewUpdate::SetOpened(std::vector<OpenPart> opened) {
  for (size_t i = 0; i < opened.size(); ++i) {
    OpenPart& part = view_.parts[places_to_open_[i]];
    opened[i].skipped = std::move(part.skipped);
    part = std::move(opened[i]);
  }
}

// No mark is older than its row.
std::vector<const OpenPart*> ViewUpdate::MarksOnNewRows() const {
  int64_t oldest = INT64_MAX;
  for (size_t place = 0; place < listed_.size(); ++place) {
    const OpenPart& part = view_.parts[place];
    if (!is_new_[place] || IsMarks(part)) continue;
    // In a rewrite that is under way, rows may store later versions than their parts have.
    oldest = std::min(
        {oldest, BoundsOf(part, catalog::kVersionColumn).low, static_cast<int64_t>(part.version)});
  }
  std::vector<const OpenPart*> marks;
  for (const OpenPart& part : view_.parts) {
    if (IsMarks(part) && static_cast<int64_t>(part.version) >= oldest) marks.push_back(&part);
  }
  return marks;
}

bool ViewUpdate::has_marks_to_apply() const {
  if (!view_.has_marks) return false;
  for (size_t place = 0; place < listed_.size(); ++place) {
    if (is_new_[place] && IsMarks(view_.parts[place])) return true;
  }
  return !MarksOnNewRows().empty();
}

Result<TabletViewPtr> ViewUpdate::Finish() {
  if (view_.has_marks) {
    std::vector<OpenPart*> kept_rows;
    std::vector<OpenPart*> new_rows;
    std::vector<const OpenPart*> later_marks;
    // The earlier view may be of an overlay that had only some of the commit that settled it.
    std::vector<const OpenPart*> doubtful_marks;
    for (size_t place = 0; place < listed_.size(); ++place) {
      OpenPart& part = view_.parts[place];
      if (!IsMarks(part)) {
        (is_new_[place] ? new_rows : kept_rows).push_back(&part);
      } else if (is_new_[place] && part.version >= applied_through_) {
        (part.version == applied_through_ ? doubtful_marks : later_marks).push_back(&part);
      }
    }
    TRY(ApplyMarks(doubtful_marks, {}, kept_rows));
    TRY(ApplyMarks(later_marks, {.low = static_cast<int64_t>(applied_through_)}, kept_rows));
    TRY(ApplyMarks(MarksOnNewRows(), {}, new_rows));
  }
  return std::make_shared<const TabletView>(std::move(view_));
}

}  // namespace colonnade::tablet
