#pragma once

#include "node/cli/flag_parser.h"

namespace colonnade::node {

// `node shell`. Returns the exit code.
int RunShell(Arguments arguments);

}  // namespace colonnade::node
