#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/callback.h"
#include "base/result.h"
#include "node/cluster/request_context.h"

// How backups and restores go through their many files.
namespace colonnade::node::backup {

// Leaves some of the disk's threads to the node's own files, however slow the backup directory is.
inline constexpr size_t kFilesAtOnce = 2;

template <typename Work>
Task<std::invoke_result_t<Work&>> OnDisk(const RequestContext& request, Work work) {
  return Offload(request.runtime.executor, Pool::kDisk, std::move(work));
}

// Takes the steps from 0 to count - 1, `width` at a time, until one fails or the request stops.
Task<Status> RunSteps(const RequestContext& request, size_t count, size_t width,
                      Callback<Task<Status>(size_t step)> step);

// For the progress that system.queries shows.
void ExpectBytes(const RequestContext& request, uint64_t bytes);
void NoteBytesDone(const RequestContext& request, uint64_t bytes);

}  // namespace colonnade::node::backup
