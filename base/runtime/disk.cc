#include "base/runtime/disk.h"

namespace colonnade {
namespace {

Status WriteSynced(Disk& disk, const std::string& path, std::string_view bytes) {
  const std::unique_ptr<File> file = TRY(disk.Create(path));
  TRY(file->Write(0, bytes));
  return file->Sync();
}

}  // namespace

Result<Buffer> ReadWholeFile(Disk& disk, const std::string& path) {
  const std::unique_ptr<File> file = TRY(disk.Open(path));
  Buffer bytes = Buffer::Allocate(TRY(file->Size()));
  TRY(file->Read(0, {bytes.mutable_data(), bytes.size()}));
  return bytes;
}

Status RenameDurably(Disk& disk, const std::string& from, const std::string& to) {
  TRY(disk.Rename(from, to));
  const size_t slash = to.rfind('/');
  return disk.SyncDirectory(slash == std::string::npos ? "." : to.substr(0, slash));
}

Status ReplaceFile(Disk& disk, const std::string& path, std::string_view bytes) {
  const std::string temporary = path + std::string(kTemporarySuffix);
  if (Status written = WriteSynced(disk, temporary, bytes); !written.ok()) {
    (void)disk.Remove(temporary);  // Gives back the space, if the file got as far as existing.
    return written;
  }
  return RenameDurably(disk, temporary, path);
}

}  // namespace colonnade
