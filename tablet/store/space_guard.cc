#include "tablet/store/space_guard.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/async/signal.h"

namespace colonnade::tablet {
namespace {

// Two segments of the log and an image. A small disk gives a quarter of the most seen free on it.
constexpr uint64_t kReserveBytes = uint64_t{32} << 20;

// A disk counts as broken once nothing but failures has been seen for the first of these, and gets
// another chance after the second.
constexpr Duration kBrokenAfter = 10s;
constexpr Duration kBrokenFor = 5min;

}  // namespace

SpaceGuard::SpaceGuard(Runtime runtime) : runtime_(runtime) {
  Note(runtime.disk.FreeBytes("."));
  tasks_.Spawn(Watch());
}

void SpaceGuard::Note(const Result<uint64_t>& free_bytes) {
  if (!free_bytes.ok()) return;
  free_bytes_ = *free_bytes;
  reserve_ = std::max(reserve_, std::min(kReserveBytes, free_bytes_ / 4));
}

Task<> SpaceGuard::Watch() {
  while (true) {
    co_await Sleep(runtime_.clock, 1s);
    Note(co_await Offload(runtime_.executor, Pool::kDisk,
                          [this] { return runtime_.disk.FreeBytes("."); }));
  }
}

void SpaceGuard::NoteWrite(const Status& written) {
  if (written.ok()) failing_since_ = kNever;
  if (written.ok() || written.error().code() != sqlstate::kIoError) return;
  failed_at_ = runtime_.clock.Now();
  failing_since_ = std::min(failing_since_, failed_at_);
}

uint64_t SpaceGuard::usable_bytes() const {
  const bool is_broken =
      failing_since_ <= failed_at_ - kBrokenAfter && runtime_.clock.Now() < failed_at_ + kBrokenFor;
  return is_broken ? 0 : free_bytes_ - std::min(free_bytes_, reserve_);
}

Status SpaceGuard::Take(uint64_t bytes) {
  if (free_bytes_ < reserve_ + bytes) {
    return Error(sqlstate::kDiskFull,
                 "the disk is full: {} KiB are free, and {} KiB are kept for the catalog; DROP ... "
                 "FORCE gives space back",
                 free_bytes_ >> 10, reserve_ >> 10);
  }
  free_bytes_ -= bytes;
  return Ok();
}

}  // namespace colonnade::tablet
