#include "base/runtime/posix_disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "base/runtime/mapping_watch.h"

namespace colonnade {
namespace {

// Writeback starts after each such piece of a large write, so that the disk works while the rest is
// copied, and a log's sync never queues behind a whole segment file.
constexpr size_t kWritebackBytes = size_t{2} << 20;
// Linux caches a file in blocks as large as the writes that made it, and syncs a mapped block
// whole. Zeroing in pieces of 1 MiB makes each later sync eight times slower.
constexpr size_t kZeroingBytes = size_t{16} << 10;

Error SystemError(std::string_view action, const std::string& path, int number = errno) {
  SqlState code = sqlstate::kIoError;
  if (number == ENOENT) code = sqlstate::kUndefinedFile;
  if (number == EEXIST) code = sqlstate::kDuplicateFile;
  if (number == ENOSPC || number == EDQUOT) code = sqlstate::kDiskFull;
  return Error(code, "could not {} \"{}\": {}", action, path,
               std::generic_category().message(number));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int operator*() const { return number_; }

 private:
  int number_;
};

Result<Descriptor> OpenAt(int directory, const std::string& path, int flags) {
  const int number = openat(directory, path.c_str(), flags | O_CLOEXEC, 0600);
  if (number < 0) return SystemError("open", path);
  return Descriptor(number);
}

Status SyncDirectoryAt(int directory, const std::string& path) {
  const Descriptor opened = TRY(OpenAt(directory, path, O_RDONLY | O_DIRECTORY));
  if (fsync(*opened) != 0) return SystemError("sync", path);
  return Ok();
}

// Also syncs the parent of one that exists, as its maker may have been killed before doing so.
Status MakeDirectoryAt(int directory, const std::string& path) {
  if (mkdirat(directory, path.c_str(), 0700) != 0 && errno != EEXIST) {
    return SystemError("make directory", path);
  }
  return SyncDirectoryAt(directory, path + "/..");
}

class PosixFile final : public File {
 public:
  PosixFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  Result<uint64_t> Size() const override {
    struct stat facts{};
    if (fstat(*descriptor_, &facts) != 0) return SystemError("examine", path_);
    return static_cast<uint64_t>(facts.st_size);
  }

  Status Read(uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const ssize_t count = pread(*descriptor_, into.data(), into.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return SystemError("read", path_);
      if (count == 0) {
        return Error(sqlstate::kDataCorrupted, "\"{}\" ends before byte {}", path_,
                     offset + into.size());
      }
      offset += count;
      into = into.subspan(count);
    }
    return Ok();
  }

  Status Write(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const size_t piece = std::min(bytes.size(), kWritebackBytes);
      const ssize_t count = pwrite(*descriptor_, bytes.data(), piece, offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return SystemError("write", path_);
      // Only a hint. It does not wait, so any error is kept for Sync.
      if (piece == kWritebackBytes) {
        sync_file_range(*descriptor_, offset, count, SYNC_FILE_RANGE_WRITE);
      }
      offset += count;
      bytes.remove_prefix(count);
    }
    return Ok();
  }

  Status Sync() override {
    if (fdatasync(*descriptor_) != 0) return SystemError("sync", path_);
    return Ok();
  }

  // Written blocks, unlike those that are only reserved, sync later without a journal commit.
  Status FillWithZeros(uint64_t size) {
    static constexpr std::array<char, kZeroingBytes> kZeros{};
    TRY(Reserve(size));
    for (uint64_t offset = 0; offset < size; offset += kZeros.size()) {
      TRY(Write(offset, {kZeros.data(), std::min<uint64_t>(kZeros.size(), size - offset)}));
    }
    return Sync();
  }

  Status Reserve(uint64_t size) const {
    const int number = size == 0 ? 0 : posix_fallocate(*descriptor_, 0, size);
    if (number != 0) return SystemError("reserve space for", path_, number);
    return Ok();
  }

  Result<std::unique_ptr<MappedFile>> Map(uint64_t size, int sharing = MAP_SHARED) const;

 private:
  Descriptor descriptor_;
  std::string path_;
};

class PosixMappedFile final : public MappedFile {
 public:
  PosixMappedFile(char* data, size_t size, std::string path)
      : data_(data), size_(size), path_(std::move(path)), watch_({data, size}, path_) {}
  ~PosixMappedFile() override {
    if (size_ != 0) munmap(data_, size_);
  }

  std::string_view bytes() const override { return {data_, size_}; }

  void Store(uint64_t offset, std::string_view bytes) override {
    CHECK(offset <= size_ && bytes.size() <= size_ - offset);
    if (!bytes.empty()) std::memmove(data_ + offset, bytes.data(), bytes.size());
  }

  Status Sync(uint64_t offset, uint64_t size) override {
    CHECK(offset <= size_ && size <= size_ - offset);
    if (size == 0) return Ok();
    const uint64_t into_page = offset % getpagesize();
    if (msync(data_ + offset - into_page, size + into_page, MS_SYNC) != 0) {
      return SystemError("sync", path_);
    }
    return Ok();
  }

  void Evict() override { madvise(data_, size_, MADV_DONTNEED); }

 private:
  char* const data_;
  const size_t size_;
  const std::string path_;
  const MappingWatch watch_;
};

Result<std::unique_ptr<MappedFile>> PosixFile::Map(uint64_t size, int sharing) const {
  void* data = nullptr;
  if (size != 0) {
    data = mmap(nullptr, size, PROT_READ | PROT_WRITE, sharing, *descriptor_, 0);
    if (data == MAP_FAILED) return SystemError("map", path_);
    // The kernel's own read-ahead would cache the file in large blocks: see kZeroingBytes.
    madvise(data, size, MADV_RANDOM);
    for (uint64_t offset = 0; offset < size; offset += 8 * kZeroingBytes) {
      posix_fadvise(*descriptor_, offset, 8 * kZeroingBytes, POSIX_FADV_WILLNEED);
    }
  }
  return std::make_unique<PosixMappedFile>(static_cast<char*>(data), size, path_);
}

class PosixDisk final : public Disk {
 public:
  PosixDisk(Descriptor root, bool writable) : root_(std::move(root)), writable_(writable) {}

