#include "net/socket/address.h"

#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

#include "base/async/promise.h"
#include "base/types/ascii.h"
#include "net/runtime/event_loop.h"

namespace colonnade::net {
namespace {

using Endpoints = Result<std::vector<Endpoint>>;

constexpr size_t kMaxHostBytes = 253;
constexpr addrinfo kTcpOnly = {.ai_socktype = SOCK_STREAM};

const sockaddr_in& V4(const Endpoint& endpoint) {
  return reinterpret_cast<const sockaddr_in&>(endpoint.storage);
}
const sockaddr_in6& V6(const Endpoint& endpoint) {
  return reinterpret_cast<const sockaddr_in6&>(endpoint.storage);
}
bool IsV4(const Endpoint& endpoint) { return endpoint.storage.ss_family == AF_INET; }

// A socket that listens on "::" sees its IPv4 clients as ::ffff:a.b.c.d.
std::optional<in_addr> Ipv4Of(const Endpoint& endpoint) {
  if (IsV4(endpoint)) return V4(endpoint).sin_addr;
  const in6_addr& address = V6(endpoint).sin6_addr;
  if (!IN6_IS_ADDR_V4MAPPED(&address)) return std::nullopt;
  return in_addr{address.s6_addr32[3]};
}

bool IsValidHost(const Address& address) {
  if (address.host.find(':') != std::string::npos) return NumericEndpoint(address).ok();
  const auto allowed = [](char c) { return IsAlphanumeric(c) || c == '-' || c == '.' || c == '_'; };
  return !address.host.empty() && address.host.size() <= kMaxHostBytes &&
         std::ranges::all_of(address.host, allowed);
}

Error NotResolved(const Address& address, const char* reason) {
  return Error(sqlstate::kConnectionFailure, "cannot resolve \"{}\": {}", address.host, reason);
}

// Frees the list.
std::vector<Endpoint> TakeEndpoints(addrinfo* list, uint16_t port) {
  std::vector<Endpoint> endpoints;
  for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    Endpoint endpoint;
    std::memcpy(&endpoint.storage, entry->ai_addr, entry->ai_addrlen);
    endpoint.set_port(port);
    const auto same = [&](const Endpoint& other) {
      return other.ToAddress() == endpoint.ToAddress();
    };
    if (std::ranges::none_of(endpoints, same)) endpoints.push_back(endpoint);
  }
  freeaddrinfo(list);
  return endpoints;
}

// Owned by libuv while it runs, so that the task that waits for it may be destroyed.
struct Lookup {
  static void Finish(uv_getaddrinfo_t* request, int status, addrinfo* list) {
    const std::unique_ptr<Lookup> lookup(static_cast<Lookup*>(request->data));
    if (status != 0) return lookup->done.Set(NotResolved(lookup->address, uv_strerror(status)));
    lookup->done.Set(TakeEndpoints(list, lookup->address.port));
  }

  Address address;
  Promise<Endpoints> done;
  uv_getaddrinfo_t request{.data = this};
};

}  // namespace

Result<Address> Address::Parse(std::string_view text, uint16_t default_port) {
  const auto invalid = [&](std::string_view reason) {
    return Error(sqlstate::kInvalidParameterValue, "\"{}\" is not an address: {}", text, reason);
  };
  std::string_view host = text;
  std::string_view rest;
  if (text.starts_with('[')) {
    const size_t close = text.find(']');
    if (close == std::string_view::npos) return invalid("its [ is not closed");
    host = text.substr(1, close - 1);
    rest = text.substr(close + 1);
  } else if (std::ranges::count(text, ':') == 1) {
    host = text.substr(0, text.find(':'));
    rest = text.substr(host.size());
  }

  Address address{Lowered(host), default_port};
  if (!IsValidHost(address)) return invalid("expected HOST or HOST:PORT");
  if (!rest.empty()) {
    const char* end = rest.data() + rest.size();
    const auto parsed = std::from_chars(rest.data() + 1, end, address.port);
    if (rest[0] != ':' || parsed.ec != std::errc() || parsed.ptr != end) {
      return invalid("the port must be a number up to 65535");
    }
  }
  return address;
}

std::string Address::ToString() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

Address Endpoint::ToAddress() const {
  char host[INET6_ADDRSTRLEN] = {};
  const std::optional<in_addr> v4 = Ipv4Of(*this);
  v4 ? uv_inet_ntop(AF_INET, &*v4, host, sizeof host) : uv_ip_name(get(), host, sizeof host);
  return {host, ntohs(IsV4(*this) ? V4(*this).sin_port : V6(*this).sin6_port)};
}

void Endpoint::set_port(uint16_t port) {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  reinterpret_cast<sockaddr_in&>(storage).sin_port = htons(port);
}

bool Endpoint::is_loopback() const {
  if (const auto v4 = Ipv4Of(*this)) return ntohl(v4->s_addr) >> 24 == IN_LOOPBACKNET;
  return IN6_IS_ADDR_LOOPBACK(&V6(*this).sin6_addr);
}

bool Endpoint::is_wildcard() const {
  if (const auto v4 = Ipv4Of(*this)) return v4->s_addr == INADDR_ANY;
  return IN6_IS_ADDR_UNSPECIFIED(&V6(*this).sin6_addr);
}

// The kernel lets a socket bind only to the machine's own addresses.
bool Endpoint::IsOnThisMachine() const {
  Endpoint any_port = *this;
  any_port.set_port(0);
  const int probe = socket(storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return false;
  const bool bound = bind(probe, any_port.get(), sizeof storage) == 0;
  close(probe);
  return bound;
}

std::optional<Endpoint> Endpoint::SourceOnThisMachine() const {
  const int probe = socket(storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return std::nullopt;
  Endpoint source;
  socklen_t size = sizeof storage;
  const bool routed = connect(probe, get(), size) == 0 &&
                      getsockname(probe, reinterpret_cast<sockaddr*>(&source.storage), &size) == 0;
  close(probe);
  return routed ? std::optional(source) : std::nullopt;
}

Result<Endpoint> NumericEndpoint(const Address& address) {
  Endpoint endpoint;
  const char* host = address.host.c_str();
  if (uv_ip4_addr(host, address.port, reinterpret_cast<sockaddr_in*>(&endpoint.storage)) == 0 ||
      uv_ip6_addr(host, address.port, reinterpret_cast<sockaddr_in6*>(&endpoint.storage)) == 0) {
    return endpoint;
  }
  return Error(sqlstate::kInvalidParameterValue, "\"{}\" is not an IP address", address.host);
}

Endpoints ResolveBlocking(const Address& address) {
  addrinfo* list = nullptr;
  const int status = getaddrinfo(address.host.c_str(), nullptr, &kTcpOnly, &list);
  if (status != 0) return NotResolved(address, gai_strerror(status));
  return TakeEndpoints(list, address.port);
}

Task<Endpoints> Resolve(EventLoop& loop, Address address) {
  if (const Result<Endpoint> numeric = NumericEndpoint(address); numeric.ok()) {
    co_return std::vector{*numeric};
  }
  const Promise<Endpoints> done(loop);
  auto* lookup = new Lookup{address, done};
  const int status = uv_getaddrinfo(loop.uv(), &lookup->request, Lookup::Finish,
                                    address.host.c_str(), nullptr, &kTcpOnly);
  if (status != 0) Lookup::Finish(&lookup->request, status, nullptr);
  co_return co_await done.Wait();
}

}  // namespace colonnade::net
