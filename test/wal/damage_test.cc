#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include "base/checksum.h"
#include "test/wal/log_fixture.h"
#include "wal/format.h"

namespace colonnade::wal {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;
using testing::ElementsAre;

class LogDamage : public LogFixture {
 protected:
  struct Spot {
    std::string path;
    size_t offset;
  };
  static inline const std::string kHead = "log/head";

  LogDamage() { CommitThrough(6); }

  // The start of the record's header.
  Spot Find(Index index) const {
    for (const auto& [path, bytes] : disk_.Files()) {
      const size_t offset = bytes.find(PayloadOf(index));
      if (offset != std::string::npos) return {path, offset - kRecordHeaderBytes};
    }
    UNREACHABLE();
  }
  void Flip(Index index, size_t offset = 100) {
    disk_.FlipBit(Find(index).path, Find(index).offset + offset);
  }
  void Zero(Index index) {
    const Spot spot = Find(index);
    Must(disk_.OpenMapped(spot.path))
        ->Store(spot.offset, std::string(FramedBytes(kPayloadBytes), 0));
  }
  std::map<std::string, std::string> CopyFiles() const {
    const auto files = disk_.Files();
    return {files.begin(), files.end()};
  }
  void ExpectLoss(const std::vector<Index>& kept, Index lost_through) {
    Reopen(Crash::kKill);
    EXPECT_EQ(Indexes(), kept);
    EXPECT_EQ(log_->last_index(), std::max(kept.back(), lost_through));
    EXPECT_EQ(log_->lost_through(), lost_through);
    const auto synced_kept = std::ranges::upper_bound(kept, lost_through) - kept.begin();
    EXPECT_EQ(log_->recovery().lost_records, lost_through - synced_kept);
  }
};

TEST_F(LogDamage, CleanEnd) {
  ExpectLoss({1, 2, 3, 4, 5, 6}, 0);
  EXPECT_FALSE(log_->recovery().torn_tail);
}

TEST_F(LogDamage, TornPayloadIsNoLoss) {
  AppendThrough(7);
  Flip(7);
  ExpectLoss({1, 2, 3, 4, 5, 6}, 0);
  EXPECT_TRUE(log_->recovery().torn_tail);
}

TEST_F(LogDamage, SurvivorsBehindAHoleAreErased) {
  AppendThrough(10);  // Into the next segment.
  Zero(7);
  ExpectLoss({1, 2, 3, 4, 5, 6}, 0);
  EXPECT_TRUE(log_->recovery().torn_tail);
  CommitThrough(7);
  ExpectLoss({1, 2, 3, 4, 5, 6, 7}, 0);
  EXPECT_FALSE(log_->recovery().torn_tail);
}

TEST_F(LogDamage, FlippedPayloadBit) {
  Flip(3);
  ExpectLoss({1, 2, 4, 5, 6}, 6);
}

TEST_F(LogDamage, FlippedBitInEachByteOfARecordHeader) {
  for (size_t offset = 0; offset < kRecordHeaderBytes; ++offset) {
    log_->TruncateAfter(1);
    CommitThrough(6);
    Flip(2, offset);
    ExpectLoss({1, 3, 4, 5, 6}, 6);
  }
}

TEST_F(LogDamage, TheLastSyncedRecordIsNotTakenForATornTail) {
  Flip(6);
  ExpectLoss({1, 2, 3, 4, 5}, 6);
}

TEST_F(LogDamage, ZeroedLastRecord) {
  Zero(6);
  ExpectLoss({1, 2, 3, 4, 5}, 6);
}

TEST_F(LogDamage, LaterRecordsProveASyncThatTheHeadMissed) {
  const std::string old_head = CopyFiles()[kHead];
  CommitThrough(9);
  Must(disk_.OpenMapped(kHead))->Store(0, old_head);
  Flip(8);
  ExpectLoss({1, 2, 3, 4, 5, 6, 7, 9}, 8);
}

TEST_F(LogDamage, MissingFirstSegment) {
  Must(disk_.Remove(Find(1).path));
  ExpectLoss({5, 6}, 6);
}

TEST_F(LogDamage, MissingLastSegment) {
  Must(disk_.Remove(Find(6).path));
  ExpectLoss({1, 2, 3, 4}, 6);
}

TEST_F(LogDamage, ShortenedSegment) {
  const Spot spot = Find(6);
  Must(ReplaceFile(disk_, spot.path, CopyFiles()[spot.path].substr(0, spot.offset + 77)));
  ExpectLoss({1, 2, 3, 4, 5}, 6);
  CommitThrough(8);
  EXPECT_THAT(Indexes(), ElementsAre(1, 2, 3, 4, 5, 7, 8));
}

TEST_F(LogDamage, SegmentUnderAnotherName) {
  Must(disk_.Rename(Find(5).path, "log/" + SegmentName(9)));
  ExpectLoss({1, 2, 3, 4}, 6);
}

TEST_F(LogDamage, SegmentHeaderCostsNoRecord) {
  disk_.FlipBit(Find(1).path, 8, 1);  // In the version.
  ExpectLoss({1, 2, 3, 4, 5, 6}, 0);
}

TEST_F(LogDamage, OneCopyOfTheHeadIsEnough) {
  disk_.FlipBit(kHead, 40);
  Zero(6);
  ExpectLoss({1, 2, 3, 4, 5}, 6);
}

TEST_F(LogDamage, TheHeadIsRebuiltFromTheRecords) {
  disk_.FlipBit(kHead, 40);
  disk_.FlipBit(kHead, kHeadFileBytes / 2);
  ExpectLoss({1, 2, 3, 4, 5, 6}, 0);
  Must(disk_.Remove(kHead));
  Flip(3);
  ExpectLoss({1, 2, 4, 5, 6}, 5);
  EXPECT_FALSE(log_->recovery().created);
}

TEST_F(LogDamage, ARecordQuotedInAPayloadProvesNothing) {
  CommitThrough(8);
  const Spot spot = Find(8);
  const std::string quoted = CopyFiles()[spot.path].substr(spot.offset, FramedBytes(kPayloadBytes));
  log_->TruncateAfter(1);
  Must(Sync());
  Must(log_->Append(quoted));
  disk_.FlipBit(Find(1).path, Find(1).offset + FramedBytes(kPayloadBytes));
  ExpectLoss({1}, 0);
}

TEST_F(LogDamage, ALossIsRememberedUntilForgotten) {
  Flip(5);
  ExpectLoss({1, 2, 3, 4, 6}, 6);
  Reopen(Crash::kPowerCut);
  EXPECT_EQ(log_->lost_through(), 6);
  log_->TruncateAfter(4);
  log_->ForgetLoss();
  Must(Sync());
  Reopen(Crash::kPowerCut);
  EXPECT_EQ(log_->lost_through(), 0);
}

TEST_F(LogDamage, WhatFollowsIsSalvaged) {
  Flip(2, 0);
  Flip(4);
  Zero(6);
  Reopen(Crash::kKill);
  EXPECT_EQ(log_->recovery().lost_records, 3);
  EXPECT_EQ(CodeOf(log_->Read(2)), "XX001");
  CommitThrough(7);
  Reopen(Crash::kPowerCut);
  EXPECT_THAT(Indexes(), ElementsAre(1, 3, 5, 7));
}

// A bad cable, say, garbles a read of bytes that are sound on the disk.
TEST_F(LogDamage, AMisreadRecordStaysAwayOnceItIsTruncated) {
  for (Index misread = 1; misread < 10; ++misread) {
    for (Index kept = 0; kept < misread; ++kept) {
      SCOPED_TRACE(fmt::format("{} was misread, and {} are kept", misread, kept));
      log_->TruncateAfter(0);
      CommitThrough(10);
      const Spot spot = Find(misread);
      Flip(misread);
      Reopen(Crash::kKill);
      disk_.FlipBit(spot.path, spot.offset + 100);
      log_->TruncateAfter(kept);
      Must(log_->Append("its successor"));
      Must(Sync());
      Reopen(Crash::kPowerCut);
      EXPECT_EQ(log_->last_index(), kept + 1);
      EXPECT_EQ(Indexes(1, kept).size(), kept);
      EXPECT_EQ(Must(log_->Read(kept + 1)), "its successor");
    }
  }
}

TEST_F(LogDamage, AHeadWithImpossibleNumbersIsRefused) {
  host_.End(Crash::kKill);
  for (Head head :
       {Head{.first_segment = 0}, Head{.first_index = 0}, Head{.revision = UINT64_MAX / 2},
        Head{.synced_index = Index{1} << 40}, Head{.first_index = UINT64_MAX}}) {
    StoreHead(*Must(disk_.OpenMapped(kHead)), head);
    EXPECT_EQ(CodeOf(Log::Open(host_, disk_, options_)), "XX001");
  }
}

TEST_F(LogDamage, RotWhileOpenIsNotServed) {
  Flip(3);
  EXPECT_EQ(CodeOf(log_->Read(3)), "XX001");
  EXPECT_THAT(Indexes(), ElementsAre(1, 2, 4, 5, 6));
}

TEST_F(LogDamage, ANewerFormatIsRefusedWithNoFileChanged) {
  AppendThrough(7);
  Flip(7);
  host_.End(Crash::kKill);
  for (const std::string& path : {kHead, Find(5).path}) {
    const std::unique_ptr<MappedFile> file = Must(disk_.OpenMapped(path));
    const std::string original(file->bytes().substr(0, kSegmentHeaderBytes));
    std::string newer = original;
    ++newer[8];
    const uint32_t checksum = Crc32c(newer.substr(0, 12));
    std::memcpy(&newer[12], &checksum, sizeof(checksum));
    file->Store(0, newer);

    const auto before = CopyFiles();
    EXPECT_EQ(CodeOf(Log::Open(host_, disk_, options_)), "0A000");
    EXPECT_TRUE(CopyFiles() == before);
    file->Store(0, original);
  }
}

}  // namespace
}  // namespace colonnade::wal
