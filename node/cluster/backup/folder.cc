#include "node/cluster/backup/folder.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/checksum.h"
#include "tablet/segment/segment.h"
#include "tablet/store/part_store.h"

namespace colonnade::node::backup {
namespace {

constexpr std::string_view kManifestFile = "manifest";
constexpr std::string_view kLockFile = "lock";
constexpr std::string_view kPartsFolder = "parts";
constexpr std::string_view kPartSuffix = ".part";
constexpr size_t kLongestName = 128;
constexpr size_t kCheckedAtOnce = size_t{1} << 20;

// With the checksum, so that a leftover of another cluster has another name.
std::string FileNameOf(ListedPart listed) {
  return fmt::format("{}_{}_{:08x}{}", Raw(listed.tablet->id), listed.part->id.ToString(),
                     listed.part->checksum, kPartSuffix);
}

}  // namespace

Status CheckBackupName(std::string_view name) {
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:+";
  if (!name.empty() && name.size() <= kLongestName && name.front() != '.' &&
      name.find_first_not_of(kAllowed) == std::string_view::npos) {
    return Ok();
  }
  return Error(sqlstate::kInvalidName, "a backup's name must have 1 to {} letters, digits or _-.:+",
               kLongestName)
      .WithHint(
          "it is not a path and cannot begin with a dot; --backup-dir says where backups are");
}

Folder Folder::Named(Disk& disk, std::string_view name) {
  return {disk, fmt::format("{}/{}", kBackupDirectory, name)};
}

bool Folder::IsOne(std::span<const std::string> names) {
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  return has(kManifestFile) || (has(kPartsFolder) && has(kLockFile));
}

std::string Folder::PathOf(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

std::string Folder::PathOf(ListedPart listed) const {
  return fmt::format("{}/{}", PathOf(kPartsFolder), FileNameOf(listed));
}

Result<Manifest> Folder::ReadManifest() const {
  const Result<Buffer> bytes = ReadWholeFile(disk_, PathOf(kManifestFile));
  if (bytes.ok()) return DecodeManifest(bytes->view());
  if (bytes.error().code() != sqlstate::kUndefinedFile) return bytes.error();
  if (disk_.List(path_).ok())
    return Error(sqlstate::kUndefinedObject, "it has no manifest, so it was never completed");
  return Error(sqlstate::kUndefinedObject, "this node has no such backup")
      .WithHint("SHOW BACKUPS lists those in the backup directory of the node that is asked");
}

Status Folder::Check(ListedPart listed) const {
  const std::string path = PathOf(listed);
  const catalog::Part& part = *listed.part;
  const Result<std::unique_ptr<File>> file = disk_.Open(path);
  if (!file.ok() && file.error().code() == sqlstate::kUndefinedFile)
    return Error(sqlstate::kDataCorrupted, "{} is missing", path);
  if (!file.ok()) return file.error();
  if (const uint64_t size = TRY((*file)->Size()); size != part.bytes)
    return Error(sqlstate::kDataCorrupted, "{} has {} bytes, not {}", path, size, part.bytes);
  uint32_t checksum = 0;
  std::string piece;
  for (uint64_t offset = 0; offset < part.bytes; offset += piece.size()) {
    piece.resize(std::min<uint64_t>(kCheckedAtOnce, part.bytes - offset));
    TRY((*file)->Read(offset, piece));
    checksum = Crc32c(piece, checksum);
  }
  if (checksum == part.checksum) return Ok();
  return Error(sqlstate::kDataCorrupted, "{} fails its checksum", path);
}

Result<tablet::OpenPart> Folder::Open(ListedPart listed, tablet::ChunkCache& cache) const {
  const catalog::Part& part = *listed.part;
  if (part.kind == catalog::PartKind::kSegment) {
    return tablet::Placed(
        {.segment = TRY(tablet::Segment::Open(disk_, PathOf(listed), part.bytes, cache))},
        listed.tablet->id, part);
  }
  Buffer bytes = part.is_inline() ? part.inline_bytes : TRY(ReadWholeFile(disk_, PathOf(listed)));
  TRY(tablet::CheckBytes(part, bytes.view()));
  return tablet::OpenInMemory(listed.tablet->id, part, std::move(bytes));
}

Result<std::unique_ptr<File>> Folder::Lock() const {
  if (!disk_.List(kBackupDirectory).ok()) TRY(disk_.MakeDirectory(kBackupDirectory));
  TRY(disk_.MakeDirectory(path_));
  Result<std::unique_ptr<File>> lock = disk_.Lock(PathOf(kLockFile));
  if (lock.ok()) TRY(disk_.MakeDirectory(PathOf(kPartsFolder)));
  if (lock.ok() || lock.error().code() != sqlstate::kObjectInUse) return lock;
  return Error(sqlstate::kObjectInUse, "another BACKUP is writing it");
}

Status Folder::Write(ListedPart listed, std::string_view bytes) const {
  return ReplaceFile(disk_, PathOf(listed), bytes);
}

Result<uint64_t> Folder::Complete(const Manifest& manifest) const {
  // An interrupted run may have left parts whose names are not durable yet.
  TRY(disk_.SyncDirectory(PathOf(kPartsFolder)));
  const std::string bytes = EncodeManifest(manifest);
  TRY(ReplaceFile(disk_, PathOf(kManifestFile), bytes));
  return bytes.size();
}

Status Folder::Sweep(std::span<const ListedPart> wanted) const {
  // Or else a power cut could bring back an earlier manifest, without its parts.
  TRY(disk_.SyncDirectory(path_));
  std::set<std::string> kept;
  for (const ListedPart listed : wanted) kept.insert(FileNameOf(listed));
  if (const Result<Manifest> complete = ReadManifest(); complete.ok()) {
    for (const ListedPart listed : ListParts(complete->catalog)) kept.insert(FileNameOf(listed));
  } else if (complete.error().code() != sqlstate::kUndefinedObject) {
    return complete.error();
  }
  const std::string parts = PathOf(kPartsFolder);
  for (const std::string& name : TRY(disk_.List(parts))) {
    if (name.find(kPartSuffix) != std::string::npos && !kept.contains(name))
      TRY(disk_.Remove(fmt::format("{}/{}", parts, name)));
  }
  return Ok();
}

}  // namespace colonnade::node::backup
