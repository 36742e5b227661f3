#pragma once

#include <vector>

#include "base/result.h"
#include "sql/binder/ddl/edits.h"

// A view is kept as text, which is rewritten so that it goes on meaning the same when what it reads
// changes. `before` is the catalog from before that change.
namespace colonnade::sql {

Status FollowRenamesInViews(const catalog::Catalog& before, Edits& edits);
// After columns of the table or view were added, renamed or dropped.
Status HideColumnChanges(const catalog::Catalog& before, ObjectId relation, Edits& edits);

// Those that read the table themselves and need the column.
Result<std::vector<ObjectId>> ViewsUsing(ObjectId table, ColumnId column,
                                         const BindContext& context);

}  // namespace colonnade::sql
