#include "net/runtime/allocator.h"

#include <mimalloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

#pragma weak mi_collect
#pragma weak mi_is_in_heap_region
#pragma weak mi_manage_os_memory
#pragma weak mi_option_set

namespace colonnade::net {
namespace {

constexpr size_t kArenaAlignment = size_t{64} << 20;  // That of mimalloc's segments, or more.
constexpr size_t kLeastArenaBytes = size_t{8} << 30;
constexpr size_t kMostArenaBytes = size_t{4} << 40;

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

}  // namespace

void TuneAllocator(size_t memory_limit) {
  if (!HasMimalloc()) return;
  mi_option_set(mi_option_decommit_delay, kKeepFreedMemory / 1ms);
  mi_option_set(mi_option_segment_decommit_delay, kKeepFreedMemory / 1ms);
  ProvideHugePageArena(std::clamp(2 * memory_limit, kLeastArenaBytes, kMostArenaBytes) &
                       ~(kArenaAlignment - 1));
}

void ReleaseFreedMemory() {
  if (HasMimalloc()) mi_collect(/*force=*/true);
}

std::string_view AllocatorName() {
  const std::unique_ptr<void, void (*)(void*)> from_malloc(std::malloc(1), std::free);
  const auto from_new = std::make_unique<char>();
  const bool served = HasMimalloc() && mi_is_in_heap_region(from_malloc.get()) &&
                      mi_is_in_heap_region(from_new.get());
  return served ? "mimalloc" : "system";
}

}  // namespace colonnade::net
