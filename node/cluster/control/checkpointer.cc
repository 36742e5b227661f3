#include "node/cluster/control/checkpointer.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "catalog/settings.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr size_t kDigestsKept = 8;
constexpr Duration kRetryAfter = 5s;
// Rows that travel in commit records would otherwise let the log grow to gigabytes.
constexpr uint64_t kMostInlineBytesLogged = uint64_t{32} << 20;
// The log is kept for a node that fetches an image, and then for as long as it answers and is
// within this many entries, so that it does not need the next image too.
constexpr Duration kTransferExpiry = 40s;
constexpr Version kMostEntriesHeldBack = 1'000'000;

}  // namespace

Checkpointer::Checkpointer(Runtime runtime, Peers& peers, Driver& driver,
                           std::vector<Version> images, ImageDigest newest)
    : runtime_(runtime),
      peers_(peers),
      driver_(driver),
      images_(std::move(images)),
      digests_{newest},
      saved_at_(runtime.clock.Now()),
      retry_at_(saved_at_),
      inline_bytes_saved_(driver.state().catalog.inline_bytes_logged),
      written_(runtime.executor, runtime.clock) {
  peers_.OnCall(Service::kFetchImage, [this](NodeId from, Message request) {
    return ServeChunk(from, std::move(request));
  });
}

void Checkpointer::Poll() {
  const Instant now = runtime_.clock.Now();
  std::erase_if(transfers_,
                [&](const auto& each) { return now - each.second.used_at > kTransferExpiry; });
  TrimLog();

  const State& state = driver_.state();
  if (saving_ || now < retry_at_ || state.version() <= newest()) return;
  if (state.version() - newest() > SettingNumber(state.catalog, catalog::setting::kImageEntries) ||
      state.catalog.inline_bytes_logged > inline_bytes_saved_ + kMostInlineBytesLogged ||
      now - saved_at_ >= SettingDuration(state.catalog, catalog::setting::kImageInterval)) {
    SaveLater(state);
  }
}

void Checkpointer::SaveLater(const State& state) {
  waiting_ = state;
  inline_bytes_saved_ = state.catalog.inline_bytes_logged;
  if (!saving_) tasks_.Spawn(SaveWaiting());
}

Task<> Checkpointer::SaveWaiting() {
  saving_ = true;
  while (waiting_) {
    const Status saved = co_await Save(*std::exchange(waiting_, std::nullopt));
    if (saved.ok()) continue;
    LogError("{}", saved.error().message());
    retry_at_ = runtime_.clock.Now() + kRetryAfter;
  }
  saving_ = false;
}

Task<Status> Checkpointer::Save(State state) {
  if (state.version() == 0) co_return Ok();
  CO_TRY(co_await Keep(state.version(), [&]() -> Result<Image> {
    // The catalog that was read back is freed here, off the event loop.
    return Image{
        .digest =
            TRY(WriteImageFile(runtime_.disk, state.version(), EncodeImageFile(state))).digest};
  }));
  LogDebug("wrote {}", ImagePath(state.version()));
  co_return Ok();
}

// Only when the new image has been read back do the oldest one and the log before the next go.
Task<Result<Image>> Checkpointer::Keep(Version index, Callback<Result<Image>()> write) {
  while (writing_) co_await written_.Wait();
  writing_ = true;
  Result<Image> image = co_await Offload(runtime_.executor, Pool::kDisk, std::move(write));
  if (image.ok() && !std::ranges::binary_search(images_, index)) {
    images_.insert(std::ranges::upper_bound(images_, index), index);
    saved_at_ = runtime_.clock.Now();
    digests_.push_back(image->digest);
    if (digests_.size() > kDigestsKept) digests_.pop_front();
    while (images_.size() > kImagesKept) {
      const std::string path = ImagePath(images_.front());
      images_.erase(images_.begin());
      const Status removed = co_await Offload(runtime_.executor, Pool::kDisk,
                                              [&] { return runtime_.disk.Remove(path); });
      if (!removed.ok()) LogWarning("{}", removed.error().message());
    }
    TrimLog();
  }
  writing_ = false;
  written_.NotifyAll();
  co_return image;
}

void Checkpointer::TrimLog() {
  if (images_.size() < kImagesKept) return;
  const raft::Core& core = driver_.core();
  const Version previous = images_[images_.size() - kImagesKept];
  Version through = previous;
  const auto keep_after = [&](Version index) {
    if (index >= core.log().base().index && index + kMostEntriesHeldBack > previous) {
      through = std::min(through, index);
    }
  };
  for (const auto& [node, transfer] : transfers_) {
    if (core.ProgressOf(node) <= transfer.index) keep_after(transfer.index);
  }
  for (const Seat& seat : driver_.roster().seats) {
    if (const std::optional<Version> held = core.ProgressOf(seat.id())) keep_after(*held);
  }
  driver_.Compact(through);
}

}  // namespace colonnade::node::control
