#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/work_meter.h"

namespace colonnade::sql {

// Owns a syntax tree and its text. Nodes have no destructors, so a tree of any size or shape is
// freed at once.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  ~Arena() { WorkMeter::Drop(bytes_); }

  template <typename T>
  T* New(const T& node) {
    return std::construct_at(Allocate<T>(1), node);
  }

  template <typename T>
  std::span<const T> Copy(const std::vector<T>& items) {
    return Copy(std::span<const T>(items));
  }
  template <typename T>
  std::span<const T> Copy(std::span<const T> items) {
    T* copy = Allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }
  std::string_view CopyText(std::string_view text) {
    return {Copy(std::span<const char>(text)).data(), text.size()};
  }

 private:
  template <typename T>
  T* Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    bytes_ += count * sizeof(T);
    WorkMeter::Hold(count * sizeof(T));
    return static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
  }

  size_t bytes_ = 0;
  std::array<std::byte, 2048> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
};

}  // namespace colonnade::sql
