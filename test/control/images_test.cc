// Images, and what a node does when its disk fails it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "base/checksum.h"
#include "node/cluster/control/image_file.h"
#include "test/control/rig.h"
#include "test/support/results.h"

namespace colonnade::node::control {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;
using testing::ElementsAre;

constexpr std::string_view kImages = "catalog/image.";

void Checkpoint(Rig& rig, size_t node = 0) {
  Must(rig.world().Await(rig[node].Checkpoint(rig.In(node, 10s))));
}

// Two images on every node, and entries after them.
void MakeHistory(Rig& rig) {
  for (int image = 0; image < 3; ++image) {
    rig.WriteMany(0, 5);
    Checkpoint(rig);
  }
  rig.WriteMany(0, 5);
  ASSERT_TRUE(rig.Converges());
}

// Changes an image as if it had been written so.
void Forge(Rig& rig, size_t node, const std::string& path, size_t offset, char byte) {
  std::string bytes(rig.disk(node).Files().at(path));
  bytes[offset] = byte;
  const uint32_t checksum = Crc32c(std::string_view(bytes).substr(4));
  std::memcpy(bytes.data(), &checksum, sizeof checksum);
  Must(ReplaceFile(rig.disk(node), path, bytes));
}

TEST(Images, AreWrittenByCountAndTwoAreKept) {
  Rig rig(3);
  rig.Set("image_entries", "20");
  rig.WriteMany(0, 100);
  rig.world().RunFor(1s);
  for (size_t node = 0; node < 3; ++node) {
    EXPECT_THAT(rig.FilesOf(node, kImages), ElementsAre(ImagePath(80), ImagePath(100)));
    rig.Restart(node, Crash::kPowerCut);
    EXPECT_GE(rig[node].catalog()->version, 100U);
  }
  EXPECT_TRUE(rig.Converges());
}

TEST(Images, AreWrittenByTimeOnlyAfterAChange) {
  Rig rig(1);
  rig.Set("image_interval", "10s");
  rig.world().RunFor(60s);
  EXPECT_THAT(rig.FilesOf(0, kImages), ElementsAre(ImagePath(rig[0].catalog()->version)));
  const uint64_t syncs = rig.disk(0).syncs();
  rig.world().RunFor(60s);
  EXPECT_EQ(rig.disk(0).syncs(), syncs);
}

TEST(Images, ACheckpointReachesEveryLiveNode) {
  Rig rig(3);
  rig.WriteMany(0, 3);
  rig.Stop(2);
  Checkpoint(rig, 1);
  for (const size_t node : {0, 1}) {
    EXPECT_THAT(rig.FilesOf(node, kImages), ElementsAre(ImagePath(rig[1].catalog()->version)));
  }
}

TEST(Images, LetTheLogGo) {
  Rig rig(1);
  rig.Set("image_entries", "10");
  rig.Set("label_limit", "5");
  ASSERT_TRUE(rig.Write(0, "an early write"));
  for (int i = 0; i < 100; ++i)
    ASSERT_TRUE(rig.Write(0, std::to_string(i) + std::string(5000, 'x')));
  rig.world().RunFor(1s);
  for (const auto& [path, bytes] : rig.disk(0).Files()) {
    EXPECT_EQ(bytes.find("an early write"), bytes.npos) << path;
  }
}

TEST(Images, SurviveAPowerCutAtEveryStep) {
  for (uint64_t operations = 0; operations < 40; ++operations) {
    Rig rig(1, operations);
    rig.Set("image_entries", "3");
    rig.WriteMany(0, 8);
    rig.host(0).EndAtDiskOperation(operations, Crash::kPowerCut);
    for (int i = 0; rig.Write(0, std::to_string(i));) ++i;
    Must(rig.Start(0));
    EXPECT_EQ(rig.FilesOf(0, kImages).size(), 2U) << operations;
    EXPECT_TRUE(rig.Converges()) << operations;
  }
}

TEST(Images, ADamagedOneFallsBackOnTheOlder) {
  Rig rig(1);
  MakeHistory(rig);
  rig.Stop(0);
  const std::string newest = rig.FilesOf(0, kImages).back();
  Must(ReplaceFile(rig.disk(0), newest, std::string(rig.disk(0).Files().at(newest).substr(0, 50))));
  Must(ReplaceFile(rig.disk(0), ImagePath(99) + ".tmp", "junk"));
  Must(rig.Start(0));
  EXPECT_EQ(rig.FilesOf(0, kImages).size(), 1U);
  EXPECT_TRUE(rig.Converges());
}

TEST(Images, TwoDamagedOnesFallBackOnAPeer) {
  Rig rig(3);
  MakeHistory(rig);
  rig.Stop(1);
  for (const std::string& path : rig.FilesOf(1, kImages)) rig.disk(1).FlipBit(path, 40);
  rig.Remove(1, "catalog/log/");
  Must(rig.Start(1));
  EXPECT_TRUE(rig.Converges());
  EXPECT_EQ(rig.CountLogged("fetched catalog/image."), 1U);
}

TEST(Images, ADamagedOneIsNotPassedOn) {
  Rig rig(3);
  MakeHistory(rig);
  const size_t leader = rig.Leader();
  rig.disk(leader).FlipBit(rig.FilesOf(leader, kImages).back(), 40);
  rig.Join();
  EXPECT_TRUE(rig.Converges());
}

TEST(Images, ANodeOnASlowLinkCatchesUpUnderConstantCheckpoints) {
  Rig rig(3);
  for (char fill = 'a'; fill < 'k'; ++fill) ASSERT_TRUE(rig.Write(0, std::string(100'000, fill)));
  rig.Set("image_entries", "10");
  rig.WriteMany(0, 30);
  const size_t late = rig.Add();
  for (size_t node = 0; node < 3; ++node) rig.network().Slow(rig.host(node), rig.host(late), 600ms);
  Must(rig.Start(late));
  for (int round = 0; round < 100; ++round) {
    if (round == 20) rig.Restart(late);
    rig.WriteMany(0, 3);
    rig.world().RunFor(150ms);
  }
  EXPECT_GT(rig[late].catalog()->version + 30, rig[0].catalog()->version);
  EXPECT_EQ(rig.CountLogged("fetched catalog/image."), 1U);
  EXPECT_TRUE(rig.Converges());
}

TEST(Images, ADifferenceBetweenNodesRaisesAnAlarm) {
  Rig rig(3);
  ASSERT_TRUE(rig.Write(0, "marker"));
  Checkpoint(rig);
  rig.world().RunFor(2s);
  EXPECT_EQ(rig[0].ReportOn(rig[1].self()).compared_at, rig[0].catalog()->version);
  EXPECT_FALSE(rig[0].ReportOn(rig[1].self()).catalog_differs);

  rig.Stop(1);
  const std::string path = rig.FilesOf(1, kImages).back();
  Forge(rig, 1, path, rig.disk(1).Files().at(path).find("marker"), 'b');
  Must(rig.Start(1));
  rig.WriteMany(1, 1);
  Checkpoint(rig);
  rig.world().RunFor(2s);
  EXPECT_TRUE(rig[0].ReportOn(rig[1].self()).catalog_differs);
  EXPECT_FALSE(rig[0].ReportOn(rig[2].self()).catalog_differs);
  EXPECT_GT(rig.CountLogged("the catalog of n1:7400 differs"), 0U);
}

TEST(Images, ANewerFormatOrFeatureLevelIsRefusedWithNoFileChanged) {
  for (const size_t field : {8, 12}) {
    Rig rig(1);
    MakeHistory(rig);
    rig.Stop(0);
    Forge(rig, 0, rig.FilesOf(0, kImages).back(), field, 2);
    const auto before = rig.Contents(0);
    EXPECT_EQ(CodeOf(rig.Start(0)), "0A000");
    EXPECT_TRUE(rig.Contents(0) == before);
  }
}

TEST(Disk, DamageInTheLogIsNotTakenForNeverWritten) {
  Rig rig(3);
  rig.WriteMany(0, 1);
  const size_t a = rig.Leader();
  const size_t b = rig.Follower(0);
  const size_t c = rig.Follower(1);
  rig.network().Isolate(rig.host(c));
  ASSERT_TRUE(rig.Write(a, "the record") && rig.Write(a, "a later one"));
  rig.Stop(a);
  rig.Stop(b);
  rig.DamageLogAt(b, "the record");
  Must(rig.Start(b));
  rig.network().Heal();
  EXPECT_FALSE(rig.Write(c, "too early", 20s));
  rig.Restart(b, Crash::kPowerCut);
  EXPECT_EQ(CodeOf(rig.Read(b)), "57P03");
  Must(rig.Start(a));
  EXPECT_TRUE(rig.Converges());
  rig.Stop(a);
  EXPECT_TRUE(rig.Write(b, "repaired"));
}

TEST(Disk, ALoneNodeWithADamagedLogServesNothingAndErasesNothing) {
  Rig rig(1);
  ASSERT_TRUE(rig.Write(0, "the record") && rig.Write(0, "a later one"));
  rig.Stop(0);
  rig.DamageLogAt(0, "the record");
  Must(rig.Start(0));
  EXPECT_THAT(rig.Read(0).error().message(), testing::HasSubstr("damaged"));
  EXPECT_GT(rig.CountLogged("node recover"), 0U);
  rig.DamageLogAt(0, "a later one");  // It is still there to be found.
}

TEST(Disk, DamageFoundWhileRunningIsReplacedByAnImage) {
  Rig rig(1);
  ASSERT_TRUE(rig.Write(0, "the record"));
  rig.WriteMany(0, 3);
  rig.Restart(0);
  rig.DamageLogAt(0, "the record");
  rig.Join();
  EXPECT_TRUE(rig.Converges());
}

TEST(Disk, AFailedSyncIsNeverCounted) {
  Rig rig(3);
  rig.WriteMany(0, 1);
  const size_t leader = rig.Leader();
  const size_t failing = rig.Follower(0);
  rig.Stop(rig.Follower(1));
  rig.disk(failing).FailNextSync("catalog/log/");
  EXPECT_FALSE(rig.Write(leader, "a", 200ms));
  EXPECT_EQ(rig.disk(failing).failed_syncs(), 1U);
  EXPECT_TRUE(rig.Write(leader, "a"));

  // Only the node whose sync failed can bring the write back.
  rig.Stop(leader);
  rig.Restart(failing, Crash::kPowerCut);
  Must(rig.Start(3 - leader - failing));
  EXPECT_TRUE(rig.Converges());
}

TEST(Disk, ALoneNodeCarriesOnAfterAFailedSync) {
  for (const char* path : {"catalog/log/", "catalog/ballot", "catalog/image."}) {
    Rig rig(1);
    rig.Set("image_entries", "4");
    rig.Restart(0);
    rig.disk(0).FailNextSync(path);
    rig.WriteMany(0, 10);
    EXPECT_EQ(rig.disk(0).failed_syncs(), 1U) << path;
    rig.Restart(0, Crash::kPowerCut);
    EXPECT_TRUE(rig.Converges()) << path;
  }
}

TEST(Disk, AFullOneStopsWritesUntilThereIsRoom) {
  Rig rig(1);
  rig.disk(0).SetFreeBytes(0);
  int written = 0;
  while (rig.Write(0, std::to_string(written) + std::string(20'000, 'x'), 2s)) ++written;
  EXPECT_GT(written, 0);
  EXPECT_EQ(CodeOf(rig.Read(0)), "ok");
  rig.disk(0).Heal();
  EXPECT_TRUE(rig.Write(0, "again", 1s));
  EXPECT_TRUE(rig.Converges());
}

TEST(Disk, FullOnesStopNoElection) {
  Rig rig(3);
  rig.WriteMany(0, 1);
  for (size_t node = 0; node < 3; ++node) {
    rig.disk(node).SetFreeBytes(0);
    rig.Restart(node);
  }
  EXPECT_TRUE(rig.Write(0, "a"));
}

TEST(Disk, ALeaderWithHungSyncsHandsOverAndEvictsNobody) {
  Rig rig(3);
  rig.Join();
  rig.Set("replace_dead_after", "5s");
  const size_t hung = rig.Leader();
  const size_t other = rig.Follower();
  rig.host(hung).StallDisk(60s);
  for (int second = 0; second < 70; ++second) {
    EXPECT_TRUE(rig.Write(other, std::to_string(second), 1s));
    rig.world().RunFor(1s);
  }
  EXPECT_NE(rig.Leader(), hung);
  EXPECT_TRUE(rig.Converges());
  EXPECT_EQ(rig[hung].catalog()->members.size(), 4U);
}

}  // namespace
}  // namespace colonnade::node::control
