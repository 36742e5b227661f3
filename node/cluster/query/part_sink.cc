#include "node/cluster/query/part_sink.h"

#include <algorithm>

#include "base/async/promise.h"
#include "node/cluster/data/data_plane.h"

namespace colonnade::node {
namespace {

// Every node writes, so a segment or two from each keeps the disks busy.
constexpr size_t kMostBytesInFlight = size_t{12} << 20;

}  // namespace

PartSink::PartSink(Services& services, MemoryAccount& memory, catalog::Catalog catalog,
                   ObjectId table, catalog::PartId first_id, uint64_t first_tablet)
    : services_(services),
      window_bytes_(std::min(kMostBytesInFlight, memory.LeastLimit() / 16)),
      catalog_(std::move(catalog)),
      next_id_(first_id),
      writer_(catalog_.tables.at(table), first_tablet,
              [this](tablet::NewPart part) { OnPart(std::move(part)); }, {.memory = &memory}),
      landed_(services.runtime.executor, services.runtime.clock) {}

Status PartSink::Consume(Batch batch, uint64_t order) {
  if (const std::lock_guard lock(mutex_); !status_.ok()) return status_;
  return writer_.Append(std::move(batch), order);
}

size_t PartSink::bytes_in_flight() const {
  const std::lock_guard lock(mutex_);
  return bytes_in_flight_;
}

bool PartSink::IsFull() const { return bytes_in_flight() > window_bytes_; }

void PartSink::WhenNotFull(Job resume) {
  if (const std::lock_guard lock(mutex_); bytes_in_flight_ > window_bytes_) {
    return waiting_.Add(std::move(resume));
  }
  resume();
}

void PartSink::OnPart(tablet::NewPart part) {
  const std::lock_guard lock(mutex_);
  bytes_in_flight_ += part.bytes.size();
  services_.runtime.executor.Post(
      [this, part = std::move(part)]() mutable { tasks_.Spawn(Stage(std::move(part))); });
}

Task<> PartSink::Stage(tablet::NewPart part) {
  const TabletId tablet = part.tablet;
  const size_t bytes = part.bytes.size();
  Result<catalog::Part> staged =
      Error(sqlstate::kLimitExceeded, "a node may write at most {} parts for one statement",
            kPartsOfOneWriter);
  if (ids_left_ > 0) {
    --ids_left_;
    const catalog::PartId id{next_id_.transaction, next_id_.ordinal++};
    staged = co_await services_.data->pipeline.Replicate(catalog_, id, std::move(part),
                                                         Patience(services_.runtime.clock));
  }
  if (staged.ok()) staged_.emplace_back(tablet, *staged);

  std::unique_lock lock(mutex_);
  bytes_in_flight_ -= bytes;
  if (!staged.ok() && status_.ok()) status_ = staged.error();
  waiting_.Resume(std::move(lock));
  landed_.NotifyAll();
}

Task<Result<StagedParts>> PartSink::Close(bool is_complete) {
  if (is_complete) {
    co_await Offload(services_.runtime.executor, Pool::kCompute, [this] { writer_.Finish(); });
  }
  while (bytes_in_flight() > 0) co_await landed_.Wait();
  CO_TRY(status_);
  std::ranges::sort(staged_, {}, [](const auto& staged) { return staged.second.id; });
  co_return std::move(staged_);
}

}  // namespace colonnade::node
