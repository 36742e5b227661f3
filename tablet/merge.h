#pragma once

#include <span>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/table.h"
#include "tablet/new_part.h"
#include "tablet/table_snapshot.h"

// Both of these read the disk and take their time. The parts are of one tablet, and skip nothing.
namespace colonnade::tablet {

// Segments that stand for all the inputs: the rows that no mark among them deletes, in the order
// of their ids or by the table's sort key; the marks on other rows; and the past of the rows that
// were deleted after the horizon. They have the table's columns, and store each row's version and
// id. There may be none. The same inputs give the same bytes.
Result<std::vector<NewPart>> MergeParts(const catalog::Table& table,
                                        std::span<const OpenPart> inputs, Version horizon = 0);

// The positions of the marks parts that delete any of the rows, as many as one merge may take.
Result<std::vector<size_t>> PickMarks(std::span<const OpenPart> rows,
                                      std::span<const OpenPart> marks);

}  // namespace colonnade::tablet
