#include "node/cli/mounts.h"

#include <gtest/gtest.h>

#include "test/support/results.h"
#include "test/support/scratch_directory.h"
#include "test/support/sim/disk.h"

namespace colonnade::node {
namespace {

using test::Must;

TEST(Mounts, AJournalHasTheRoomOfItsOwnDisk) {
  const test::ScratchDirectory directory;
  auto owned = std::make_unique<sim::SimDisk>();
  sim::SimDisk& data = *owned;
  const std::unique_ptr<Disk> disk = Must(MountJournals(std::move(owned), {directory.path()}, 1));
  data.SetFreeBytes(0);
  EXPECT_EQ(Must(disk->FreeBytes(".")), 0);
  EXPECT_GT(Must(disk->FreeBytes("journal.0")), 0);
}

}  // namespace
}  // namespace colonnade::node
