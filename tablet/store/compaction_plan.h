#pragma once

#include <cstdint>
#include <vector>

#include "catalog/manifest.h"

// Which of a tablet's parts to turn into one segment next. Each function gives them in manifest
// order, or nothing.
namespace colonnade::tablet {

using PartList = std::vector<const catalog::Part*>;

// As many of the batches as one flush may take.
PartList PlanFlush(const catalog::Tablet& tablet);

// A run of small segments of like size, so that a row is rewritten only a few times and a tablet
// keeps only a few small segments.
PartList PlanMerge(const catalog::Tablet& tablet);

// For OPTIMIZE TABLE: the batches and small segments up to a version, whatever their sizes.
PartList PlanOptimize(const catalog::Tablet& tablet, Version through);

}  // namespace colonnade::tablet
