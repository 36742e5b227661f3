#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/random.h"
#include "base/runtime/disk.h"
#include "node/cli/flag_parser.h"

namespace colonnade::node {

struct RecoverOptions {
  bool confirm = false;           // Without it, nothing is done beyond saying what would be.
  std::vector<std::string> keep;  // The addresses of other survivors.
  bool discard_missing = false;   // Take rows that this node does not hold out of their tables.
  bool rejoin = false;            // This is one of the other survivors.
  Callback<void(std::string_view line)> print;
};

// Makes a stopped node's directory the start of a new cluster (docs/recovery.md).
Status Recover(Disk& disk, Random& random, const RecoverOptions& options);

// `node recover`.
int RunRecover(Arguments arguments);

}  // namespace colonnade::node