  Result<std::unique_ptr<File>> Open(const std::string& path) override {
    return std::make_unique<PosixFile>(TRY(OpenAt(*root_, path, O_RDONLY)), path);
  }

  Result<std::unique_ptr<File>> Create(const std::string& path) override {
    return std::make_unique<PosixFile>(TRY(CreateEmpty(path)), path);
  }

  Result<std::unique_ptr<MappedFile>> OpenMapped(const std::string& path) override {
    const PosixFile file(TRY(OpenAt(*root_, path, writable_ ? O_RDWR : O_RDONLY)), path);
    const uint64_t size = TRY(file.Size());
    if (!writable_) return file.Map(size, MAP_PRIVATE);
    TRY(file.Reserve(size));  // A copied file may have holes.
    return file.Map(size);
  }

  Result<std::unique_ptr<MappedFile>> CreateMapped(const std::string& path,
                                                   uint64_t size) override {
    PosixFile file(TRY(CreateEmpty(path)), path);
    const Status filled = file.FillWithZeros(size);
    Result<std::unique_ptr<MappedFile>> mapped = filled.ok() ? file.Map(size) : filled.error();
    if (!mapped.ok()) (void)Remove(path);  // Gives back the space.
    return mapped;
  }

  // Open for writing, as NFS asks of an exclusive lock.
  Result<std::unique_ptr<File>> Lock(const std::string& path) override {
    TRY(CheckWritable(path));
    Descriptor opened = TRY(OpenAt(*root_, path, O_RDWR | O_CREAT));
    if (flock(*opened, LOCK_EX | LOCK_NB) == 0)
      return std::make_unique<PosixFile>(std::move(opened), path);
    if (errno != EWOULDBLOCK) return SystemError("lock", path);
    return Error(sqlstate::kObjectInUse, "\"{}\" is locked", path);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    TRY(CheckWritable(from));
    if (renameat(*root_, from.c_str(), *root_, to.c_str()) != 0) return SystemError("rename", from);
    return Ok();
  }

  Status Remove(const std::string& path) override {
    TRY(CheckWritable(path));
    if (unlinkat(*root_, path.c_str(), 0) != 0) return SystemError("remove", path);
    return Ok();
  }

  Status MakeDirectory(const std::string& path) override {
    TRY(CheckWritable(path));
    return MakeDirectoryAt(*root_, path);
  }

  Status SyncDirectory(const std::string& path) override { return SyncDirectoryAt(*root_, path); }

  Result<std::vector<std::string>> List(const std::string& path) override {
    dirent** entries = nullptr;
    const int count = scandirat(*root_, path.c_str(), &entries, nullptr, nullptr);
    if (count < 0) return SystemError("list", path);
    std::vector<std::string> names;
    for (dirent* entry : std::span(entries, count)) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      std::free(entry);
    }
    std::free(static_cast<void*>(entries));
    std::ranges::sort(names);
    return names;
  }

  Result<uint64_t> FreeBytes(const std::string& path) override {
    struct statvfs facts{};
    const Descriptor directory = TRY(OpenAt(*root_, path, O_RDONLY | O_DIRECTORY));
    if (fstatvfs(*directory, &facts) != 0) return SystemError("examine", path);
    return uint64_t{facts.f_bavail} * facts.f_frsize;
  }

 private:
  Status CheckWritable(const std::string& path) const {
    return writable_ ? Ok() : SystemError("change", path, EROFS);
  }
  Result<Descriptor> CreateEmpty(const std::string& path) const {
    TRY(CheckWritable(path));
    return OpenAt(*root_, path, O_RDWR | O_CREAT | O_TRUNC);
  }

  const Descriptor root_;
  const bool writable_;
};

}  // namespace

Status MakeDirectoryAndParents(const std::string& directory) {
  std::filesystem::path partial;
  for (const std::filesystem::path& name : std::filesystem::path(directory)) {
    partial /= name;
    if (access(partial.c_str(), F_OK) != 0) TRY(MakeDirectoryAt(AT_FDCWD, partial));
  }
  // Whoever made it before may not have synced its name. The parent need not be ours to read.
  (void)SyncDirectoryAt(AT_FDCWD, directory + "/..");
  return Ok();
}

Result<std::unique_ptr<Disk>> OpenPosixDisk(const std::string& directory) {
  TRY(MakeDirectoryAndParents(directory));
  Descriptor root = TRY(OpenAt(AT_FDCWD, directory, O_RDONLY | O_DIRECTORY));
  // The lock is on the directory itself, so there is no file to go stale or be deleted.
  if (flock(*root, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return SystemError("lock", directory);
    return Error(sqlstate::kObjectInUse, "data directory \"{}\" is in use by another process",
                 directory)
        .WithHint("stop that node, or give this one a directory of its own with --data");
  }
  return std::make_unique<PosixDisk>(std::move(root), true);
}

Result<std::unique_ptr<Disk>> OpenPosixDiskReadOnly(const std::string& directory) {
  return std::make_unique<PosixDisk>(TRY(OpenAt(AT_FDCWD, directory, O_RDONLY | O_DIRECTORY)),
                                     false);
}

}  // namespace colonnade
