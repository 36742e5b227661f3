#pragma once

#include "base/vector/vector.h"
#include "sql/plan/expr.h"

namespace colonnade::sql::exec {

// A flat boolean vector. The sides have one size and any shape.
Vector CompareVectors(Comparison comparison, const Vector& left, const Vector& right);

}  // namespace colonnade::sql::exec
