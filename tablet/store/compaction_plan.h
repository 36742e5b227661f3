#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "base/ids.h"
#include "catalog/manifest.h"

// Which of a tablet's parts to merge next. Each function gives them in manifest order, or nothing.
namespace colonnade::tablet {

struct TabletView;

using PartList = std::vector<const catalog::Part*>;

// As many of the batches, of rows and of marks, as one flush may take.
PartList PlanFlush(const catalog::Tablet& tablet);

// A run of small segments of one content and of like size, so that a row is rewritten only a few
// times and a tablet keeps only a few small segments.
PartList PlanMerge(const catalog::Tablet& tablet);

// The marks parts that such a merge could take along at little extra cost.
PartList MarksWorthMerging(const catalog::Tablet& tablet, const PartList& inputs);
PartList MarksThrough(const catalog::Tablet& tablet, Version through);

// False if PlanReclaim would find nothing, whatever the view.
bool MayBeWorthReclaiming(const catalog::Tablet& tablet);

// Segments that are worth rewriting without their deleted rows: a quarter of theirs while the
// tablet is being written, and a sixteenth once it is quiet.
PartList PlanReclaim(const catalog::Tablet& tablet, const TabletView& view, bool is_quiet);

// For OPTIMIZE TABLE: the batches and small segments of one content up to a version, whatever their
// sizes.
PartList PlanOptimize(const catalog::Tablet& tablet, Version through);
// And then the segments up to that version with any deleted row, but for those to spare.
PartList PlanFullReclaim(const catalog::Tablet& tablet, const TabletView& view, Version through,
                         const std::set<catalog::PartId>& spared);

// How far flushes and merges are behind: below 1 they keep up, and above it writers should wait.
double Backlog(const catalog::Tablet& tablet, uint64_t batches_in_flush);

}  // namespace colonnade::tablet
