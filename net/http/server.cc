#include "net/http/server.h"

#include <optional>
#include <utility>

namespace colonnade::net {
namespace {

int StatusOfBadHead(const Error& error) {
  if (error.code() == sqlstate::kLimitExceeded) return 431;
  return error.code() == kTimedOut ? 408 : 400;
}

}  // namespace

Task<> HttpServer::Serve(Stream& stream) {
  stream.set_write_patience(limits_.stall);
  RequestReader reader(clock_, stream, limits_);
  if (connections_ >= limits_.connections) {
    co_return co_await Refuse(
        stream, reader, 503,
        Error(sqlstate::kTooManyConnections, "this node already has {} connections", connections_));
  }
  ++connections_;
  co_await ServeRequests(stream, reader);
  --connections_;
}

Task<> HttpServer::ServeRequests(Stream& stream, RequestReader& reader) {
  for (;;) {
    Result<std::optional<HttpRequest>> head = co_await reader.ReadHead();
    if (!head.ok())
      co_return co_await Refuse(stream, reader, StatusOfBadHead(head.error()), head.error());
    if (!head->has_value()) co_return;
    HttpExchange exchange(clock_, stream, reader, std::move(**head));
    co_await handler_.Handle(exchange);
    if (!co_await exchange.Finish()) co_return;
  }
}

Task<> HttpServer::Refuse(Stream& stream, RequestReader& reader, int status, Error error) {
  HttpExchange exchange(clock_, stream, reader, {.keep_alive = false});
  handler_.Refuse(exchange, status, error);
  co_await exchange.Finish();
}

}  // namespace colonnade::net
