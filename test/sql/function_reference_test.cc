#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>

#include "sql/function/listing.h"

namespace colonnade::sql {
namespace {

TEST(FunctionReference, IsCurrent) {
  constexpr const char* kPath = "docs/functions.md";
  if (std::getenv("REWRITE") != nullptr) std::ofstream(kPath) << FunctionReference();
  std::ifstream file(kPath);
  EXPECT_TRUE(std::string(std::istreambuf_iterator<char>(file), {}) == FunctionReference())
      << "Run REWRITE=1 make test-sql FILTER='FunctionReference*'";
}

TEST(FunctionReference, DescribesEachOverloadOnce) {
  std::set<std::string> seen;
  for (const ListedFunction& function : ListFunctions()) {
    const std::string signature = std::string(function.name) + "(" + function.arguments + ")";
    EXPECT_TRUE(seen.insert(signature).second) << signature;
    EXPECT_FALSE(function.description.empty()) << signature;
  }
}

}  // namespace
}  // namespace colonnade::sql
