#include "net/peer/frame.h"

#include <bit>
#include <cstddef>
#include <cstring>

#include "base/checksum.h"
#include "net/socket/stream.h"

namespace colonnade::net {
namespace {

static_assert(sizeof(FramePrefix) == 24 && std::endian::native == std::endian::little);

// A lane may be idle for ever, but not in the middle of a frame.
constexpr Duration kFramePatience = 60s;

uint32_t ChecksumOf(const FramePrefix& prefix) {
  return Crc32c({reinterpret_cast<const char*>(&prefix), offsetof(FramePrefix, prefix_checksum)});
}

uint32_t ChecksumOf(const Packet& packet) {
  return Crc32c(packet.payload.view(), Crc32c(packet.header.view()));
}

Result<FramePrefix> DecodePrefix(const Buffer& bytes) {
  FramePrefix prefix;
  std::memcpy(&prefix, bytes.data(), sizeof prefix);
  if (prefix.magic != kFrameMagic || prefix.prefix_checksum != ChecksumOf(prefix)) {
    return Error(sqlstate::kDataCorrupted, "a frame's prefix is damaged");
  }
  if (prefix.format != kFrameFormat) {
    return Error(sqlstate::kFeatureNotSupported, "a frame has format {}, and this release reads {}",
                 prefix.format, kFrameFormat);
  }
  if (size_t{prefix.header_bytes} + prefix.payload_bytes > Packet::kMaxBytes) {
    return Error(sqlstate::kLimitExceeded, "a frame is larger than {} bytes", Packet::kMaxBytes);
  }
  return prefix;
}

}  // namespace

Buffer EncodeFrameStart(const Packet& packet) {
  FramePrefix prefix{.header_bytes = static_cast<uint32_t>(packet.header.size()),
                     .payload_bytes = static_cast<uint32_t>(packet.payload.size()),
                     .content_checksum = ChecksumOf(packet)};
  prefix.prefix_checksum = ChecksumOf(prefix);
  Buffer start = Buffer::Allocate(sizeof prefix + packet.header.size());
  std::memcpy(start.mutable_data(), &prefix, sizeof prefix);
  packet.header.view().copy(start.mutable_data() + sizeof prefix, packet.header.size());
  return start;
}

Task<Result<Packet>> ReadFrame(Stream& stream) {
  const Buffer prefix_bytes = CO_TRY(co_await stream.ReadExactly(sizeof(FramePrefix), kForever));
  const FramePrefix prefix = CO_TRY(DecodePrefix(prefix_bytes));
  Packet packet;
  packet.header = CO_TRY(co_await stream.ReadExactly(prefix.header_bytes, kFramePatience));
  packet.payload = CO_TRY(co_await stream.ReadExactly(prefix.payload_bytes, kFramePatience));
  if (ChecksumOf(packet) != prefix.content_checksum) {
    co_return Error(sqlstate::kDataCorrupted, "a frame's content is damaged");
  }
  co_return packet;
}

}  // namespace colonnade::net
