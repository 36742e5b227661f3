#pragma once

#include "base/result.h"
#include "base/vector/vector.h"
#include "sql/load/parquet/metadata.h"

namespace colonnade::sql::parquet {

// The SQL type of a leaf's values.
Result<Type> TypeOfLeaf(const Field& leaf);

// From the flat values of ReadValues to that type.
Result<Vector> Interpret(const Field& leaf, const Vector& stored);

}  // namespace colonnade::sql::parquet
