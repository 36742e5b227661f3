#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace colonnade::test {

// The number that a variable such as SEEDS holds, if it is set.
inline uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr || *text == '\0' ? otherwise : std::stoull(text);
}

}  // namespace colonnade::test
