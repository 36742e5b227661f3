#pragma once

#include <memory>

#include "catalog/table.h"
#include "node/cluster/transactions/row_writer.h"

namespace colonnade::node {

// For ON CONFLICT. It works through the rows a chunk at a time, each seeing those before it.
std::unique_ptr<RowWriter> MakeUpsertWriter(WriteJob job,
                                            std::shared_ptr<const catalog::Table> table);

}  // namespace colonnade::node
