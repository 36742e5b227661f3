#include "net/runtime/allocator.h"

#include <fcntl.h>
#include <mimalloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "net/runtime/block_cache.h"

#pragma weak mi_collect
#pragma weak mi_free
#pragma weak mi_is_in_heap_region
#pragma weak mi_malloc
#pragma weak mi_manage_os_memory
#pragma weak mi_option_set

namespace colonnade::net {
namespace {

constexpr size_t kArenaAlignment = size_t{64} << 20;  // That of mimalloc's segments, or more.
constexpr size_t kLeastArenaBytes = size_t{8} << 30;
constexpr size_t kMostArenaBytes = size_t{4} << 40;
// The kernel slowly fills up huge pages that are partly free, which costs some tens of MiB.
constexpr size_t kLeastLimitForHugePages = size_t{1} << 30;

bool HasMimalloc() { return &mi_option_set != nullptr; }

// Address space only. Beyond it, or if it is refused, mimalloc maps ordinary pages as usual.
void ProvideHugePageArena(size_t bytes) {
  void* mapped = mmap(nullptr, bytes + kArenaAlignment, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return;
  char* start =
      static_cast<char*>(mapped) + (-reinterpret_cast<uintptr_t>(mapped) & (kArenaAlignment - 1));
  madvise(start, bytes, MADV_HUGEPAGE);
  // Not "committed": mimalloc would never give such memory back.
  mi_manage_os_memory(start, bytes, /*is_committed=*/false, /*is_large=*/false, /*is_zero=*/true,
                      /*numa_node=*/-1);
}

// Both are set before the threads begin.
size_t resident_limit = 0;
int sizes_file = -1;

size_t ResidentBytes() {
  std::array<char, 128> text{};  // "total resident ...", in pages.
  if (pread(sizes_file, text.data(), text.size() - 1, 0) <= 0) return 0;
  char* second = nullptr;
  std::strtoull(text.data(), &second, 10);
  return std::strtoull(second, nullptr, 10) * getpagesize();
}

std::mutex delay_mutex;  // Guards these two, and mimalloc's delays, which all threads share.
Duration keep_for = kKeepFreedMemory;
int sweepers = 0;

void SetDelays() {
  mi_option_set(mi_option_decommit_delay, sweepers > 0 ? 0 : keep_for / 1ms);
  mi_option_set(mi_option_segment_decommit_delay, keep_for / 1ms);
}

void KeepFreedMemoryFor(Duration delay) {
  const std::lock_guard lock(delay_mutex);
  keep_for = delay;
  SetDelays();
}

void AddSweepers(int count) {
  const std::lock_guard lock(delay_mutex);
  sweepers += count;
  SetDelays();
}

// mimalloc 2.0 has one deadline for all the free pages of a segment, and renews it whenever one of
// them is taken. Collecting ignores it. So a few gaps are taken here while the delay is zero, which
// releases the segments that they lie in. Those are the ones that the thread draws on first.
void ReleaseGapsInSegments() {
  std::array<void*, 20> blocks{};
  AddSweepers(1);
  mi_collect(/*force=*/false);
  // Four of each size from 256 KiB, which is too large to share a page, to 4 MiB.
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = mi_malloc(size_t{256} << (10 + i / 4));
  for (void* block : blocks) mi_free(block);
  AddSweepers(-1);
}

void CollectAll() {
  EmptyBlockCache();
  if (HasMimalloc()) mi_collect(/*force=*/true);
}

std::mutex askers_mutex;
constinit std::vector<Job*> askers;

}  // namespace

void TuneAllocator(size_t memory_limit) {
  if (!HasMimalloc()) return;
  resident_limit = memory_limit;
  sizes_file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  KeepFreedMemoryFor(kKeepFreedMemory);
  if (memory_limit < kLeastLimitForHugePages) return;
  ProvideHugePageArena(std::clamp(2 * memory_limit, kLeastArenaBytes, kMostArenaBytes) &
                       ~(kArenaAlignment - 1));
}

void ReleaseFreedMemory() {
  if (sizes_file >= 0) ReleaseGapsInSegments();
  CollectAll();
}

void SweepIfDue(Instant now) {
  if (sizes_file < 0) return;
  thread_local Instant swept_at = now;
  if (now < swept_at + kSweepInterval) return;
  swept_at = now;
  EmptyBlockCache();
  ReleaseGapsInSegments();
}

void KeepWithinLimit() {
  SweepIfDue(std::chrono::steady_clock::now());
  MakeRoomFor(0);
}

void MakeRoomFor(size_t bytes) {
  if (sizes_file < 0) return;
  thread_local Instant next_look;
  const Instant now = std::chrono::steady_clock::now();
  if (now < next_look && bytes < resident_limit / 32) return;
  next_look = now + 20ms;
  const size_t resident = ResidentBytes() + bytes;
  const bool is_near = resident > resident_limit / 4 * 3;
  const bool is_beyond = resident > resident_limit;
  KeepFreedMemoryFor(is_beyond ? 0ms : is_near ? 25ms : kKeepFreedMemory);
  if (!is_beyond) return;
  {
    const std::lock_guard lock(askers_mutex);
    for (Job* ask : askers) (*ask)();
  }
  CollectAll();
}

RoomRequests::RoomRequests(Job ask) : ask_(std::move(ask)) {
  const std::lock_guard lock(askers_mutex);
  askers.push_back(&ask_);
}

RoomRequests::~RoomRequests() {
  const std::lock_guard lock(askers_mutex);
  std::erase(askers, &ask_);
}

std::string_view AllocatorName() {
  const std::unique_ptr<void, void (*)(void*)> from_malloc(std::malloc(1), std::free);
  const auto from_new = std::make_unique<char>();
  const bool served = HasMimalloc() && mi_is_in_heap_region(from_malloc.get()) &&
                      mi_is_in_heap_region(from_new.get());
  return served ? "mimalloc" : "system";
}

}  // namespace colonnade::net
