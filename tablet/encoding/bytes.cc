#include "tablet/encoding/bytes.h"

#include <algorithm>

namespace colonnade::tablet {

void ByteWriter::Grow(size_t more) {
  Buffer larger = Buffer::Allocate(std::max(size_ + more, 2 * buffer_.size()));
  std::memcpy(larger.mutable_data(), buffer_.data(), size_);
  buffer_ = std::move(larger);
}

uint64_t ByteReader::Varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint64_t byte = Byte();
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return ok_ ? value : 0;
  }
  Require(false);
  return 0;
}

}  // namespace colonnade::tablet
