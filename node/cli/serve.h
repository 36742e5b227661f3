#pragma once

#include <string>

#include "node/cli/flag_parser.h"

namespace colonnade::node {

// Runs a node until SIGTERM or SIGINT, and returns the exit code.
int RunServer(Arguments arguments, const std::string& help_footer);

}  // namespace colonnade::node
