#include "test/support/sim/cached_file.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace colonnade::sim {

CachedFile::OnDisk& CachedFile::Remember(uint64_t sector) {
  const auto [place, added] = differing_.try_emplace(sector);
  if (added && sector * kSectorBytes < cache_.size()) {
    place->second.bytes = cache_.substr(sector * kSectorBytes, kSectorBytes);
  }
  return place->second;
}

void CachedFile::Restore(uint64_t sector, const OnDisk& on_disk) {
  const uint64_t offset = sector * kSectorBytes;
  if (offset >= cache_.size()) return;
  const uint64_t size = std::min(kSectorBytes, cache_.size() - offset);
  std::memset(cache_.data() + offset, 0, size);
  on_disk.bytes.copy(cache_.data() + offset, size);
}

void CachedFile::Write(uint64_t offset, std::string_view bytes, Random& random) {
  if (bytes.empty()) return;
  const uint64_t end = offset + bytes.size();
  for (uint64_t sector = offset / kSectorBytes; sector * kSectorBytes < end; ++sector) {
    if (random.Chance(0.1)) {
      const auto found = differing_.find(sector);
      if (found != differing_.end() && found->second.dirty) differing_.erase(found);
    }
    Remember(sector).dirty = true;
  }
  if (end > cache_.size()) cache_.resize(end);
  std::memmove(cache_.data() + offset, bytes.data(), bytes.size());
}

void CachedFile::Resize(uint64_t size) {
  for (uint64_t sector = size / kSectorBytes; sector * kSectorBytes < cache_.size(); ++sector) {
    Remember(sector).dirty = true;
  }
  cache_.resize(size);
}

void CachedFile::Sync(uint64_t offset, uint64_t size) {
  size_on_disk_ = cache_.size();
  auto place = differing_.lower_bound(offset / kSectorBytes);
  while (size != 0 && place != differing_.end() && place->first * kSectorBytes < offset + size) {
    place = place->second.dirty ? differing_.erase(place) : std::next(place);
  }
}

void CachedFile::FailSync(uint64_t offset, uint64_t size, Random& random) {
  auto place = differing_.lower_bound(offset / kSectorBytes);
  while (place != differing_.end() && place->first * kSectorBytes < offset + size) {
    const bool written = std::exchange(place->second.dirty, false) && random.Chance(0.3);
    place = written ? differing_.erase(place) : std::next(place);
  }
}

void CachedFile::EvictCleanSectors() {
  std::erase_if(differing_, [&](const auto& entry) {
    if (!entry.second.dirty) Restore(entry.first, entry.second);
    return !entry.second.dirty;
  });
}

void CachedFile::CutPower(double survival, Random& random) {
  if (size_on_disk_ != cache_.size() && !random.Chance(survival)) {
    const auto [low, high] = std::minmax<int64_t>({int64_t(size_on_disk_), std::ssize(cache_)});
    cache_.resize(random.Chance(0.5) ? size_on_disk_ : random.Between(low, high));
  }
  size_on_disk_ = cache_.size();
  for (const auto& [sector, on_disk] : differing_) {
    if (!on_disk.dirty || !random.Chance(survival)) Restore(sector, on_disk);
  }
  differing_.clear();
}

void CachedFile::FlipBit(uint64_t offset, int bit) {
  const auto mask = static_cast<char>(1 << bit);
  cache_.at(offset) ^= mask;
  const auto found = differing_.find(offset / kSectorBytes);
  if (found == differing_.end()) return;
  found->second.bytes.resize(kSectorBytes);
  found->second.bytes[offset % kSectorBytes] ^= mask;
}

}  // namespace colonnade::sim
