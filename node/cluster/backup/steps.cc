#include "node/cluster/backup/steps.h"

#include "base/async/signal.h"

namespace colonnade::node::backup {
namespace {

struct Crew {
  Task<> Work() {
    while (outcome.ok() && next < count) {
      Status done = request.CheckNotStopped();
      if (done.ok()) done = co_await step(next++);
      if (outcome.ok()) outcome = std::move(done);
    }
    --working;
    ended.NotifyAll();
  }

  const RequestContext& request;
  const size_t count;
  const Callback<Task<Status>(size_t)> step;
  size_t working;
  size_t next = 0;
  Status outcome;
  Signal ended{request.runtime.executor, request.runtime.clock};
};

}  // namespace

Task<Status> RunSteps(const RequestContext& request, size_t count, size_t width,
                      Callback<Task<Status>(size_t step)> step) {
  Crew crew{request, count, std::move(step), width};
  TaskScope tasks;
  for (size_t i = 0; i < width; ++i) tasks.Spawn(crew.Work());
  while (crew.working > 0) co_await crew.ended.Wait();
  CO_TRY(crew.outcome);
  co_return request.CheckNotStopped();
}

void ExpectBytes(const RequestContext& request, uint64_t bytes) {
  request.workspace->pipelines += bytes;
}

void NoteBytesDone(const RequestContext& request, uint64_t bytes) {
  request.workspace->pipelines_done += bytes;
}

}  // namespace colonnade::node::backup
