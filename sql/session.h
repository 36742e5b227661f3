#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace colonnade::sql {

// What a statement's meaning depends on, besides the catalog and its parameters.
struct Session {
  std::string database = "main";
  std::string user = "admin";
  std::vector<std::string> search_path = {"public"};
  std::string time_zone = "UTC";
  int64_t transaction_start_micros = 0;  // Since 1970: what now() gives.
  uint64_t random_seed = 0;              // Fresh for each statement.
};

}  // namespace colonnade::sql
