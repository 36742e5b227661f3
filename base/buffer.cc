#include "base/buffer.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/check.h"

namespace colonnade {

Buffer Buffer::Allocate(size_t size) {
  // Aligning by hand keeps the allocation on the allocator's fast path.
  void* memory = std::malloc(sizeof(Block) + kPadding + size + kPadding);
  CHECK(memory != nullptr);
  Buffer buffer;
  buffer.block_ = new (memory) Block;
  char* start = static_cast<char*>(memory) + sizeof(Block);
  buffer.data_ = start + (-reinterpret_cast<uintptr_t>(start) & (kPadding - 1));
  buffer.size_ = size;
  return buffer;
}

Buffer Buffer::Zeroed(size_t size) {
  Buffer buffer = Allocate(size);
  std::memset(buffer.data_, 0, size);
  return buffer;
}

Buffer Buffer::Copy(std::string_view bytes) {
  Buffer buffer = Allocate(bytes.size());
  bytes.copy(buffer.data_, bytes.size());
  return buffer;
}

Buffer Buffer::Slice(size_t offset, size_t size) const {
  CHECK(offset <= size_ && size <= size_ - offset);
  Buffer slice = *this;
  slice.data_ += offset;
  slice.size_ = size;
  return slice;
}

void Buffer::Release() {
  if (block_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) std::free(block_);
}

}  // namespace colonnade
