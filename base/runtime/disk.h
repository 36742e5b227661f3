#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/result.h"

namespace colonnade {

// The fault model. A power cut keeps any subset of the sectors written since their last sync, and
// may undo any creation, rename or removal since the last sync of its directory. After a failed
// sync the written bytes may be lost although reads still show them, so it is never retried.
//
// Every call here may block, so none is made on the event loop once the node serves. Errors are
// kUndefinedFile, kDuplicateFile, kDiskFull or kIoError, and name the path.

class File {
 public:
  virtual ~File() = default;

  virtual Result<uint64_t> Size() const = 0;
  // Fills `into` whole, or fails with kDataCorrupted if the file ends first. Safe from any thread.
  virtual Status Read(uint64_t offset, std::span<char> into) const = 0;
  virtual Status Write(uint64_t offset, std::string_view bytes) = 0;
  virtual Status Sync() = 0;
};

// A file of fixed size whose blocks are all reserved, so that a store to it cannot run out of
// space.
class MappedFile {
 public:
  virtual ~MappedFile() = default;

  virtual std::string_view bytes() const = 0;
  // A copy to memory, which the event loop may make, also while another thread is in Sync.
  virtual void Store(uint64_t offset, std::string_view bytes) = 0;
  virtual Status Sync(uint64_t offset, uint64_t size) = 0;
  // Takes the pages out of the process's resident memory until they are next used.
  virtual void Evict() = 0;
};

// Paths are relative to the node's data directory, which is "." itself. Safe from any thread.
class Disk {
 public:
  virtual ~Disk() = default;

  virtual Result<std::unique_ptr<File>> Open(const std::string& path) = 0;    // To read.
  virtual Result<std::unique_ptr<File>> Create(const std::string& path) = 0;  // Empties an old one.
  virtual Result<std::unique_ptr<MappedFile>> OpenMapped(const std::string& path) = 0;
  // Zero-filled, with its size durable. The caller syncs the directory.
  virtual Result<std::unique_ptr<MappedFile>> CreateMapped(const std::string& path,
                                                           uint64_t size) = 0;
  // Opens a file, which is made if absent. While it stays open, another Lock of it by any process
  // is kObjectInUse.
  virtual Result<std::unique_ptr<File>> Lock(const std::string& path) = 0;

  // Replaces `to` atomically. Open files stay readable after a rename or a removal.
  virtual Status Rename(const std::string& from, const std::string& to) = 0;
  virtual Status Remove(const std::string& path) = 0;
  // Durable on return. It is no error if the directory exists.
  virtual Status MakeDirectory(const std::string& path) = 0;
  virtual Status SyncDirectory(const std::string& path) = 0;
  // The names in a directory, sorted.
  virtual Result<std::vector<std::string>> List(const std::string& path) = 0;
  // The room for files in a directory, which may be on another file system than its parent.
  virtual Result<uint64_t> FreeBytes(const std::string& path) = 0;
};

Result<Buffer> ReadWholeFile(Disk& disk, const std::string& path);

// Renames a file within its directory, and syncs that.
Status RenameDurably(Disk& disk, const std::string& from, const std::string& to);

// What ReplaceFile adds to a name while it writes. Whoever owns a directory sweeps these at start.
inline constexpr std::string_view kTemporarySuffix = ".tmp";

// After a crash the path holds its old content or the new; after success, durably the new.
Status ReplaceFile(Disk& disk, const std::string& path, std::string_view bytes);

}  // namespace colonnade
