#pragma once

#include <array>
#include <cstdint>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "base/runtime/network.h"

namespace colonnade::net {

class FrameSeal;
class Stream;

// No HTTP request, PostgreSQL start-up or TLS handshake begins with this first byte.
inline constexpr std::array<char, 4> kFrameMagic = {'\xC0', 'L', 'N', 'P'};
inline constexpr uint32_t kFrameFormat = 1;

// On the wire a packet is this prefix, little-endian, then its header and its payload. The prefix
// has a checksum of its own, so that no damaged size is ever used. On a sealed connection a tag
// follows, and does the work of the content's checksum.
struct FramePrefix {
  std::array<char, 4> magic = kFrameMagic;
  uint32_t format = kFrameFormat;
  uint32_t header_bytes = 0;
  uint32_t payload_bytes = 0;
  uint32_t content_checksum = 0;  // CRC-32C of the header and the payload.
  uint32_t prefix_checksum = 0;   // CRC-32C of the fields above.
};

// The prefix and the header, which the payload must follow.
Buffer EncodeFrameStart(const Packet& packet, bool sealed = false);
// The seal may be null, here and below.
void WriteFrame(Stream& stream, Packet packet, FrameSeal* seal);

// kConnectionFailure if the stream ends. After any error the stream is of no more use.
Task<Result<Packet>> ReadFrame(Stream& stream, FrameSeal* seal);

}  // namespace colonnade::net
