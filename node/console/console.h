#pragma once

#include "net/http/exchange.h"

namespace colonnade::node {

// Answers a request for /, /console.js or /console.css.
void ServeConsole(net::HttpExchange& exchange);

}  // namespace colonnade::node
