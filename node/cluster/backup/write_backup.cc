#include "node/cluster/backup/write_backup.h"

#include <array>
#include <memory>
#include <vector>

#include "base/log.h"
#include "base/memory_account.h"
#include "node/cluster/backup/steps.h"

namespace colonnade::node::backup {
namespace {

// After a disaster, the nightly job must not put the new, empty cluster in the old one's place.
Status CheckMayReplace(const Folder& folder, const Manifest& manifest) {
  const Result<Manifest> earlier = folder.ReadManifest();
  if (!earlier.ok()) {
    const SqlState code = earlier.error().code();
    const bool is_useless = code == sqlstate::kUndefinedObject || code == sqlstate::kDataCorrupted;
    return is_useless ? Ok() : earlier.error();
  }
  const bool is_own = earlier->cluster == manifest.cluster;
  if (is_own && earlier->database() == manifest.database()) return Ok();
  return Error(sqlstate::kDuplicateObject, "the name is taken by a backup of {}",
               !is_own                  ? "another cluster"
               : earlier->is_of_cluster ? "the whole cluster"
                                        : fmt::format("database \"{}\"", earlier->database()))
      .WithHint("choose another name, or remove that backup's folder");
}

// What it downloads passes through memory only.
Task<Result<Buffer>> BytesOfPart(RequestContext& request, ListedPart listed) {
  if (request.data.store.Holds(listed.tablet->id, listed.part->id)) {
    Result<Buffer> own = co_await request.data.store.Read(listed.tablet->id, *listed.part);
    if (own.ok()) co_return own;
  }
  std::vector<Buffer> found;
  CO_TRY(co_await request.data.downloader.Download(*listed.tablet, std::array{listed.part}, found,
                                                   request.patience));
  co_return found.front();
}

// A file that is there already is read again, so that damage does not pass from backup to backup.
Task<Status> CopyPart(RequestContext& request, const Folder& folder, ListedPart listed,
                      uint64_t& copied) {
  if (!(co_await OnDisk(request, [&] { return folder.Check(listed); })).ok()) {
    MemoryAccount memory(MemoryAccount::kUnlimited, &request.memory);
    memory.ReserveAnyway(listed.part->bytes);
    const Buffer bytes = CO_TRY(co_await BytesOfPart(request, listed));
    CO_TRY(co_await OnDisk(request, [&] { return folder.Write(listed, bytes.view()); }));
    copied += bytes.size();
  }
  NoteBytesDone(request, listed.part->bytes);
  co_return Ok();
}

}  // namespace

Task<Result<uint64_t>> WriteBackup(RequestContext& request, const Folder& folder,
                                   const Manifest& manifest) {
  const std::unique_ptr<File> lock =
      CO_TRY(co_await OnDisk(request, [&] { return folder.Lock(); }));
  std::vector<ListedPart> parts;
  CO_TRY(co_await OnDisk(request, [&]() -> Status {
    TRY(CheckMayReplace(folder, manifest));
    parts = ListParts(manifest.catalog);
    (void)folder.Sweep(parts);  // It only makes room.
    return Ok();
  }));

  ExpectBytes(request, TotalsOf(manifest.catalog).bytes);
  uint64_t copied = 0;
  const Status all_copied = co_await RunSteps(request, parts.size(), kFilesAtOnce, [&](size_t i) {
    return CopyPart(request, folder, parts[i], copied);
  });
  const Result<uint64_t> completed = co_await OnDisk(request, [&]() -> Result<uint64_t> {
    TRY(all_copied);
    return folder.Complete(manifest);
  });
  // After other failures the next run goes on from the parts that are there.
  if (completed.ok() || completed.error().code() == sqlstate::kDiskFull) {
    const Status swept = co_await OnDisk(request, [&] { return folder.Sweep(); });
    if (!swept.ok()) LogWarning("a backup's unused parts remain: {}", swept.error().message());
  }
  co_return copied + CO_TRY(completed);
}

}  // namespace colonnade::node::backup
