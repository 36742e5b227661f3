#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/runtime/disk.h"

namespace colonnade::node {

// The data directory's disk, with each --journal-dir showing in it as "journal.N".
//
// The data directory remembers them in its file "journals". One that is no longer asked for shows
// as "journal.old.N" for as long as it exists, so that leaving a flag out loses nothing. Each holds
// a folder named after a token in that file, so a journal is never replayed by another node.
Result<std::unique_ptr<Disk>> MountJournals(std::unique_ptr<Disk> data,
                                            const std::vector<std::string>& directories,
                                            uint64_t new_token);

// The same disk, with --backup-dir in the place of its own directory for backups, unless that is
// empty. It is found by its path at each use and not locked: it may be mounted late, or be shared.
Result<std::unique_ptr<Disk>> MountBackups(std::unique_ptr<Disk> data,
                                           const std::string& directory);

}  // namespace colonnade::node
