#include "net/peer/frame.h"

#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

#include "base/checksum.h"
#include "base/crypto.h"
#include "net/peer/frame_seal.h"
#include "net/peer/handshake.h"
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
  if (prefix.magic == kGreetingMagic)
    return Error(sqlstate::kInvalidAuthorization,
                 "it has a cluster secret, and this node has none");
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

Buffer EncodeFrameStart(const Packet& packet, bool sealed) {
  FramePrefix prefix{.header_bytes = static_cast<uint32_t>(packet.header.size()),
                     .payload_bytes = static_cast<uint32_t>(packet.payload.size()),
                     .content_checksum = sealed ? 0 : ChecksumOf(packet)};
  prefix.prefix_checksum = ChecksumOf(prefix);
  Buffer start = Buffer::Allocate(sizeof prefix + packet.header.size());
  std::memcpy(start.mutable_data(), &prefix, sizeof prefix);
  packet.header.view().copy(start.mutable_data() + sizeof prefix, packet.header.size());
  return start;
}

void WriteFrame(Stream& stream, Packet packet, FrameSeal* seal) {
  Buffer start = EncodeFrameStart(packet, seal != nullptr);
  Buffer tag = seal == nullptr ? Buffer() : seal->NextTag({start.view(), packet.payload.view()});
  stream.Write(std::move(start));
  stream.Write(std::move(packet.payload));
  stream.Write(std::move(tag));
}

Task<Result<Packet>> ReadFrame(Stream& stream, FrameSeal* seal) {
  const Buffer prefix_bytes = CO_TRY(co_await stream.ReadExactly(sizeof(FramePrefix), kForever));
  const FramePrefix prefix = CO_TRY(DecodePrefix(prefix_bytes));
  Packet packet;
  packet.header = CO_TRY(co_await stream.ReadExactly(prefix.header_bytes, kFramePatience));
  packet.payload = CO_TRY(co_await stream.ReadExactly(prefix.payload_bytes, kFramePatience));
  if (seal != nullptr) {
    const Buffer tag = CO_TRY(co_await stream.ReadExactly(FrameSeal::kTagBytes, kFramePatience));
    const Buffer expected =
        seal->NextTag({prefix_bytes.view(), packet.header.view(), packet.payload.view()});
    if (!SameSecret(tag.view(), expected.view()))
      co_return Error(sqlstate::kDataCorrupted, "a frame is damaged, forged or out of its place");
  } else if (ChecksumOf(packet) != prefix.content_checksum) {
    co_return Error(sqlstate::kDataCorrupted, "a frame's content is damaged");
  }
  co_return packet;
}

}  // namespace colonnade::net
