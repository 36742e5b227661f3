#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// Numbers in network order, as PostgreSQL's protocol and binary values have them.
namespace colonnade {

template <typename T>
void StoreBigEndian(T value, char* at) {
  std::memcpy(at, &value, sizeof value);
  std::reverse(at, at + sizeof value);
}

template <typename T>
void AppendBigEndian(T value, std::string& out) {
  char bytes[sizeof value];
  StoreBigEndian(value, bytes);
  out.append(bytes, sizeof value);
}

// Takes fields from the front of some bytes. Once it has run out it gives zeros and is not ok().
class BigEndianReader {
 public:
  explicit BigEndianReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T Read() {
    char bytes[sizeof(T)] = {};
    std::ranges::reverse_copy(Bytes(sizeof(T)), bytes);
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
  std::string_view Bytes(size_t size) {
    ok_ = ok_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, ok_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  // What follows its length in 32 bits; nothing for the length -1, which is NULL.
  std::optional<std::string_view> Counted() {
    const auto size = Read<int32_t>();
    return size == -1 ? std::nullopt : std::optional(Bytes(static_cast<size_t>(size)));
  }
  // What comes before a zero byte.
  std::string_view Terminated() {
    const std::string_view text = Bytes(rest_.find('\0'));
    Bytes(1);
    return text;
  }

  std::string_view rest() const { return rest_; }
  bool ok() const { return ok_; }
  bool used_exactly() const { return ok_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// Appends a length in 32 bits, and then what `append` does. The length counts `extra` bytes more.
template <typename Append>
void AppendCounted(std::string& out, Append append, size_t extra = 0) {
  const size_t start = out.append(sizeof(int32_t), '\0').size();
  append();
  StoreBigEndian(static_cast<int32_t>(out.size() - start + extra), &out[start - sizeof(int32_t)]);
}

}  // namespace colonnade
