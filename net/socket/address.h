#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"

namespace colonnade::net {

class EventLoop;

inline constexpr uint16_t kDefaultPort = 7400;

// An address as people write it.
struct Address {
  // "host", "host:port", "::1" or "[::1]:port".
  static Result<Address> Parse(std::string_view text, uint16_t default_port = kDefaultPort);
  std::string ToString() const;  // "host:port" or "[::1]:port".
  friend bool operator==(const Address&, const Address&) = default;

  std::string host;  // A lower-case name, or an IP address without brackets.
  uint16_t port = 0;
};

// An IP address and a port, as the kernel takes them.
struct Endpoint {
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  Address ToAddress() const;
  void set_port(uint16_t port);

  bool is_loopback() const;
  bool is_wildcard() const;
  bool IsOnThisMachine() const;
  // The address that a connection to here would come from, if there is a route. Sends nothing.
  std::optional<Endpoint> SourceOnThisMachine() const;

  sockaddr_storage storage{};
};

// Fails unless the host is an IP address. It never blocks.
Result<Endpoint> NumericEndpoint(const Address& address);

// At least one endpoint, in the order in which to try them.
Result<std::vector<Endpoint>> ResolveBlocking(const Address& address);
Task<Result<std::vector<Endpoint>>> Resolve(EventLoop& loop, Address address);

}  // namespace colonnade::net
