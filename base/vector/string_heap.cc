#include "base/vector/string_heap.h"

#include <algorithm>

namespace colonnade {

void StringHeap::Retain(Buffer buffer) {
  allocated_bytes_ += buffer.size();
  buffers_.push_back(std::move(buffer));
}

void StringHeap::Retain(std::shared_ptr<const StringHeap> heap) {
  if (heap == nullptr || heap.get() == this || (!heaps_.empty() && heaps_.back() == heap)) return;
  heaps_.push_back(std::move(heap));
}

void StringHeap::Grow(size_t at_least) {
  constexpr size_t kSmallestBlock = 256;
  constexpr size_t kLargestBlock = size_t{256} << 10;
  free_bytes_ = std::max(at_least, std::clamp(allocated_bytes_, kSmallestBlock, kLargestBlock));
  Buffer block = Buffer::Allocate(free_bytes_);
  free_ = block.mutable_data();
  Retain(std::move(block));
}

}  // namespace colonnade
