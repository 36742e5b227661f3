#pragma once

#include <optional>
#include <vector>

#include "base/result.h"
#include "net/socket/address.h"

namespace colonnade::node {

struct AddressFlags {
  std::optional<net::Address> listen;
  std::optional<net::Address> advertise;
  std::vector<net::Address> peers;
  std::vector<net::Address> join;
};

struct OwnAddress {
  net::Address advertised;  // One of the peers, if there are any.
  std::vector<net::Endpoint> listen;
};

// Works out where a node listens and what it calls itself, so that one command line serves on
// every machine of a cluster. It resolves host names, and so may block.
Result<OwnAddress> FindOwnAddress(const AddressFlags& flags);

// False for port 0 and for a wildcard such as 0.0.0.0.
bool IsDialable(const net::Address& address);

}  // namespace colonnade::node
