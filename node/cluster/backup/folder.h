#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "node/cluster/backup/manifest.h"
#include "tablet/segment/chunk_cache.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node::backup {

// On the node's disk. It has a folder for each backup.
inline constexpr char kBackupDirectory[] = "backups";

// Whether a backup may be called so, which keeps its folder within the directory.
Status CheckBackupName(std::string_view name);

// The files of one backup. It is complete exactly if it has a manifest, and then has every part
// that the manifest lists. All calls block, and are safe from any thread.
class Folder {
 public:
  Folder(Disk& disk, std::string path) : disk_(disk), path_(std::move(path)) {}
  static Folder Named(Disk& disk, std::string_view name);
  // Going by the names in a directory.
  static bool IsOne(std::span<const std::string> names);

  // kUndefinedObject if the backup was never completed, or the errors of DecodeManifest.
  Result<Manifest> ReadManifest() const;
  // Reads every byte. kDataCorrupted names the file that is wrong or missing.
  Status Check(ListedPart listed) const;
  Result<tablet::OpenPart> Open(ListedPart listed, tablet::ChunkCache& cache) const;

  // Makes the folder if there is none. The calls below are for whoever holds the result.
  Result<std::unique_ptr<File>> Lock() const;
  Status Write(ListedPart listed, std::string_view bytes) const;
  // Replaces the earlier backup by this one, whose parts have all been written or checked. Tells
  // the size of the manifest.
  Result<uint64_t> Complete(const Manifest& manifest) const;
  // Removes the parts that neither the complete backup lists, nor `wanted`.
  Status Sweep(std::span<const ListedPart> wanted = {}) const;

 private:
  std::string PathOf(std::string_view name) const;
  std::string PathOf(ListedPart listed) const;

  Disk& disk_;
  std::string path_;
};

}  // namespace colonnade::node::backup
