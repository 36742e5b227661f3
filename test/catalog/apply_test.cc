#include "catalog/apply.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/random.h"
#include "catalog/edit.pb.h"
#include "catalog/image.h"
#include "catalog/replication.h"
#include "test/catalog/apply_fixture.h"
#include "test/support/results.h"

namespace colonnade::catalog {
namespace {

using test::CodeOf;
using test::Must;

TEST_F(ApplyTest, ACommitIsWholeOrAbsent) {
  EXPECT_EQ(Commit(AddRows(11, 0) + AddRows(99, 1)), "40001");
  EXPECT_EQ(rows(), 0);
  EXPECT_EQ(Commit(AddRows(11, 0) + AddRows(12, 1)), "ok");
  EXPECT_EQ(rows(), 10);
}

TEST_F(ApplyTest, AResentRecordAppliesOnceEvenAfterItsOutcomeIsForgotten) {
  EXPECT_EQ(CommitAs(5, AddRows(11, 0)), "ok");
  EXPECT_EQ(CommitAs(5, AddRows(11, 0)), "ok");
  EXPECT_EQ(CommitAs(6, "floor: 6"), "ok");
  EXPECT_EQ(CommitAs(5, AddRows(11, 0)), "ignored");
  EXPECT_EQ(rows(), 5);
}

TEST_F(ApplyTest, APartNeedsAQuorumOfThePresentReplicas) {
  ApplyMembers(catalog_, catalog_.version + 1, {{NodeId{1}}, {NodeId{2}}, {NodeId{3}}, {NodeId{4}}},
               1);
  EXPECT_EQ(Commit(AddRows(11, 0, "1")), "40001");
  EXPECT_EQ(Commit(AddRows(11, 0, "1, 1")), "40001");
  EXPECT_EQ(
      Commit("changes { set_replicas { tablet: 11 epoch: 1 reason: 1 replicas: [1, 3, 4] } }"),
      "ok");
  EXPECT_EQ(Commit("changes { set_replicas { tablet: 11 epoch: 1 reason: 1 replicas: [1] } }"),
            "40001");
  EXPECT_EQ(Commit(AddRows(11, 0, "1, 2")), "40001");
  EXPECT_EQ(Commit(AddRows(11, 0, "1, 4")), "ok");

  ApplyMembers(catalog_, catalog_.version + 1, {{NodeId{1}}, {NodeId{2}}, {NodeId{3}}}, 1);
  EXPECT_EQ(Commit(AddRows(11, 1, "1, 4")), "40001");
  EXPECT_EQ(Commit(AddRows(11, 1, "1, 3")), "ok");
}

TEST_F(ApplyTest, ADrainedNodeCanBeCalledBackOnlyUntilItIsLeaving) {
  const auto drain = [&](int node, bool draining) {
    return Commit(
        fmt::format("changes {{ set_draining {{ node: {} draining: {} }} }}", node, draining));
  };
  ApplyMembers(catalog_, catalog_.version + 1, {{NodeId{1}}, {NodeId{2}}, {NodeId{3}}, {NodeId{4}}},
               1);
  const auto leave = [&](int node) {
    return Commit(fmt::format("changes {{ set_draining {{ node: {} leaving: true }} }}", node));
  };
  for (const int node : {3, 4}) {
    EXPECT_EQ(drain(node, true), "ok");
    EXPECT_EQ(drain(node, true), "ok");
    EXPECT_EQ(drain(node, false), "ok");
    EXPECT_EQ(leave(node), "ok");
    EXPECT_TRUE(catalog_.draining.Find(NodeId(node)) == nullptr) << "it was called back";
    EXPECT_EQ(drain(node, true), "ok");
    EXPECT_EQ(leave(node), "ok");
  }
  EXPECT_EQ(drain(3, false), "ok") << "it still holds replicas";
  EXPECT_EQ(drain(4, false), "55000");
  EXPECT_EQ(
      Commit("changes { set_replicas { tablet: 11 epoch: 1 reason: 1 replicas: [1, 3, 4] } }"),
      "40001");
}

TEST_F(ApplyTest, AReplacedReplicaKeepsItsPartsUntilTheLatestMoveIsFinished) {
  const auto keeps = [&](uint64_t node) {
    return MustKeep(*catalog_.FindTablet(TabletId{11}), NodeId{node});
  };
  ASSERT_EQ(Commit("changes { set_replicas { tablet: 11 epoch: 1 reason: 1 replicas: [1, 2] } }"),
            "ok");
  ASSERT_EQ(Commit("changes { set_replicas { tablet: 11 epoch: 2 reason: 1 replicas: [1] } }"),
            "ok");
  EXPECT_EQ(Commit("changes { finish_move { tablet: 11 epoch: 2 } }"), "40001");
  catalog_ = Must(DecodeImage(EncodeImage(catalog_)));
  EXPECT_TRUE(keeps(2) && keeps(3));
  EXPECT_EQ(Commit("changes { finish_move { tablet: 11 epoch: 3 } }"), "ok");
  EXPECT_FALSE(keeps(2) || keeps(3));
}

TEST_F(ApplyTest, AnAlertIsRaisedOnceAndOnlyTheLatestEventsAreKept) {
  const std::string raise =
      "changes { add_event { event { kind: 'dead' subject: 'a' } raises_alert: true } }";
  const std::string end =
      "changes { add_event { event { kind: 'back' subject: 'a' } ends_alert: 'dead' } }";
  Commit(raise + raise);
  catalog_ = Must(DecodeImage(EncodeImage(catalog_)));
  Commit(raise + end + end);
  EXPECT_EQ(catalog_.events.size(), 2);
  for (int round = 0; round < 600; ++round) Commit(raise + end);
  EXPECT_EQ(catalog_.events.size(), 1000);
  EXPECT_EQ(Must(DecodeImage(EncodeImage(catalog_))).events.begin()->first, 203);
}

TEST_F(ApplyTest, OnlyOneOfTwoRacingFlushesWins) {
  ASSERT_EQ(Commit(AddRows(11, 0) + AddRows(11, 1)), "ok");
  const auto flush = [](int ordinal, int rows) {
    return fmt::format(
        "changes {{ replace_parts {{ tablet: 11 inputs {{ first_row_id: 0 id {{ ordinal: 0 }} }} "
        "inputs {{ first_row_id: 5 id {{ ordinal: 1 }} }} "
        "outputs {{ id {{ ordinal: {} }} is_segment: true rows: {} holders: [2, 3] }} }} }}",
        ordinal, rows);
  };
  EXPECT_EQ(Commit(flush(7, 9)), "XX000");
  EXPECT_EQ(Commit(flush(8, 10)), "ok");
  EXPECT_EQ(Commit(flush(9, 10)), "40001");
  EXPECT_EQ(rows(), 10);
  EXPECT_EQ(catalog_.FindTablet(TabletId{11})->batches, 0);
}

TEST_F(ApplyTest, ALabelTakesEffectOnceWithinItsRetention) {
  const std::string write = AddRows(11, 0) + "label: 'jan' ";
  EXPECT_EQ(Commit(AddRows(99, 0) + "label: 'jan' fingerprint: 1"), "40001");
  EXPECT_EQ(Commit(write + "fingerprint: 1"), "ok");
  EXPECT_EQ(Commit(write + "fingerprint: 1 time_micros: 86400000000"), "duplicate");
  EXPECT_EQ(Commit(write + "fingerprint: 2"), "23505");
  EXPECT_EQ(rows(), 5);
  EXPECT_EQ(Commit(write + "fingerprint: 2 time_micros: 86400000001"), "ok");
  EXPECT_EQ(catalog_.labels.by_age.size(), 1);
}

TEST_F(ApplyTest, TheOldestLabelsGoFirst) {
  ASSERT_EQ(Commit("changes { set_setting { name: 'label_limit' value: '2' } }"), "ok");
  for (const char* label : {"c", "b", "a"}) Commit(fmt::format("label: '{}'", label));
  EXPECT_EQ(Commit("label: 'b'"), "duplicate");
  EXPECT_EQ(Commit("label: 'c'"), "ok");
}

TEST_F(ApplyTest, ANewWriterFencesTheOldOneButALateCopyFencesNobody) {
  Edit("open_writer { node: 1 nonce: 7 }");
  EXPECT_TRUE(MayCommit(catalog_, {writer_, next_}));
  EXPECT_TRUE(MayCommit(catalog_, {WriterId{catalog_.version + 1}, 0}));
  Edit(fmt::format("open_writer {{ node: 1 nonce: 8 replaces: {} }}", Raw(writer_)));
  EXPECT_FALSE(MayCommit(catalog_, {writer_, next_}));
  EXPECT_EQ(Commit(AddRows(11, 0)), "ignored");
}

TEST_F(ApplyTest, WhatIsSettledIsTheUnionOfAllRecordsInAnyOrder) {
  constexpr uint64_t kFirst = 10;
  constexpr uint64_t kCount = 40;
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    const Catalog before = catalog_;
    std::set<uint64_t> closed;
    for (int record = 0; record < 8; ++record) {
      const uint64_t floor = kFirst + random.Below(kCount);
      std::string fields = fmt::format("floor: {}", floor);
      for (uint64_t sequence = kFirst; sequence < floor; ++sequence) {
        if (random.Chance(0.7)) {
          fields += fmt::format(" held: {}", sequence);
        } else {
          closed.insert(sequence);
        }
      }
      const uint64_t committed = kFirst + random.Below(kCount);
      CommitAs(committed, fields);
      closed.insert(committed);
      for (uint64_t sequence = kFirst; sequence < kFirst + kCount; ++sequence) {
        ASSERT_EQ(MayCommit(catalog_, {writer_, sequence}), !closed.contains(sequence));
      }
      const Writer& writer = *catalog_.writers.at(writer_);
      for (const auto& [sequence, outcome] : writer.outcomes)
        ASSERT_FALSE(writer.IsSettled(sequence));
    }
    catalog_ = before;
  }
}

TEST_F(ApplyTest, DroppingTakesDependantsOnlyWithCascade) {
  ASSERT_EQ(Commit("changes { create_view { id: 20 schema: 2 name: 'v' view { reads: 10 } } }"),
            "ok");
  EXPECT_EQ(Commit("changes { drop_object { id: 10 } }"), "2BP01");
  EXPECT_EQ(Commit("changes { drop_object { id: 2 } }"), "2BP01");
  EXPECT_EQ(Commit("changes { drop_object { id: 1 force: true } }"), "ok");
  EXPECT_EQ(catalog_.objects.size() + catalog_.names.size() + catalog_.tables.size() +
                catalog_.views.size() + catalog_.tablets.size(),
            0);
}

TEST_F(ApplyTest, InvalidDefinitionsAreRejected) {
  EXPECT_EQ(Commit(kCreateTable), "42P07");
  EXPECT_EQ(Commit("changes { create_database { id: 30 name: 'main' default_schema_id: 31 } }"),
            "42P04");
  EXPECT_EQ(Commit("changes { create_schema { id: 500 database: 1 name: 's' } }"), "XX000");
  EXPECT_EQ(Commit("changes { create_schema { id: 30 database: 10 name: 's' } }"), "40001");
  EXPECT_EQ(Commit("changes { create_table { table { id: 30 schema: 2 replicas: 3 } } }"), "XX000");
  EXPECT_EQ(Commit("changes { set_setting { name: 'label_limit' value: 'many' } }"), "22023");
  EXPECT_EQ(Commit("changes { }"), "0A000");
}

TEST_F(ApplyTest, ACatalogFromAnImageCarriesOnAlike) {
  Commit(AddRows(11, 0) + "label: 'b' fingerprint: 4 row_count: 5 time_micros: 9");
  Commit(AddRows(99, 0) + "floor: 2 held: 1");
  Commit(
      "label: 'a' changes { create_view { id: 20 schema: 2 name: 'v' view { sql: 'x' reads: 10 } } "
      "}");
  Commit("changes { set_setting { name: 'label_limit' value: '2' } }");
  const std::string image = EncodeImage(catalog_);
  const auto carry_on = [&] {
    EXPECT_EQ(CommitAs(50, AddRows(11, 1) + "label: 'c'"), "ok");
    EXPECT_EQ(CommitAs(51, "label: 'a'"), "duplicate");
    EXPECT_EQ(rows(), 10);
    return Must(DescribeImage(EncodeImage(catalog_)));
  };
  const std::string live = carry_on();
  catalog_ = Must(DecodeImage(image));
  EXPECT_EQ(EncodeImage(catalog_), image);
  EXPECT_EQ(carry_on(), live);
  EXPECT_NE(HashCatalog(catalog_), HashCatalog(Must(DecodeImage(image))));
}

TEST_F(ApplyTest, AnImageKeepsTimesThatLieFarApart) {
  catalog_.past.times = {};
  catalog_.past.times.Set(INT64_MIN, 1);
  catalog_.past.times.Set(INT64_MAX, 2);
  EXPECT_EQ(Must(DecodeImage(EncodeImage(catalog_))).past.times.at(INT64_MAX), 2);
}

TEST_F(ApplyTest, AMalformedTypeOrBoundIsRejected) {
  const auto create = [&](std::string_view type, std::string_view bound) {
    return Commit(fmt::format(R"(changes {{ create_table {{ placements {{ replicas: 1 }}
        table {{ id: 20 schema: 2 name: "p" replicas: 1 partition_method: 1 partition_column: 1
                 columns {{ id: 1 name: "k" type {{ {} }} }}
                 partitions {{ tablets {{ tablet: 21 }} from: "{}" to: "bbbb" }} }} }} }})",
                              type, bound));
  };
  EXPECT_EQ(create("id: 7", "aaaa"), "XX001");
  EXPECT_EQ(create("id: 23", "a"), "XX001");
  EXPECT_EQ(create("id: 23 array: true", "aaaa"), "XX001");
  EXPECT_EQ(create("id: 23", "aaaa"), "ok");
}

TEST_F(ApplyTest, AnImageCutAnywhereIsRefused) {
  const std::string image = EncodeImage(catalog_);
  for (size_t size = 0; size < image.size(); ++size) {
    ASSERT_EQ(CodeOf(DecodeImage(image.substr(0, size))), "XX001") << size;
  }
}

}  // namespace
}  // namespace colonnade::catalog
