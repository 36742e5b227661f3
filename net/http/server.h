#pragma once

#include <cstddef>

#include "base/async/task.h"
#include "base/result.h"
#include "net/http/exchange.h"
#include "net/http/request_reader.h"
#include "net/socket/stream.h"

namespace colonnade::net {

class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Must respond, or at least begin to.
  virtual Task<> Handle(HttpExchange& exchange) = 0;
  // Must respond, to a request that the server itself turns away.
  virtual void Refuse(HttpExchange& exchange, int status, const Error& error) = 0;
};

// HTTP/1.1 and 1.0. A connection's requests are handled one at a time, in order. Event loop only.
class HttpServer {
 public:
  HttpServer(Clock& clock, HttpHandler& handler, HttpLimits limits)
      : clock_(clock), handler_(handler), limits_(limits) {}

  Task<> Serve(Stream& stream);

 private:
  Task<> ServeRequests(Stream& stream, RequestReader& reader);
  Task<> Refuse(Stream& stream, RequestReader& reader, int status, Error error);

  Clock& clock_;
  HttpHandler& handler_;
  const HttpLimits limits_;
  size_t connections_ = 0;
};

}  // namespace colonnade::net
