#pragma once

#include <type_traits>
#include <utility>

#include "base/async/promise.h"
#include "base/work_meter.h"
#include "node/cluster/request_context.h"

namespace colonnade::node {

inline WorkMeter MeterOf(RequestContext& request) {
  return WorkMeter(request.memory, request.options.cancelled.get());
}

// Parses, binds or optimises within the request's memory, and until it is stopped. Work that
// `may_be_brief` is tried on the event loop first, and begun again in the pool if it is not.
template <typename Work>
Task<std::invoke_result_t<Work&>> ComputeMetered(RequestContext& request, WorkMeter& meter,
                                                 bool may_be_brief, Work work) {
  if (may_be_brief) {
    if (auto result = meter.RunIfBrief(work)) co_return std::move(*result);
  }
  auto result =
      co_await Offload(request.runtime.executor, Pool::kCompute, [&] { return meter.Run(work); });
  if (!result.ok()) CO_TRY(request.CheckNotStopped());
  co_return result;
}

}  // namespace colonnade::node
