#pragma once

#include <string>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/access.h"
#include "net/postgres/channel.h"
#include "net/postgres/frontend.h"
#include "node/cluster/access/authenticator.h"

namespace colonnade::node::postgres {

// Answers requests for encryption, until the client asks for a session or to cancel.
Task<Result<net::postgres::Startup>> Negotiate(net::postgres::Channel& channel);

// Up to AuthenticationOk.
Task<Result<catalog::Login>> LogIn(net::postgres::Channel& channel, Authenticator& authenticator,
                                   const std::string& user);

}  // namespace colonnade::node::postgres
