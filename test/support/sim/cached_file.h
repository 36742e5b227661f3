#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/random.h"

namespace colonnade::sim {

// A file's bytes as the page cache shows them, and how those on the disk differ.
class CachedFile {
 public:
  static constexpr uint64_t kSectorBytes = 512;

  std::string_view bytes() const { return cache_; }

  // Rewriting an unsynced sector sometimes lets its earlier content reach the disk first.
  void Write(uint64_t offset, std::string_view bytes, Random& random);
  void Resize(uint64_t size);
  void Sync(uint64_t offset = 0, uint64_t size = UINT32_MAX);
  // As Linux does: the sectors count as clean, whether or not they were written.
  void FailSync(uint64_t offset, uint64_t size, Random& random);

  // The cache forgets what a failed sync never wrote.
  void EvictCleanSectors();
  // Each unsynced sector survives with this probability.
  void CutPower(double survival, Random& random);
  void FlipBit(uint64_t offset, int bit);

 private:
  struct OnDisk {
    std::string bytes;  // Zeros follow, to the end of the sector.
    bool dirty = true;
  };

  OnDisk& Remember(uint64_t sector);
  void Restore(uint64_t sector, const OnDisk& on_disk);

  std::string cache_;
  uint64_t size_on_disk_ = 0;
  std::map<uint64_t, OnDisk> differing_;
};

}  // namespace colonnade::sim
