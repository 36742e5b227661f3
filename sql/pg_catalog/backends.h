#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace colonnade::sql {

// The PostgreSQL clients of this node. Safe from any thread.
class Backends {
 public:
  struct Backend {
    int32_t pid = 0;
    std::string user;
    std::string database;
    std::string application;
    std::string client;
    int64_t started_micros = 0;  // Since 1970.
    std::string_view state;      // As pg_stat_activity words it.
  };

  virtual ~Backends() = default;
  virtual std::vector<Backend> List() const = 0;
  // Soon cancels its statement, and if `terminate` also ends its connection.
  virtual void Signal(int32_t pid, bool terminate) = 0;
};

}  // namespace colonnade::sql
