#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sql/load/parquet/leaf_reader.h"

// Puts the leaves of a top-level field together. A list of plain values becomes an array, and any
// other nesting becomes jsonb.
namespace colonnade::sql::parquet {

std::vector<const Field*> LeavesOf(const Field& field);

Result<Type> TypeOfColumn(const Field& field);

Result<Vector> Assemble(const Field& field, std::span<const LeafEntries> leaves, size_t rows);

}  // namespace colonnade::sql::parquet
