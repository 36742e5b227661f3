#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>
#include <utility>

namespace colonnade {

// Reference-counted bytes. Copies and slices share them, from any thread, so only the code that
// allocated a buffer writes to it, and only before sharing it.
class Buffer {
 public:
  // A new buffer starts on this boundary, and at least this many bytes past the end of any buffer
  // may be read, so that SIMD loops need no scalar tail. Whoever allocated it may write them.
  static constexpr size_t kPadding = 64;

  static Buffer Allocate(size_t size);  // Uninitialised.
  static Buffer Zeroed(size_t size);
  static Buffer Copy(std::string_view bytes);

  Buffer() = default;
  Buffer(const Buffer& other) : block_(other.block_), data_(other.data_), size_(other.size_) {
    if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    data_ = other.data_;
    size_ = other.size_;
    return *this;
  }
  ~Buffer() {
    if (block_ != nullptr) Release();
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const char* data() const { return data_; }
  char* mutable_data() { return data_; }
  std::string_view view() const { return {data_, size_}; }
  template <typename T>
  const T* as() const {
    return reinterpret_cast<const T*>(data_);
  }
  template <typename T>
  T* mutable_as() {
    return reinterpret_cast<T*>(data_);
  }

  Buffer Slice(size_t offset, size_t size) const;

 private:
  struct Block {
    std::atomic<size_t> references{1};
  };
  void Release();

  Block* block_ = nullptr;
  char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace colonnade
