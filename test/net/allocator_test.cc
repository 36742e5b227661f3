#include "net/runtime/allocator.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

namespace colonnade::net {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;

// A peak of 16 MiB on the calling thread that is over, beside a block that stays in use.
class PastPeak {
 public:
  PastPeak() {
    std::vector<std::vector<char>> blocks(16, kept_);
    for (const auto& block : blocks) middles_.push_back(block.data() + kBlockBytes / 2);
  }

  size_t BlocksStillResident() const {
    return std::ranges::count_if(middles_, [](const char* middle) {
      const char* page = middle - reinterpret_cast<uintptr_t>(middle) % getpagesize();
      unsigned char resident = 0;
      return mincore(const_cast<char*>(page), 1, &resident) == 0 && (resident & 1) != 0;
    });
  }

 private:
  std::vector<char> kept_ = std::vector<char>(kBlockBytes, 'x');
  std::vector<const char*> middles_;
};

class FreedMemory : public testing::Test {
 protected:
  static void SetUpTestSuite() { TuneAllocator(size_t{900} << 20); }
  void SetUp() override {
    if (AllocatorName() != "mimalloc") GTEST_SKIP() << "a sanitizer has its own allocator";
  }
};

TEST_F(FreedMemory, IsKeptByABusyThreadUntilItsSweepIsDue) {
  std::jthread([] {
    const Instant start{};
    SweepIfDue(start);
    const PastPeak peak;
    SweepIfDue(start + kSweepInterval - 1s);
    EXPECT_GE(peak.BlocksStillResident(), 8);
    SweepIfDue(start + kSweepInterval);
    EXPECT_EQ(peak.BlocksStillResident(), 0);
  });
}

TEST_F(FreedMemory, IsReleasedAlsoWhereItLiesBesideBlocksInUse) {
  std::jthread([] {
    const PastPeak peak;
    EXPECT_GE(peak.BlocksStillResident(), 8);
    ReleaseFreedMemory();
    EXPECT_EQ(peak.BlocksStillResident(), 0);
  });
}

}  // namespace
}  // namespace colonnade::net
