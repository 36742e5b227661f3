#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"
#include "base/types/physical.h"

namespace colonnade::tablet {

static_assert(std::endian::native == std::endian::little,
              "values are stored as they lie in memory");

template <typename T>
T LoadUnaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// StringRef(text) without a call or a branch. The text lies in a Buffer, whose padding it may read.
inline StringRef RefIntoBuffer(const char* text, uint32_t size) {
  static constexpr char kKeep[] =
      "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"
      "\0\0\0\0\0\0\0\0\0\0\0";
  const bool is_inline = size <= StringRef::kInlineBytes;
  const char* keep = kKeep + (is_inline ? StringRef::kInlineBytes - size : 0);
  const uint64_t prefix = LoadUnaligned<uint32_t>(text) & LoadUnaligned<uint32_t>(keep);
  const uint64_t rest = LoadUnaligned<uint64_t>(text + 4) & LoadUnaligned<uint64_t>(keep + 4);
  const uint64_t words[] = {size | prefix << 32,
                            is_inline ? rest : reinterpret_cast<uintptr_t>(text)};
  return std::bit_cast<StringRef>(words);
}

class ByteWriter {
 public:
  explicit ByteWriter(size_t capacity = 128) : buffer_(Buffer::Allocate(capacity)) {}

  size_t size() const { return size_; }
  // Room for `size` more bytes. Buffer::kPadding further ones may be scribbled on.
  char* Extend(size_t size) {
    if (size > buffer_.size() - size_) Grow(size);
    return buffer_.mutable_data() + std::exchange(size_, size_ + size);
  }
  void Truncate(size_t size) { size_ = size; }

  void Byte(uint8_t value) { *Extend(1) = static_cast<char>(value); }
  void Bytes(std::string_view bytes) { bytes.copy(Extend(bytes.size()), bytes.size()); }
  template <typename T>
  void Fixed(const T& value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }
  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Byte(value | 0x80);
    Byte(value);
  }
  void SignedVarint(int64_t value) { Varint(static_cast<uint64_t>(value) << 1 ^ (value >> 63)); }

  Buffer Finish() const { return buffer_.Slice(0, size_); }

 private:
  void Grow(size_t more);

  Buffer buffer_;
  size_t size_ = 0;
};

// Never reads past its bytes. After a failure it gives zeros, so a caller checks ok() once, before
// it relies on what it has read.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  // Fails the reader unless the condition holds. Returns ok().
  bool Require(bool condition) {
    if (!condition) {
      ok_ = false;
      rest_.remove_prefix(rest_.size());
    }
    return ok_;
  }

  std::string_view Bytes(uint64_t size) {
    if (!Require(size <= rest_.size())) return rest_;
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <typename T>
  T Fixed() {
    const std::string_view bytes = Bytes(sizeof(T));
    return ok_ ? LoadUnaligned<T>(bytes.data()) : T{};
  }
  uint8_t Byte() { return Fixed<uint8_t>(); }
  uint64_t Varint();
  uint64_t VarintUpTo(uint64_t limit) {
    const uint64_t value = Varint();
    return Require(value <= limit) ? value : 0;
  }
  int64_t SignedVarint() {
    const uint64_t value = Varint();
    return static_cast<int64_t>(value >> 1 ^ -(value & 1));
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace colonnade::tablet
