#include "wal/log_files.h"

#include <algorithm>
#include <array>

namespace colonnade::wal {
namespace {

Status Erase(const Extent& extent) {
  static constexpr std::array<char, 4096> kZeros{};
  for (uint64_t offset = extent.begin; offset < extent.end; offset += kZeros.size()) {
    extent.file->Store(offset, {kZeros.data(), std::min(kZeros.size(), extent.end - offset)});
  }
  return extent.file->Sync(extent.begin, extent.end - extent.begin);
}

}  // namespace

std::string LogFiles::PathOf(std::string_view name) const {
  return fmt::format("{}/{}", directory_, name);
}

Status LogFiles::OpenHead(bool reuse) {
  const std::string path = PathOf(kHeadName);
  head_file_ = TRY(reuse ? disk_.OpenMapped(path) : disk_.CreateMapped(path, kHeadFileBytes));
  return Ok();
}

Status LogFiles::StoreAndSync(Head& head) {
  Store(head);
  return head_file_->Sync(0, kHeadFileBytes);
}

Status LogFiles::Perform(const Cut& cut, Head& head) {
  head.void_from = cut.void_from;
  TRY(StoreAndSync(head));
  for (const Extent& extent : cut.erase) TRY(Erase(extent));
  for (const uint64_t number : cut.remove) TRY(RemoveSegment(number));
  TRY(disk_.SyncDirectory(directory_));
  head.void_from = 0;
  return StoreAndSync(head);
}

Result<Segment> LogFiles::CreateSegment(uint64_t number, uint64_t bytes) {
  const std::string path = PathOf(SegmentName(number));
  // A reservation that fails takes all the space that there is for a moment, from everyone.
  if (TRY(disk_.FreeBytes(directory_)) < bytes) {
    return Error(sqlstate::kDiskFull, "could not create \"{}\": the disk is full", path);
  }
  Segment segment{number, TRY(disk_.CreateMapped(path, bytes))};
  if (const Status named = disk_.SyncDirectory(directory_); !named.ok()) {
    (void)RemoveSegment(number);  // Else recovery does it, as the file has no header.
    return named.error();
  }
  StoreSegmentHeader(*segment.file);
  return segment;
}

Status LogFiles::RemoveSegment(uint64_t number) {
  const Status removed = disk_.Remove(PathOf(SegmentName(number)));
  return removed.ok() || removed.error().code() == sqlstate::kUndefinedFile ? Ok() : removed;
}

}  // namespace colonnade::wal
