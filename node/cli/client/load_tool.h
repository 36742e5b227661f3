#pragma once

#include "node/cli/flag_parser.h"

namespace colonnade::node {

// `node load FILE...`. Returns the exit code.
int RunLoad(Arguments arguments);

}  // namespace colonnade::node
