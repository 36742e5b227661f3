#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/runtime/disk.h"
#include "test/support/sim/cached_file.h"

namespace colonnade::sim {

// A disk in memory that does all that the fault model of base/runtime/disk.h allows. It works on
// its own, or as part of a Host.
class SimDisk final : public Disk {
 public:
  explicit SimDisk(uint64_t seed = 1) : random_(seed) {}

  Result<std::unique_ptr<File>> Open(const std::string& path) override;
  Result<std::unique_ptr<File>> Create(const std::string& path) override;
  Result<std::unique_ptr<MappedFile>> OpenMapped(const std::string& path) override;
  Result<std::unique_ptr<MappedFile>> CreateMapped(const std::string& path, uint64_t size) override;
  Result<std::unique_ptr<File>> Lock(const std::string& path) override;
  Status Rename(const std::string& from, const std::string& to) override;
  Status Remove(const std::string& path) override;
  Status MakeDirectory(const std::string& path) override;
  Status SyncDirectory(const std::string& path) override;
  Result<std::vector<std::string>> List(const std::string& path) override;
  Result<uint64_t> FreeBytes(const std::string& path) override;

  // The end of a process, after which its open files must not be used. The first keeps the cache.
  void EndProcess();
  void CutPower();
  // Lets this many changes and syncs pass. Then the disk halts: until the process ends, every call
  // fails and changes nothing.
  void HaltAfter(uint64_t operations) { operations_left_ = operations; }
  bool halted() const { return halted_; }

  // Fails the next sync of a file whose path starts so.
  void FailNextSync(std::string path_prefix = "") { failing_sync_ = std::move(path_prefix); }
  // Makes opening, creating and mapping fail this often, as when descriptors run out.
  void SetOpenFailureRate(double rate) { open_failure_rate_ = rate; }
  void SetFreeBytes(uint64_t bytes) { capacity_ = UsedBytes() + bytes; }
  // Cancels the three above, and HaltAfter.
  void Heal();
  void Wipe();
  void FlipBit(const std::string& path, uint64_t offset, int bit = 0);
  // What the kernel does by itself, given time.
  void WriteBackEverything();
  // As if the other's directory had been copied here and synced.
  void CopyFrom(const SimDisk& other);

  // Every file's path and bytes, valid until the next change.
  std::map<std::string, std::string_view> Files() const;
  uint64_t UsedBytes() const;
  uint64_t syncs() const { return syncs_; }
  uint64_t failed_syncs() const { return failed_syncs_; }

  static constexpr uint64_t kAmpleBytes = uint64_t{1} << 40;

 private:
  class Handle;
  using Inode = std::shared_ptr<CachedFile>;
  using Names = std::map<std::string, Inode>;
  // A creation has no `from`, and a removal no `to`.
  struct NameChange {
    std::string from;
    std::string to;
    Inode inode;
    void ApplyTo(Names& names) const;
  };

  Status BeginChange(const std::string& path);
  Status BeginOpen(const std::string& path);
  Status CheckRoom(const std::string& path, uint64_t more_bytes) const;
  Status CheckDirectory(const std::string& path) const;
  Result<Inode> Find(const std::string& path) const;
  Result<Inode> CreateEmpty(const std::string& path);
  void Change(NameChange change);
  Status Sync(const std::string& path, CachedFile& file, uint64_t offset, uint64_t size);

  Random random_;
  std::set<std::string> directories_ = {"."};
  Names names_;
  Names durable_names_;
  std::vector<NameChange> unsynced_changes_;
  std::map<std::string, std::weak_ptr<bool>> locks_;

  std::optional<uint64_t> operations_left_;
  bool halted_ = false;
  std::optional<std::string> failing_sync_;
  double open_failure_rate_ = 0;
  uint64_t capacity_ = kAmpleBytes;
  uint64_t syncs_ = 0;
  uint64_t failed_syncs_ = 0;
};

}  // namespace colonnade::sim
