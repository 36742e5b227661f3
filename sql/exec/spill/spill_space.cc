#include "sql/spill_space.h"

#include <algorithm>
#include <string>
#include <vector>

namespace colonnade::sql {
namespace {

constexpr const char* kDirectory = "spill";
// Spills leave this much free, or a quarter of a smaller disk.
constexpr uint64_t kReserveBytes = uint64_t{1} << 30;

}  // namespace

SpillSpace::SpillSpace(Disk& disk) : disk_(disk) {
  const Result<std::vector<std::string>> names = disk.List(kDirectory);
  if (!names.ok()) return;
  for (const std::string& name : *names) (void)disk.Remove(fmt::format("{}/{}", kDirectory, name));
}

Result<std::unique_ptr<File>> SpillSpace::NewFile() {
  if (!has_directory_) TRY(disk_.MakeDirectory(kDirectory));
  has_directory_ = true;
  const std::string path = fmt::format("{}/{}", kDirectory, ++files_made_);
  std::unique_ptr<File> file = TRY(disk_.Create(path));
  TRY(disk_.Remove(path));
  return file;
}

Status SpillSpace::Take(uint64_t bytes) {
  const uint64_t free_bytes = TRY(disk_.FreeBytes("."));
  if (free_bytes < bytes + std::min(kReserveBytes, free_bytes / 4 + used_ / 4)) {
    return Error(sqlstate::kDiskFull, "the data does not fit in memory, and the disk is too full")
        .WithHint("free some space, or raise --memory-limit");
  }
  if ((used_ += bytes) <= limit_) return Ok();
  GiveBack(bytes);
  return Error(sqlstate::kDiskFull,
               "the queries and loads on this node would spill more than {} MiB", limit_ >> 20)
      .WithHint("raise the setting spill_limit, or --memory-limit");
}

}  // namespace colonnade::sql
