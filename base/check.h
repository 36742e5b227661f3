#pragma once

namespace colonnade {

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace colonnade

// For our own bugs, in every build: stopping beats writing something wrong. Bad input, a bad disk
// and a bad peer get an Error instead.
#define CHECK(condition)                       \
  (__builtin_expect(!!(condition), 1) ? void() \
                                      : ::colonnade::FailCheck(#condition, __FILE__, __LINE__))

#define UNREACHABLE() ::colonnade::FailCheck("unreachable", __FILE__, __LINE__)
