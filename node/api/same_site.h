#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "net/http/request.h"

namespace colonnade::node {

// Keeps other web sites' pages out. A browser sends such a page's request with a foreign Origin,
// or, if the site has pointed its own name at this node, with a foreign Host. An IP address,
// localhost and `own_names` are not foreign. Both fail with kInsufficientPrivilege.
Status CheckOrigin(const net::HttpRequest& request);
Status CheckHost(const net::HttpRequest& request, std::span<const std::string> own_names);

}  // namespace colonnade::node
