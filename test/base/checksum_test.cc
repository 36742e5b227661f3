#include "base/checksum.h"

#include <gtest/gtest.h>

#include <string>

#include "base/random.h"

namespace colonnade {
namespace {

TEST(Checksum, MatchesTheStandardCheckValue) {
  EXPECT_EQ(Crc32c("123456789"), 0xE3069283);
  EXPECT_EQ(Crc32cPlain("123456789"), 0xE3069283);
}

TEST(Checksum, HardwareMatchesPlainAtAnyLengthAndSplit) {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    std::string bytes(random.Below(20000), 0);
    for (char& byte : bytes) byte = static_cast<char>(random.Next());
    const size_t split = random.Below(bytes.size() + 1);
    EXPECT_EQ(Crc32c(bytes.substr(split), Crc32c(bytes.substr(0, split))), Crc32cPlain(bytes));
  }
}

}  // namespace
}  // namespace colonnade
