// A node that is behind the leader's log pulls an image, one chunk at a time, so the link sets the
// pace and a lost packet costs one chunk.
#include <algorithm>
#include <utility>

#include "base/log.h"
#include "node/cluster/control/checkpointer.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;
// The wait for a chunk doubles from the first to the last, to suit a slow link.
constexpr Duration kFirstWait = 1s;
constexpr Duration kLastWait = 32s;

}  // namespace

void Checkpointer::Fetch(NodeId source) {
  if (!fetching_) tasks_.Spawn(RunFetch(source));
}

Task<> Checkpointer::RunFetch(NodeId source) {
  fetching_ = true;
  if (const Status fetched = co_await FetchAndRestore(source); !fetched.ok()) {
    LogWarning("fetching a catalog image: {}", fetched.error().message());
    co_await Sleep(runtime_.clock, 500ms);
  }
  fetching_ = false;
}

Task<Status> Checkpointer::FetchAndRestore(NodeId source) {
  pb::FetchImage request;
  request.set_damaged_index(std::exchange(fetched_damaged_, 0));
  std::string bytes;
  for (Duration wait = kFirstWait;;) {
    const Instant deadline = runtime_.clock.Now() + wait;
    const Result<Message> answer =
        co_await peers_.Call(source, Service::kFetchImage, Lane::kBulk, Pack(request), deadline);
    if (!answer.ok() && runtime_.clock.Now() >= deadline && wait < kLastWait &&
        peers_.IsAlive(source)) {
      wait *= 2;
      continue;
    }
    const auto chunk = CO_TRY(ParseAnswer<pb::ImageChunk>(answer));
    if (chunk.index() <= driver_.state().version()) co_return Ok();
    bytes += answer->payload.view();
    request.set_index(chunk.index());
    request.set_offset(bytes.size());
    if (bytes.size() >= chunk.total_bytes() || answer->payload.empty()) break;
  }

  const Version index = request.index();
  Result<Image> image =
      co_await Keep(index, [&] { return WriteImageFile(runtime_.disk, index, bytes); });
  if (!image.ok()) {
    if (image.error().code() == sqlstate::kDataCorrupted) fetched_damaged_ = index;
    if (image.error().code() == sqlstate::kFeatureNotSupported) driver_.Retire(image.error());
    co_return image.error();
  }
  LogInfo("fetched {} ({} bytes)", ImagePath(index), bytes.size());
  driver_.Restore(std::move(image->state));
  co_return Ok();
}

Task<Result<Checkpointer::Transfer>> Checkpointer::BeginTransfer(Version damaged) {
  const auto open = [this](Version index) -> Result<Transfer> {
    std::unique_ptr<File> file = TRY(runtime_.disk.Open(ImagePath(index)));
    const uint64_t bytes = TRY(file->Size());
    return Transfer{index, std::move(file), bytes};
  };
  for (bool is_sound = newest() != damaged;; is_sound = false) {
    if (!is_sound) CO_TRY(co_await Save(driver_.state()));
    Result<Transfer> transfer = co_await Offload(runtime_.executor, Pool::kDisk,
                                                 [&, index = newest()] { return open(index); });
    if (transfer.ok() || !is_sound) co_return transfer;
  }
}

Task<Result<Message>> Checkpointer::ServeChunk(NodeId to, Message message) {
  const auto request = CO_TRY(Parse<pb::FetchImage>(message.body));
  if (request.index() == 0) {
    transfers_.insert_or_assign(to, CO_TRY(co_await BeginTransfer(request.damaged_index())));
  }
  const auto found = transfers_.find(to);
  if (found == transfers_.end() || request.offset() > found->second.bytes ||
      (request.index() != 0 && request.index() != found->second.index)) {
    co_return Error(sqlstate::kUnavailable, "the transfer of image {} has lapsed", request.index());
  }
  found->second.used_at = runtime_.clock.Now();
  const Transfer transfer = found->second;

  Buffer bytes = Buffer::Allocate(std::min(kChunkBytes, transfer.bytes - request.offset()));
  CO_TRY(co_await Offload(runtime_.executor, Pool::kDisk, [&] {
    return transfer.file->Read(request.offset(), {bytes.mutable_data(), bytes.size()});
  }));
  pb::ImageChunk chunk;
  chunk.set_index(transfer.index);
  chunk.set_total_bytes(transfer.bytes);
  co_return Message{chunk.SerializeAsString(), std::move(bytes)};
}

}  // namespace colonnade::node::control
