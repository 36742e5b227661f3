#include "net/socket/port.h"

#include "base/log.h"
#include "net/peer/frame.h"
#include "net/runtime/uv_handle.h"

namespace colonnade::net {
namespace {

constexpr int kBacklog = 4096;
constexpr Duration kFirstBytePatience = 60s;

// A PostgreSQL client begins with a small length, high byte first.
constexpr char kPostgresFirstByte = 0x00;
constexpr char kTlsFirstByte = 0x16;
// A fatal "handshake failure" alert.
constexpr std::string_view kTlsRefusal("\x15\x03\x03\x00\x02\x02\x28", 7);

// Leaves it to be read.
Task<Result<char>> PeekByte(Stream& stream) {
  Buffer first = CO_TRY(co_await stream.ReadSome(kFirstBytePatience));
  if (first.empty()) co_return Error(sqlstate::kConnectionFailure, "connection closed");
  const char byte = first.view().front();
  stream.Unread(std::move(first));
  co_return byte;
}

}  // namespace

struct Port::Listener : UvHandle<uv_tcp_t> {
  using UvHandle::UvHandle;
};

Port::Port(EventLoop& loop) : loop_(loop) {}

Port::~Port() = default;

Result<std::unique_ptr<Port>> Port::Open(EventLoop& loop, std::span<const Endpoint> endpoints) {
  std::unique_ptr<Port> port(new Port(loop));
  for (const Endpoint& endpoint : endpoints) {
    const int status = port->Listen(endpoint);
    const bool absent = status == UV_EADDRNOTAVAIL || status == UV_EAFNOSUPPORT;
    const bool last_hope = port->listeners_.empty() && &endpoint == &endpoints.back();
    if (status != 0 && (!absent || last_hope)) {
      return Error(status == UV_EADDRINUSE ? sqlstate::kObjectInUse : sqlstate::kConnectionFailure,
                   "cannot listen on {}: {}", endpoint.ToAddress().ToString(), uv_strerror(status));
    }
  }
  return port;
}

void Port::Serve(Protocols protocols, size_t connection_limit) {
  protocols_ = std::move(protocols);
  connection_limit_ = connection_limit;
}

void Port::OfferTls(const Certificates& certificates, Plaintext plaintext) {
  certificates_ = &certificates;
  plaintext_ = plaintext;
}

int Port::Listen(Endpoint endpoint) {
  const auto on_connection = [](uv_stream_t* listener, int status) {
    if (status != 0) return LogWarning("cannot accept a connection: {}", uv_strerror(status));
    Port& self = *OwnerOf<Port>(listener);
    std::shared_ptr<Stream> stream = Stream::Accept(self.loop_, listener);
    if (stream != nullptr && self.connections_.size() < self.connection_limit_) {
      self.connections_.Spawn(self.Dispatch(std::move(stream)));
    }
  };
  if (number_ != 0) endpoint.set_port(number_);
  auto listener = std::make_unique<Listener>(this);
  CHECK(uv_tcp_init(loop_.uv(), listener->get()) == 0);
  int status = uv_tcp_bind(listener->get(), endpoint.get(), 0);
  if (status == 0) status = uv_listen(listener->stream(), kBacklog, on_connection);
  if (status != 0) return status;

  int size = sizeof endpoint.storage;
  uv_tcp_getsockname(listener->get(), reinterpret_cast<sockaddr*>(&endpoint.storage), &size);
  number_ = endpoint.ToAddress().port;
  listeners_.push_back(std::move(listener));
  return 0;
}

Task<> Port::Dispatch(std::shared_ptr<Stream> stream) {
  Result<char> first = co_await PeekByte(*stream);
  if (first.ok() && certificates_ != nullptr) {
    const Plaintext needed = stream->is_from_loopback() ? Plaintext::kLoopback : Plaintext::kAlways;
    stream->OfferTls(certificates_->server(), plaintext_ < needed);
    if (*first == kTlsFirstByte) {
      if (!(co_await stream->AcceptTls()).ok()) co_return;
      first = co_await PeekByte(*stream);
    }
  }
  if (!first.ok()) co_return;
  switch (*first) {
    case kFrameMagic[0]:
      co_return co_await protocols_.peer(*stream);
    case kPostgresFirstByte:
      co_return co_await protocols_.postgres(*stream);
    case kTlsFirstByte:
      stream->Write(Buffer::Copy(kTlsRefusal));
      co_return co_await stream->CloseGently();
    default:
      co_return co_await protocols_.http(*stream);
  }
}

}  // namespace colonnade::net
