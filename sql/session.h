#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace colonnade {
class Clock;
}
namespace colonnade::catalog {
struct Catalog;
}

namespace colonnade::sql {

class Backends;
class Sequences;

// The weaker levels all get snapshot isolation. They are told apart only for SHOW.
enum class Isolation : uint8_t { kReadUncommitted, kReadCommitted, kSnapshot, kSerializable };

// What a statement's meaning depends on, besides the catalog and its parameters.
struct Session {
  using Texts = std::map<std::string, std::string, std::less<>>;  // By lower-case name.

  std::string database = "main";
  std::string user = "admin";          // The current role.
  std::string session_user = "admin";  // The one that SET ROLE NONE goes back to.
  int32_t backend_pid = 0;
  std::string temp_schema;  // Where its temporary tables go. Empty if it can have none.

  // What SET changes, by way of sql/binder/session_settings.h. A timeout of zero is none.
  std::vector<std::string> search_path = {"public"};
  std::string time_zone = "UTC";
  Isolation default_isolation = Isolation::kSnapshot;
  bool default_read_only = false;
  int64_t statement_timeout_ms = 0;
  int64_t lock_timeout_ms = 0;
  int64_t idle_in_transaction_timeout_ms = 0;
  int64_t idle_session_timeout_ms = 0;
  Texts other_settings;  // Those without a field here, if they were set.
  Texts reset_values;    // What the client asked for when it connected.
  Texts before_local;    // What returns when the transaction ends, after SET LOCAL.

  // The node sets these for each transaction,
  Isolation isolation = Isolation::kSnapshot;
  bool read_only = false;
  int64_t transaction_start_micros = 0;  // Since 1970: what now() gives.
  // and these for each statement.
  int64_t statement_start_micros = 0;
  uint64_t random_seed = 0;
  std::shared_ptr<const catalog::Catalog> catalog;  // With the transaction's own changes.
  Sequences* sequences = nullptr;                   // Serves nextval and its kin.
  Backends* backends = nullptr;                     // The node's other connections.
  const Clock* clock = nullptr;
  // pg_sleep adds to it, and the node waits that long before the statement ends.
  std::atomic<int64_t>* sleep_micros = nullptr;
};

}  // namespace colonnade::sql
