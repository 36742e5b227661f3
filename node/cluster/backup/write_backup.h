#pragma once

#include <cstdint>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/backup/folder.h"
#include "node/cluster/backup/manifest.h"
#include "node/cluster/request_context.h"

namespace colonnade::node::backup {

// Makes the folder hold the manifest, whose snapshot the caller holds, and tells how many bytes
// that had to write. Whatever happens, the earlier backup stays whole until this one is.
Task<Result<uint64_t>> WriteBackup(RequestContext& request, const Folder& folder,
                                   const Manifest& manifest);

}  // namespace colonnade::node::backup
