#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/async/task.h"
#include "base/callback.h"
#include "base/result.h"
#include "net/runtime/event_loop.h"
#include "net/socket/address.h"
#include "net/socket/stream.h"
#include "net/tls/certificates.h"

namespace colonnade::net {

// Serves one connection from its first byte. The stream is closed when the task ends.
using Protocol = Callback<Task<>(Stream& stream)>;

struct Protocols {
  Protocol http;
  Protocol peer;
  Protocol postgres;
};

// A node's one listening port. The first byte of a connection says which protocol it speaks.
// Destroying the port ends its connections and their tasks. Event loop only.
class Port {
 public:
  // Listens on those of the endpoints that this machine has; they share one port number. If that
  // is zero, the kernel picks it. kObjectInUse if it is taken.
  static Result<std::unique_ptr<Port>> Open(EventLoop& loop, std::span<const Endpoint> endpoints);
  ~Port();

  // Call it before the loop runs. A connection beyond the limit, of whatever protocol or of none
  // yet, is closed at once.
  void Serve(Protocols protocols, size_t connection_limit);
  // Lets every protocol be spoken over TLS. The certificates outlive the port.
  void OfferTls(const Certificates& certificates, Plaintext plaintext);
  uint16_t number() const { return number_; }

 private:
  struct Listener;

  explicit Port(EventLoop& loop);
  int Listen(Endpoint endpoint);
  Task<> Dispatch(std::shared_ptr<Stream> stream);

  EventLoop& loop_;
  uint16_t number_ = 0;
  Protocols protocols_;
  size_t connection_limit_ = 0;
  const Certificates* certificates_ = nullptr;
  Plaintext plaintext_ = Plaintext::kAlways;
  std::vector<std::unique_ptr<Listener>> listeners_;
  TaskScope connections_;
};

}  // namespace colonnade::net
