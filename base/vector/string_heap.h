#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/types/physical.h"

namespace colonnade {

// Keeps the bytes of long strings alive. One thread fills it; after that any number may share it.
class StringHeap {
 public:
  // Copies the text, unless it fits inside the reference.
  StringRef Add(std::string_view text) {
    if (text.size() <= StringRef::kInlineBytes) return StringRef(text);
    char* copy = Allocate(text.size());
    text.copy(copy, text.size());
    return StringRef({copy, text.size()});
  }
  // Room to build a string in place.
  char* Allocate(size_t size) {
    if (size > free_bytes_) Grow(size);
    free_bytes_ -= size;
    return std::exchange(free_, free_ + size);
  }

  // For strings that point into memory from elsewhere.
  void Retain(Buffer buffer);
  void Retain(std::shared_ptr<const StringHeap> heap);

  // Not counting retained heaps.
  size_t allocated_bytes() const { return allocated_bytes_; }

 private:
  void Grow(size_t at_least);

  std::vector<Buffer> buffers_;
  std::vector<std::shared_ptr<const StringHeap>> heaps_;
  char* free_ = nullptr;
  size_t free_bytes_ = 0;
  size_t allocated_bytes_ = 0;
};

}  // namespace colonnade
