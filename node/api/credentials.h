#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/access.h"
#include "net/http/exchange.h"
#include "node/cluster/access/authenticator.h"

namespace colonnade::node {

struct Caller {
  catalog::Login login;
  bool proven = false;  // By a password or a token, and not merely trusted.
};

// Who sends the request, by its Authorization header: Basic or Bearer.
Task<Result<Caller>> Identify(const net::HttpExchange& exchange, Authenticator& authenticator);

}  // namespace colonnade::node
