#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/async/task.h"
#include "node/postgres/execution.h"
#include "sql/session_statement.h"

namespace colonnade::node::postgres {

struct Prepared {
  std::shared_ptr<const std::string> text;
  ParsedStatement parsed;  // Null for an empty query.
  std::optional<sql::SessionStatement> session_statement;

  // The statements of a simple query are not described.
  bool described = false;
  std::vector<Type> parameter_types;
  std::optional<Columns> columns;  // Absent if it gives no rows.
  bool only_reads = false;
};

// A statement with its parameters, perhaps partly run. A cursor is one too.
struct Portal {
  std::shared_ptr<const Prepared> statement;
  std::vector<Value> parameters;
  net::postgres::Formats formats;
  bool held = false;  // It outlasts its transaction.

  std::unique_ptr<Execution> execution;
  uint64_t position = 0;  // How many rows have been fetched.
  bool finished = false;  // It cannot be run again.
};

// Stops the portal's statement, if that is running.
Task<> Stop(Portal& portal);

// A session's portals by name, which end with the transaction or savepoint that they were made in.
class Portals {
 public:
  static constexpr size_t kMaxPortals = 1000;

  Result<std::shared_ptr<Portal>> Get(std::string_view name) const;
  Status Add(std::string_view name, std::shared_ptr<Portal> portal);
  Task<> Close(std::string_view name);  // If there is one.
  Task<> CloseAll() { return CloseFrom(0, true); }
  bool any_running() const;

  // Before the transaction command is carried out.
  Task<> Expect(const sql::Command& command, bool transaction_failed);
  Task<> BeforeCommit() { return CloseFrom(0, false); }
  void AfterCommit();
  Task<> RollBack();

 private:
  struct Entry {
    std::shared_ptr<Portal> portal;
    uint64_t serial = 0;
  };

  Task<> CloseFrom(uint64_t serial, bool also_held);

  std::map<std::string, Entry, std::less<>> entries_;
  uint64_t next_serial_ = 0;
  // The next serial when the transaction began, and when each savepoint was made.
  uint64_t first_serial_ = 0;
  std::vector<std::pair<std::string, uint64_t>> savepoints_;
};

}  // namespace colonnade::node::postgres
