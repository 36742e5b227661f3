// What a restart makes of the ballot, the records and a snapshot.
#include "raft/store.h"

#include <gtest/gtest.h>

#include "raft/codec.h"
#include "test/support/results.h"
#include "test/support/sim/world.h"

namespace colonnade::raft {
namespace {

using test::CodeOf;
using test::Must;

std::string CommandAt(Index index) { return fmt::format("<command {}>", index); }

// Entries 1 to 10 of term 2, known to be committed up to 8.
class StoreTest : public testing::Test {
 protected:
  StoreTest() {
    Must(Store::CreateBallot(host_.disk(), "raft"));
    Must(Open());
    Write write{.ballot = Ballot{.term = 3, .vote = NodeId{7}, .log_term = 2}, .commit = {8, 2}};
    for (Index index = 1; index <= 10; ++index) {
      write.entries.push_back({{2, index}, Buffer::Copy(CommandAt(index))});
    }
    Persist(std::move(write));
    host_.disk().WriteBackEverything();
  }

  void Persist(Write write) {
    Must(world_.Await(store_->Stage(write)));
    Must(world_.Await(store_->Sync()));
  }

  // "base..last applied=N floor=T.I".
  Result<std::string> Open(LogPosition snapshot = {}) {
    host_.End(sim::Crash::kPowerCut);
    Index applied = snapshot.index;
    Store::Opened opened = TRY(Store::Open(
        host_, host_.disk(), "raft", {.position = snapshot, .committed_by = snapshot.term},
        [&](const Entry& entry) { EXPECT_EQ(entry.command.view(), CommandAt(++applied)); }));
    EXPECT_EQ(opened.state.applied, applied);
    store_ = &host_.Own(std::move(opened.store));
    ballot_ = opened.state.ballot;
    return fmt::format("{}..{} applied={} floor={}.{}", opened.state.log.base().index,
                       opened.state.log.last().index, applied, ballot_.vote_floor.term,
                       static_cast<int64_t>(ballot_.vote_floor.index));
  }

  void Damage(Index index) {
    for (const auto& [path, bytes] : host_.disk().Files()) {
      const size_t offset = bytes.find(CommandAt(index));
      if (offset != bytes.npos) return host_.disk().FlipBit(path, offset);
    }
    FAIL();
  }

  sim::World world_;
  sim::Host& host_ = world_.AddHost();
  Store* store_ = nullptr;
  Ballot ballot_;
};

TEST_F(StoreTest, AppliesWhatWasKnownToBeCommitted) {
  EXPECT_EQ(Must(Open()), "0..10 applied=8 floor=0.0");
  EXPECT_EQ(ballot_.vote, NodeId{7});
  EXPECT_EQ(Must(Open({2, 5})), "0..10 applied=8 floor=0.0");
  EXPECT_EQ(store_->Read(3, 4, 1000).back().command.view(), CommandAt(4));
}

TEST_F(StoreTest, ANewTailReplacesTheOld) {
  Persist({.entries = {{{3, 9}, Buffer::Copy(CommandAt(9))}}, .commit = {9, 3}});
  EXPECT_EQ(Must(Open()), "0..9 applied=9 floor=0.0");
}

TEST_F(StoreTest, ASnapshotBeyondTheRecordsReplacesThem) {
  EXPECT_EQ(Must(Open({5, 20})), "20..20 applied=20 floor=0.0");
  EXPECT_EQ(ballot_.term, 5U);
  EXPECT_EQ(ballot_.vote, kNobody);
  Persist({.entries = {{{5, 21}}}});
  EXPECT_EQ(Must(Open({5, 20})), "20..21 applied=20 floor=0.0");
}

TEST_F(StoreTest, ASnapshotOfAnotherBranchReplacesThem) {
  EXPECT_EQ(Must(Open({3, 9})), "9..9 applied=9 floor=0.0");
}

TEST_F(StoreTest, DamageThatTheSnapshotCoversCostsNothing) {
  Damage(3);
  EXPECT_EQ(Must(Open({2, 5})), "4..10 applied=8 floor=0.0");
}

TEST_F(StoreTest, DamageAtTheSnapshotLosesWhatFollows) {
  Damage(5);
  EXPECT_EQ(Must(Open({2, 5})), "5..5 applied=5 floor=2.10");
}

TEST_F(StoreTest, DamageAfterTheSnapshotIsRememberedUntilRepaired) {
  Damage(7);
  EXPECT_EQ(Must(Open({2, 5})), "0..6 applied=6 floor=2.10");
  Persist({});
  EXPECT_EQ(Must(Open({2, 5})), "0..6 applied=6 floor=2.10");
}

TEST_F(StoreTest, DamageToTheLastRecordIsNoTornTail) {
  Damage(10);
  EXPECT_EQ(Must(Open()), "0..9 applied=8 floor=2.10");
}

TEST_F(StoreTest, RecordsThatBeginAfterTheSnapshotAreLost) {
  Persist({.restart_after = 20, .entries = {{{2, 21}}}});
  EXPECT_EQ(Must(Open({2, 5})), "5..5 applied=5 floor=2.21");
}

TEST_F(StoreTest, AMissingLogIsALossOfUnknownSize) {
  host_.End(sim::Crash::kKill);
  for (const std::string& name : Must(host_.disk().List("raft/log"))) {
    Must(host_.disk().Remove("raft/log/" + name));
  }
  Must(host_.disk().SyncDirectory("raft/log"));
  EXPECT_EQ(Must(Open()), "0..0 applied=0 floor=2.-1");
  EXPECT_EQ(Must(Open()), "0..0 applied=0 floor=2.-1");
}

TEST_F(StoreTest, EitherCopyOfTheBallotWillDo) {
  for (const uint64_t offset : {20, 4096 + 20}) {
    host_.disk().FlipBit("raft/ballot", offset);
    Must(Open());
    EXPECT_EQ(ballot_.vote, NodeId{7});
  }
  for (const uint64_t offset : {20, 4096 + 20}) host_.disk().FlipBit("raft/ballot", offset);
  EXPECT_FALSE(Must(Store::HasBallot(host_.disk(), "raft")));
}

TEST(Codec, RefusesAnAppendThatNoLeaderCouldSend) {
  const auto decode = [](Term entry_term) {
    const Append append{.previous = {2, 5}, .entries = {{{entry_term, 6}}}};
    return CodeOf(DecodeMessage({}, {}, EncodeMessage({.term = 3, .body = append})));
  };
  EXPECT_EQ(decode(3), "ok");
  EXPECT_EQ(decode(1), "XX001");
  EXPECT_EQ(decode(4), "XX001");
  EXPECT_EQ(CodeOf(DecodeMessage({}, {}, "\xff")), "XX001");
}

}  // namespace
}  // namespace colonnade::raft
