#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "net/socket/stream.h"

namespace colonnade::net::postgres {

// For messages that carry SQL, parameters or COPY data, and for all others.
inline constexpr size_t kMaxLargeMessageBytes = size_t{64} << 20;
inline constexpr size_t kMaxSmallMessageBytes = 10'000;
// How long a client may pause in the middle of a message, or of logging in.
inline constexpr Duration kStallPatience = 30s;

struct Message {
  char type = 0;  // Zero for a start-up message.
  std::string body;
};

// Cuts a client's bytes into messages, and gathers the answers. A message takes memory only as its
// bytes arrive, and an idle channel holds none. Event loop only.
class Channel {
 public:
  explicit Channel(Stream& stream) : stream_(stream) {}

  enum class Phase : uint8_t { kStartup, kLogin, kSession };
  void set_phase(Phase phase) { phase_ = phase; }

  // Sends what has been written before it waits. Fails with kTimedOut if no message begins within
  // `patience`, and with kProtocolViolation if one is misshapen or stalls. A read that the stream
  // interrupts loses nothing.
  Task<Result<Message>> Read(Duration patience);
  // The next message, if all of it has arrived.
  Result<std::optional<Message>> TryRead();
  // The type of the next message, if it has begun to arrive.
  std::optional<char> Peek();

  std::string& out() { return out_; }
  void Write(Buffer bytes);
  void Flush();
  // Returns once little is waiting to be sent. Fails if the client has gone.
  Task<Status> WaitForRoom();

  Stream& stream() { return stream_; }

 private:
  bool Gather(std::string& into, size_t size);
  Result<size_t> BodySize() const;

  Stream& stream_;
  Phase phase_ = Phase::kStartup;
  Buffer input_;
  std::string header_;  // These two hold what has arrived of the next message.
  std::string body_;
  std::string out_;
};

}  // namespace colonnade::net::postgres
