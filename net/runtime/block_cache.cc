#include "net/runtime/block_cache.h"

#include <array>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>

namespace colonnade::net {
namespace {

constexpr size_t kLargestCached = 8192;
constexpr size_t kMostOfOneSize = 16;

// Sizes rise in steps of 16 bytes to 1 KiB, and then of 256.
constexpr size_t SizeClassOf(size_t size) {
  return size <= 1024 ? (size + 15) / 16 : 60 + (size + 255) / 256;
}

struct FreeBlock {
  FreeBlock* next;
};
struct FreeBlocks {
  FreeBlock* top = nullptr;
  size_t room = 0;
};

constinit thread_local std::array<FreeBlocks, SizeClassOf(kLargestCached) + 1> free_blocks;

void* PopBlock(FreeBlocks& blocks) {
  ++blocks.room;
  return std::exchange(blocks.top, blocks.top->next);
}

}  // namespace

void SetBlockCacheEnabled(bool enabled) {
  EmptyBlockCache();
  for (FreeBlocks& blocks : free_blocks) blocks.room = enabled ? kMostOfOneSize : 0;
}

void EmptyBlockCache() {
  for (FreeBlocks& blocks : free_blocks) {
    while (blocks.top != nullptr) std::free(PopBlock(blocks));
  }
}

}  // namespace colonnade::net

#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

// On any thread a block gets the whole size of its class, as another thread may delete it.
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  namespace net = colonnade::net;
  if (size == 0 || size > net::kLargestCached) return std::malloc(size + (size == 0 ? 1 : 0));
  const size_t size_class = net::SizeClassOf(size);
  net::FreeBlocks& blocks = net::free_blocks[size_class];
  if (blocks.top != nullptr) return net::PopBlock(blocks);
  return std::malloc(size_class <= 64 ? size_class * 16 : (size_class - 60) * 256);
}

void* operator new(size_t size) {
  void* block = operator new(size, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept {
  namespace net = colonnade::net;
  if (block == nullptr || size == 0 || size > net::kLargestCached) return std::free(block);
  net::FreeBlocks& blocks = net::free_blocks[net::SizeClassOf(size)];
  if (blocks.room == 0) return std::free(block);
  --blocks.room;
  blocks.top = new (block) net::FreeBlock{blocks.top};
}

#endif
