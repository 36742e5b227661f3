#pragma once

#include <memory>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/connection.h"
#include "node/cluster/services.h"

namespace colonnade::node {

Task<Result<std::unique_ptr<Connection>>> OpenConnection(Services& services, RequestOptions options,
                                                         sql::Session settings);

}  // namespace colonnade::node
