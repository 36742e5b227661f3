#pragma once

#include "base/async/task.h"
#include "net/socket/stream.h"

namespace colonnade::net {

// Takes a PostgreSQL client through the start of its protocol, far enough to tell it in an
// ErrorResponse that the node speaks only HTTP.
Task<> RefusePostgresClient(Stream& stream);

}  // namespace colonnade::net
