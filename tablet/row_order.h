#pragma once

#include <cstddef>
#include <vector>

#include "base/vector/batch.h"
#include "catalog/table.h"

// Where rows go. The first columns of each batch here are the table's, in order.
namespace colonnade::tablet {

struct TabletRows {
  size_t tablet = 0;  // A position among the partition's tablets.
  std::vector<uint32_t> rows;
};

// For a table with a distribution key. Only tablets that get rows are listed, in order.
std::vector<TabletRows> RouteRows(const catalog::Table& table, const Batch& batch);

// By the table's sort key, if it has one: ascending, NULLs last, and equal rows as they were.
Batch SortRows(const catalog::Table& table, Batch batch);

}  // namespace colonnade::tablet
