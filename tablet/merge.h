#pragma once

#include <memory>
#include <span>

#include "base/result.h"
#include "catalog/table.h"
#include "tablet/table_snapshot.h"
#include "tablet/table_writer.h"

namespace colonnade::tablet {

// One segment with the rows of all the inputs, which are at least one and of one tablet: in their
// order, or by the table's sort key. It has the table's present columns and stores each row's
// version and id. The same inputs give the same bytes. It reads the disk and takes its time.
Result<NewPart> MergeParts(std::shared_ptr<const catalog::Table> table,
                           std::span<const OpenPart> inputs);

}  // namespace colonnade::tablet
