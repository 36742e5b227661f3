#pragma once

#include <string>

#include "base/result.h"

namespace colonnade {

// The content of a file that a flag names, such as a key or a secret. It blocks, and refuses a file
// that is empty or larger than 4 MiB.
Result<std::string> ReadSmallFile(const std::string& path);

}  // namespace colonnade
