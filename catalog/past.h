#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "base/ids.h"
#include "base/persistent_map.h"
#include "catalog/table.h"

namespace colonnade::catalog {

// What a change of definition meant for the table's rows.
enum class Transition : uint8_t {
  kSameRows,    // Also when they were rewritten into other tablets.
  kConverted,   // Rewritten with other values, as by ALTER COLUMN TYPE.
  kTruncated,   // All went.
  kPartitions,  // The rows of the tablets that left went, and those of the ones that came are new.
  kDropped,
};

// A definition that held from `table->since` to just before `until`.
struct PastTable {
  std::shared_ptr<const Table> table;
  Version until = 0;
  Transition ended_by = Transition::kSameRows;
};

// What lets the database be read as it was. catalog/history.h has the questions to ask of it.
struct Past {
  Version horizon = 0;  // The oldest version that can be read.
  int64_t horizon_micros = 0;
  PersistentMap<std::pair<ObjectId, uint64_t>, PastTable> tables;  // By table and revision.
  // For each time at which tables changed, the first version of that time. The first `thinned` of
  // them, which end at `thinned_through`, each stand for a whole second.
  PersistentMap<int64_t, Version> times;
  uint64_t thinned = 0;
  int64_t thinned_through = 0;
};

}  // namespace colonnade::catalog
