#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/persistent_map.h"
#include "base/sqlstate.h"
#include "catalog/manifest.h"

namespace colonnade::catalog {

// What applying a commit record came to.
struct Outcome {
  Version version = 0;
  uint64_t row_count = 0;
  uint64_t rows_rejected = 0;
  bool duplicate = false;  // Its label had committed before, and the rest describes that commit.
  uint64_t first_id = 0;   // Of the ids that it reserved.
  // Only the code, as releases that worded a message differently would hold different catalogs.
  std::optional<SqlState> rejection;
  // A guard or an intent rejected it. Its parts stand, and the next attempt may be proposed.
  bool may_retry = false;
  uint32_t attempt = 0;
};

// Makes a resent commit record apply once, and tells replicas when staged data is dead. A writer
// numbers its transactions. One is settled once the writer has seen its outcome or given it up,
// and from then on its record is ignored. A writer that leaves the catalog is fenced.
struct Writer {
  bool IsSettled(uint64_t sequence) const;
  bool MayCommit(uint64_t sequence) const;

  NodeId node{};
  uint64_t nonce = 0;  // How the node knows its own writer.
  // All transactions below the floor are settled, except the long-running ones in `held`.
  uint64_t floor = 0;
  std::vector<uint64_t> held;
  PersistentMap<uint64_t, Outcome> outcomes;  // Of those applied and not yet settled.
};

struct Label {
  uint64_t fingerprint = 0;  // Of the request's content.
  int64_t time_micros = 0;
  Version version = 0;
  uint64_t row_count = 0;
  uint64_t rows_rejected = 0;
};

struct Labels {
  PersistentMap<std::string, Label> by_name;
  PersistentMap<std::pair<Version, std::string>, bool> by_age;
};

}  // namespace colonnade::catalog
