#include "wal/log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/runtime/posix_disk.h"
#include "test/support/scratch_directory.h"
#include "test/wal/log_fixture.h"

namespace colonnade::wal {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;

using LogTest = LogFixture;

TEST_F(LogTest, StartsEmptyAndSmall) {
  EXPECT_TRUE(log_->recovery().created);
  EXPECT_EQ(log_->first_index(), 1);
  EXPECT_EQ(log_->last_index(), 0);
  EXPECT_EQ(CodeOf(Sync()), "ok");
  EXPECT_LE(disk_.UsedBytes(), 16 << 10);
  Reopen(Crash::kPowerCut);
  EXPECT_FALSE(log_->recovery().created);
}

TEST_F(LogTest, ReadsRecordsBeforeTheyAreStoredOrSynced) {
  AppendThrough(10);
  EXPECT_EQ(log_->synced_index(), 0);
  EXPECT_THAT(Indexes(3, 5), ElementsAre(3, 4, 5));
  EXPECT_THAT(Indexes(9), ElementsAre(9, 10));
  EXPECT_THAT(Indexes(11), IsEmpty());
}

TEST_F(LogTest, JoinsPartsAndKeepsEmptyRecords) {
  EXPECT_EQ(Must(log_->Append({"ab", "", "c"})), 1);
  EXPECT_EQ(Must(log_->Append("")), 2);
  Must(Sync());
  Reopen(Crash::kPowerCut);
  EXPECT_EQ(Must(log_->Read(1)), "abc");
  EXPECT_EQ(Must(log_->Read(2)), "");
}

Task<> AppendAndSync(Log& log, int& done) {
  Must(log.Append("x"));
  Must(co_await log.Sync());
  ++done;
}

TEST_F(LogTest, WaitersShareOneSync) {
  CommitThrough(1);
  const uint64_t before = disk_.syncs();
  int done = 0;
  for (int i = 0; i < 64; ++i) host_.Spawn(AppendAndSync(*log_, done));
  ASSERT_TRUE(world_.RunUntil([&] { return done == 64; }));
  EXPECT_EQ(disk_.syncs() - before, 1);
}

TEST_F(LogTest, RollsBySizeAndByCount) {
  CommitThrough(9);
  EXPECT_EQ(disk_.Files().size(), 5);  // The head, three segments and the spare.
  options_.max_segment_records = 1;
  Reopen(Crash::kKill);
  CommitThrough(11);
  EXPECT_EQ(disk_.Files().size(), 7);
  EXPECT_EQ(Indexes().size(), 11);
}

TEST_F(LogTest, TakesRecordsLargerThanASegmentUpToTheLimit) {
  CommitThrough(1);
  const std::string large(3 << 20, 'L');
  Must(log_->Append(large));
  EXPECT_EQ(CodeOf(log_->Append(std::string(kMaxRecordBytes + 1, 'x'))), "54000");
  CommitThrough(3);
  Reopen(Crash::kPowerCut);
  EXPECT_TRUE(Must(log_->Read(2)) == large);
  EXPECT_EQ(Must(log_->Read(3)), PayloadOf(3));
}

TEST_F(LogTest, DroppingAPrefixFreesItsSegments) {
  CommitThrough(18);
  const uint64_t before = disk_.UsedBytes();
  log_->TruncateBefore(15);
  world_.RunFor(1s);
  EXPECT_EQ(disk_.UsedBytes(), before - 3 * options_.max_segment_bytes);
  Reopen(Crash::kPowerCut);
  EXPECT_THAT(Indexes(), ElementsAre(15, 16, 17, 18));
  EXPECT_LE(disk_.UsedBytes(), before - 3 * options_.max_segment_bytes);
}

TEST_F(LogTest, OldRecordsDoNotReturnBehindAnIdenticalNewOne) {
  CommitThrough(10);
  log_->TruncateAfter(2);
  CommitThrough(3);
  Reopen(Crash::kPowerCut);
  EXPECT_THAT(Indexes(), ElementsAre(1, 2, 3));
  EXPECT_EQ(log_->lost_through(), 0);
}

TEST_F(LogTest, ResetsForwardsAndBackwards) {
  CommitThrough(6);
  for (const Index next : {100, 3}) {
    log_->Reset(next);
    Must(Sync());
    Reopen(Crash::kPowerCut);
    EXPECT_EQ(log_->last_index(), next - 1);
    CommitThrough(next + 1);
    Reopen(Crash::kPowerCut);
    EXPECT_THAT(Indexes(), ElementsAre(next, next + 1));
  }
}

TEST_F(LogTest, WhatRecoveryAcceptsAfterAKillSurvivesAPowerCut) {
  CommitThrough(1);
  AppendThrough(4);
  Reopen(Crash::kKill);
  ASSERT_EQ(log_->last_index(), 4);
  Reopen(Crash::kPowerCut);
  EXPECT_THAT(Indexes(), ElementsAre(1, 2, 3, 4));
}

TEST_F(LogTest, AFailedSyncIsNotRetriedEvenByTheNextProcess) {
  CommitThrough(2);
  AppendThrough(3);
  disk_.FailNextSync();
  EXPECT_EQ(CodeOf(Sync()), "58030");
  EXPECT_TRUE(log_->poisoned());
  EXPECT_EQ(CodeOf(Sync()), "58030");
  EXPECT_EQ(CodeOf(log_->Append("x")), "58030");
  Reopen(Crash::kKill);
  EXPECT_THAT(Indexes(), ElementsAre(1, 2));
  EXPECT_EQ(log_->lost_through(), 0);
}

TEST_F(LogTest, OpensAgainInTheSameProcessAfterClose) {
  options_.directory = "other";
  std::unique_ptr<Log> log = Must(Log::Open(host_, disk_, options_));
  log_ = log.get();
  CommitThrough(4);
  AppendThrough(5);  // Starts the making of a spare.
  disk_.FailNextSync("other/000000000002");
  EXPECT_EQ(CodeOf(Sync()), "58030");
  world_.Await(log->Close());
  log.reset();
  world_.RunFor(1s);
  Open();
  CommitThrough(6);
  EXPECT_EQ(Indexes().size(), 6);
}

TEST_F(LogTest, AFullDiskIsAnErrorThatPasses) {
  CommitThrough(1);
  disk_.SetFreeBytes(0);
  AppendThrough(9);  // One more than the segment and the spare hold.
  EXPECT_EQ(CodeOf(Sync()), "53100");
  EXPECT_EQ(CodeOf(log_->Append("x")), "53100");
  EXPECT_FALSE(log_->poisoned());
  EXPECT_EQ(Indexes().size(), 9);

  log_->TruncateBefore(6);
  world_.RunFor(1s);
  EXPECT_EQ(CodeOf(Sync()), "ok");
  Reopen(Crash::kPowerCut);
  EXPECT_THAT(Indexes(), ElementsAre(6, 7, 8, 9));
}

TEST_F(LogTest, WorksOnTheRealDisk) {
  const test::ScratchDirectory directory;
  const std::unique_ptr<Disk> disk = Must(OpenPosixDisk(directory.path()));
  const auto reopen = [&] {
    host_.End(Crash::kKill);
    log_ = &host_.Own(Must(Log::Open(host_, *disk, options_)));
  };
  reopen();
  CommitThrough(20);
  log_->TruncateAfter(14);
  log_->TruncateBefore(13);
  CommitThrough(16);
  reopen();
  EXPECT_THAT(Indexes(), ElementsAre(13, 14, 15, 16));
  EXPECT_EQ(log_->recovery().torn_tail, false);
  EXPECT_EQ(Must(disk->List("log")).size(), 3);
}

}  // namespace
}  // namespace colonnade::wal
