#include "node/cluster/requests/table_sink.h"

#include "base/async/promise.h"

namespace colonnade::node {
namespace {

// A few segments: enough to keep the replicas' disks busy while the next is encoded.
constexpr size_t kWindowBytes = size_t{24} << 20;

// Encoding this much takes less time than handing it to another thread.
constexpr size_t kInlineBytes = size_t{16} << 10;

}  // namespace

TableSink::TableSink(RequestContext& request, Transaction& transaction, ObjectId table,
                     uint64_t first_tablet)
    : request_(request),
      transaction_(transaction),
      writer_(transaction.catalog().tables.at(table), first_tablet,
              [this](tablet::NewPart part) { OnPart(std::move(part)); }),
      part_landed_(request.runtime.executor, request.runtime.clock) {}

Status TableSink::Consume(Batch batch, uint64_t order) {
  if (const std::lock_guard lock(mutex_); failure_) return *failure_;
  if (*request_.options.cancelled) return request_.CheckNotStopped();
  if (consumed_bytes_ < kInlineBytes) consumed_bytes_ += batch.EstimateBytes();
  return writer_.Append(std::move(batch), order);
}

bool TableSink::IsFullLocked() const { return !failure_ && bytes_in_flight_ > kWindowBytes; }

bool TableSink::IsFull() const {
  const std::lock_guard lock(mutex_);
  return IsFullLocked();
}

void TableSink::WhenNotFull(Job resume) {
  if (const std::lock_guard lock(mutex_); IsFullLocked())
    return paused_producers_.push_back(std::move(resume));
  resume();
}

void TableSink::OnPart(tablet::NewPart part) {
  {
    const std::lock_guard lock(mutex_);
    ++parts_in_flight_;
    bytes_in_flight_ += part.bytes.size();
  }
  request_.runtime.executor.Post(
      [this, part = std::move(part)]() mutable { tasks_.Spawn(Stage(std::move(part))); });
}

Task<> TableSink::Stage(tablet::NewPart part) {
  const TabletId tablet = part.tablet;
  const size_t bytes = part.bytes.size();
  const Result<catalog::Part> staged =
      co_await transaction_.Stage(transaction_.NextPartId(), std::move(part));
  if (staged.ok()) staged_.emplace(staged->id, std::pair(tablet, *staged));

  std::vector<Job> resumed;
  {
    const std::lock_guard lock(mutex_);
    --parts_in_flight_;
    bytes_in_flight_ -= bytes;
    if (!staged.ok() && !failure_) failure_ = staged.error();
    if (!IsFullLocked()) resumed.swap(paused_producers_);
  }
  for (const Job& resume : resumed) resume();
  part_landed_.NotifyAll();
}

Task<Status> TableSink::Close(Status produced) {
  if (produced.ok() && consumed_bytes_ < kInlineBytes) {
    writer_.Finish();
  } else if (produced.ok()) {
    co_await Offload(request_.runtime.executor, Pool::kCompute, [this] { writer_.Finish(); });
  }
  // No other thread is left, so the lock is not needed.
  while (parts_in_flight_ > 0) co_await part_landed_.Wait();
  CO_TRY(produced);
  if (failure_) co_return *failure_;
  for (const auto& [id, staged] : staged_) CO_TRY(transaction_.Add(staged.first, staged.second));
  co_return Ok();
}

}  // namespace colonnade::node
