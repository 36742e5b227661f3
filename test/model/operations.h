#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/random.h"
#include "test/model/model.h"

namespace colonnade::model {

// A request, and what it must do.
struct Operation {
  std::string sql;
  std::string csv;  // If not empty, it is a load instead.
  bool upserts = false;

  std::set<std::string> errors;  // It must fail with one of these, if there is any.
  std::optional<uint64_t> row_count;
  Table after;  // If it succeeds.
};

// A table of a random shape.
Operation CreateTable(Random& random);
Operation RandomOperation(Random& random, const Table& table);

}  // namespace colonnade::model
