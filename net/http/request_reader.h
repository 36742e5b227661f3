#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "net/http/request.h"
#include "net/socket/stream.h"

namespace colonnade::net {

struct HttpLimits {
  size_t head_bytes = size_t{64} << 10;
  size_t connections = 10'000;
  Duration idle = 5min;   // Between requests.
  Duration head = 30s;    // For the whole head, from its first byte.
  Duration stall = 5min;  // Without a byte of a body moving, in either direction.
};

// Reads one connection's requests with llhttp. Errors are kProtocolViolation, kLimitExceeded and
// the stream's own; after one, the connection is of no more use.
class RequestReader {
 public:
  RequestReader(Clock& clock, Stream& stream, const HttpLimits& limits);
  ~RequestReader();

  // Empty if the client closes or stays idle instead. The previous body must have been read.
  Task<Result<std::optional<HttpRequest>>> ReadHead();
  // The next piece of the body, or an empty one at its end.
  Task<Result<Buffer>> ReadBody();
  // Discards as much of the body as has arrived. True if that was all of it.
  bool SkipBody();

 private:
  struct Parser;

  Task<Status> ParseMoreBody();
  Status Parse(Buffer bytes);

  Clock& clock_;
  Stream& stream_;
  const HttpLimits& limits_;
  std::unique_ptr<Parser> parser_;
  std::optional<Error> failure_;
};

}  // namespace colonnade::net
