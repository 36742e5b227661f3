#include "sql/exec/join/key_bitmap.h"

#include <algorithm>
#include <bit>

namespace colonnade::sql::exec {

bool KeyBitmap::Suits(IntegerRange range, size_t rows) {
  constexpr uint64_t kBitsPerRow = 256;
  constexpr uint64_t kCheapBits = 1 << 23;
  return !range.empty() && range.span() < std::max(rows * kBitsPerRow, rows > 1 ? kCheapBits : 1);
}

KeyBitmap::KeyBitmap(const Vector& flat, IntegerRange range)
    : range_(range), words_((range.span() + 1) / 64 + 1) {
  VisitInteger(flat.type(), [&]<typename T>() {
    const VectorView<T> view = flat.view<T>();
    for (size_t row = 0; row < flat.size(); ++row) {
      if (view.nulls != nullptr && view.nulls[row] != 0) continue;
      const uint64_t bit = static_cast<uint64_t>(view.values[row]) - range.low;
      uint64_t& word = words_[bit / 64];
      distinct_ += (~word >> bit % 64) & 1;
      word |= uint64_t{1} << bit % 64;
    }
  });
}

KeyBitmap::KeyBitmap(IntegerRange range, std::vector<uint64_t> words)
    : range_(range), words_(std::move(words)) {
  words_.resize((range.span() + 1) / 64 + 1);
  for (const uint64_t word : words_) distinct_ += std::popcount(word);
}

void KeyBitmap::Run(const Vector& values, uint8_t* __restrict passes) const {
  const Vector flat = values.Flatten();
  const size_t rows = flat.size();
  VisitInteger(flat.type(), [&]<typename T>() {
    const T* keys = flat.values<T>();
    const uint64_t* words = words_.data();
    const uint64_t low = range_.low;
    const uint64_t outside = range_.span() + 1;
    for (size_t row = 0; row < rows; ++row) {
      const uint64_t bit = std::min(static_cast<uint64_t>(keys[row]) - low, outside);
      passes[row] = (words[bit / 64] >> bit % 64) & 1;
    }
  });
  const uint8_t* nulls = flat.nulls();
  for (size_t row = 0; nulls != nullptr && row < rows; ++row) passes[row] &= ~nulls[row];
}

}  // namespace colonnade::sql::exec
