#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/cpu.h"
#include "base/random.h"
#include "base/vector/batch.h"
#include "catalog/table.h"

namespace colonnade::test {

// At least one type of each physical kind.
std::vector<Type> StorageTypes();

// A flat vector in one of many patterns: constant, runs, steps, few values, extremes, noise.
Vector RandomColumn(Random& random, Type type, size_t rows);
Batch RandomRows(Random& random, const catalog::Table& table, size_t rows);

// Columns c1, c2 and so on, with ids from 1, and tablets with ids from 101.
std::shared_ptr<catalog::Table> MakeTable(std::span<const Type> types, size_t tablets = 1);

// Empty if both hold the same bytes in every row, and else where they first differ.
std::string Difference(const Vector& a, const Vector& b);
std::string Difference(const Batch& a, const Batch& b);

// The levels that this CPU has, and a way to run storage and loading kernels at one of them.
std::vector<SimdLevel> SimdLevels();
class ScopedSimdLevel {
 public:
  explicit ScopedSimdLevel(SimdLevel level);
  ~ScopedSimdLevel();
};

}  // namespace colonnade::test
