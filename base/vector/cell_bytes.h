#pragma once

#include <cstddef>
#include <string_view>

#include "base/vector/vector.h"

namespace colonnade {

// Reads a vector's values as in Value::bytes(), whatever their type. The vector outlives it.
class CellBytes {
 public:
  explicit CellBytes(const Vector& vector)
      : view_(vector.view<char>()),
        width_(WidthOf(vector.type().physical())),
        are_strings_(vector.type().physical() == Physical::kString) {}

  bool is_null(size_t row) const { return view_.is_null(row); }
  std::string_view operator[](size_t row) const {
    const char* slot = view_.values + view_.slot(row) * width_;
    return are_strings_ ? reinterpret_cast<const StringRef*>(slot)->view()
                        : std::string_view(slot, width_);
  }

 private:
  VectorView<char> view_;
  size_t width_;
  bool are_strings_;
};

}  // namespace colonnade
