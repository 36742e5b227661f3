#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "base/result.h"

namespace colonnade::test {

// "ok", or the error's SQLSTATE:  EXPECT_EQ(CodeOf(Parse("1 +")), "42601");
template <typename T>
std::string CodeOf(const Result<T>& result) {
  return result.ok() ? "ok" : std::string(result.error().code().code());
}

// The value of a Result that the test cannot go on without.
template <typename T>
T Must(Result<T> result, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (!result.ok()) {
    ADD_FAILURE_AT(file, line) << result.error().ToString();
    std::abort();
  }
  return *std::move(result);
}

}  // namespace colonnade::test
