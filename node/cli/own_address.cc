#include "node/cli/own_address.h"

#include <algorithm>
#include <functional>

#include "node/cli/machine.h"

namespace colonnade::node {
namespace {

using net::Address;
using net::Endpoint;

// Another machine's name may not resolve until that machine is up.
std::vector<Endpoint> EndpointsIfKnown(const Address& address) {
  Result<std::vector<Endpoint>> endpoints = net::ResolveBlocking(address);
  return endpoints.ok() ? *std::move(endpoints) : std::vector<Endpoint>();
}

bool IsOnlyLoopback(const Address& address) {
  const std::vector<Endpoint> endpoints = EndpointsIfKnown(address);
  return !endpoints.empty() && std::ranges::all_of(endpoints, &Endpoint::is_loopback);
}

// With nothing to listen on yet, any address of this machine will do.
bool Reaches(const Endpoint& dialled, const std::vector<Endpoint>& listen) {
  if (listen.empty()) return dialled.IsOnThisMachine();
  return std::ranges::any_of(listen, [&](const Endpoint& own) {
    if (!own.is_wildcard()) return own.ToAddress() == dialled.ToAddress();
    return own.ToAddress().port == dialled.ToAddress().port && dialled.IsOnThisMachine();
  });
}

Result<Address> FindAmongPeers(const AddressFlags& flags, const std::vector<Endpoint>& listen) {
  const std::optional<Address>& named = flags.advertise ? flags.advertise : flags.listen;
  if (named && std::ranges::count(flags.peers, *named) > 0) return *named;
  std::vector<Address> own;
  for (const Address& peer : flags.peers) {
    const auto reaches = [&](const Endpoint& dialled) { return Reaches(dialled, listen); };
    if (!flags.advertise && std::ranges::any_of(EndpointsIfKnown(peer), reaches))
      own.push_back(peer);
  }
  if (own.size() == 1) return own.front();
  if (own.size() > 1) {
    return Error(sqlstate::kInvalidParameterValue, "both {} and {} of --peers are on this machine",
                 own[0].ToString(), own[1].ToString())
        .WithHint("Say which this node is with --listen.");
  }
  return Error(sqlstate::kInvalidParameterValue, "--peers does not include {}",
               named ? named->ToString() : "this machine")
      .WithHint(
          "Name this node's entry with --listen or --advertise, or enter a running cluster with "
          "--join.");
}

Result<Address> ChooseAdvertised(const AddressFlags& flags, const std::vector<Endpoint>& listen) {
  if (!flags.peers.empty()) return FindAmongPeers(flags, listen);
  if (flags.advertise) return *flags.advertise;
  if (flags.listen && !listen.front().is_wildcard()) return *flags.listen;
  const uint16_t port = flags.listen ? flags.listen->port : net::kDefaultPort;
  for (const Address& member : flags.join) {
    for (const Endpoint& endpoint : EndpointsIfKnown(member)) {
      if (const std::optional<Endpoint> source = endpoint.SourceOnThisMachine())
        return Address{source->ToAddress().host, port};
    }
  }
  if (!flags.join.empty()) {
    return Error(sqlstate::kInvalidParameterValue, "--join: there is no route to {}",
                 flags.join.front().ToString())
        .WithHint("To start anyway, give this node's address with --listen.");
  }
  return Address::Parse(flags.listen ? HostName() : "127.0.0.1", port);
}

// Debian maps a machine's own name to a loopback address, which its peers could not reach, and an
// advertised address may belong to a router. In both cases the node listens on every address.
std::vector<Endpoint> ChooseListen(const AddressFlags& flags, const Address& advertised) {
  std::vector<Endpoint> own = EndpointsIfKnown(advertised);
  std::erase_if(own, std::not_fn(&Endpoint::IsOnThisMachine));
  const bool hidden = !net::NumericEndpoint(advertised).ok() && IsOnlyLoopback(advertised) &&
                      !(std::ranges::all_of(flags.peers, IsOnlyLoopback) &&
                        std::ranges::all_of(flags.join, IsOnlyLoopback));
  if (!own.empty() && !hidden) return own;
  const Endpoint both_families = *net::NumericEndpoint({"::", advertised.port});
  return {both_families.IsOnThisMachine() ? both_families
                                          : *net::NumericEndpoint({"0.0.0.0", advertised.port})};
}

}  // namespace

Result<OwnAddress> FindOwnAddress(const AddressFlags& flags) {
  OwnAddress own;
  if (flags.listen) own.listen = TRY(net::ResolveBlocking(*flags.listen));
  own.advertised = TRY(ChooseAdvertised(flags, own.listen));
  if (!flags.listen) own.listen = ChooseListen(flags, own.advertised);
  return own;
}

bool IsDialable(const Address& address) {
  const Result<Endpoint> numeric = net::NumericEndpoint(address);
  return address.port != 0 && !(numeric.ok() && numeric->is_wildcard());
}

}  // namespace colonnade::node
