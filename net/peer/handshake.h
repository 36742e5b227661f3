#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/async/task.h"
#include "base/result.h"

namespace colonnade::net {

class Stream;

// Its first byte is a frame's, so that the port takes both for a peer.
inline constexpr std::array<char, 4> kGreetingMagic = {'\xC0', 'L', 'N', 'H'};

// How two nodes prove to each other that they hold the cluster secret, without sending it:
//
//   dialler:  magic, the id of its process, a nonce
//   listener: a nonce
//   dialler:  HMAC(key, "dialler", all of the above, the TLS connection's shared key)
//   listener: HMAC(key, "listener", the same), or zeros to refuse
//
// The dialler goes first, so that whoever merely connects gets nothing to guess the secret against.
// Both end with a key for this connection's frames, which is HMAC(key, "frames", the same). Errors
// are those of the stream, or kInvalidAuthorization.
class Handshake {
 public:
  // Takes some milliseconds, to make guessing the secret slow.
  explicit Handshake(std::string_view secret);

  Task<Result<std::string>> Dial(Stream& stream) const;
  Task<Result<std::string>> Answer(Stream& stream) const;

  // A key for another purpose that every node with the secret shares.
  std::string KeyFor(std::string_view purpose) const;

 private:
  const std::string key_;
  const std::string process_id_;
};

}  // namespace colonnade::net
