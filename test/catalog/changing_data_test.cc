#include <gtest/gtest.h>

#include "catalog/convert.h"
#include "catalog/guards.h"
#include "catalog/history.h"
#include "catalog/image.h"
#include "catalog/replication.h"
#include "test/catalog/apply_fixture.h"
#include "test/support/results.h"

namespace colonnade::catalog {
namespace {

using test::CodeOf;
using test::Must;

constexpr ObjectId kTable{10};

class ChangingDataTest : public ApplyTest {
 protected:
  // Whatever a test has made must survive an image.
  void TearDown() override {
    const std::string image = EncodeImage(catalog_);
    EXPECT_EQ(EncodeImage(Must(DecodeImage(image))), image);
    for (const auto& [id, tablet] : catalog_.tablets)
      EXPECT_EQ(std::ranges::count(catalog_.TableOf(*tablet)->tablets(), id), 1);
  }

  static std::string Guarded(Version validated, std::string_view fields) {
    return fmt::format("guards {{ table: 10 validated_through: {} {} }}", validated, fields);
  }
  std::string Alter(const Table& table, std::string_view fields = "") {
    return Commit(fmt::format("changes {{ alter_table {{ table {{ {} }} {} }} }}",
                              ToProto(table).ShortDebugString(), fields));
  }
  std::string Truncate(uint64_t fresh, std::string_view fields = "") {
    Table table = *catalog_.FindTable(kTable);
    table.partitions[0].tablets = {{TabletId{fresh}}};
    return Alter(table, fmt::format("transition: 2 placements {{ replicas: 1 }} {}", fields));
  }
  std::string Forget(Version horizon) {
    return Commit(fmt::format("changes {{ forget_history: {} }}", horizon));
  }
};

TEST_F(ChangingDataTest, TheFirstToCommitAHashWins) {
  const Version snapshot = catalog_.version;
  EXPECT_EQ(Commit(AddRows(11, 0) + Guarded(snapshot, "written: [7, 3]")), "ok");
  EXPECT_EQ(Commit(AddRows(11, 1) + Guarded(snapshot, "written: [4, 7]")), "40001");
  EXPECT_EQ(Commit(Guarded(snapshot, "read: 3")), "40001");
  EXPECT_EQ(Commit(Guarded(snapshot, "read_all: true")), "40001");
  EXPECT_EQ(Commit(AddRows(11, 2) + Guarded(snapshot, "written: 4 read: 5")), "ok");
  EXPECT_EQ(Commit(Guarded(catalog_.version, "written: 7 read_all: true")), "ok");
  EXPECT_EQ(rows(), 10);
}

TEST_F(ChangingDataTest, WhatTheWindowCannotTellIsLeftToTheCoordinator) {
  Version snapshot = catalog_.version;
  EXPECT_EQ(Commit(Guarded(snapshot, "written: 1")), "ok");
  EXPECT_EQ(Commit(Guarded(snapshot, "wrote_unlisted: true")), "72000");
  snapshot = catalog_.version;
  EXPECT_EQ(Commit(Guarded(snapshot, "wrote_unlisted: true")), "ok");
  EXPECT_EQ(Commit(Guarded(snapshot, "written: 2")), "72000");

  snapshot = catalog_.version;
  for (int hash = 100; hash < 1200; ++hash)
    Commit(Guarded(catalog_.version, fmt::format("written: {}", hash)));
  EXPECT_EQ(Commit(Guarded(snapshot, "written: 100")), "72000");
  EXPECT_LE(catalog_.activity.at(kTable).written.size(), 1024);
}

TEST_F(ChangingDataTest, ARejectedAttemptKeepsItsPartsAndTheNextAppliesOnce) {
  const Version snapshot = catalog_.version;
  Commit(Guarded(snapshot, "wrote_unlisted: true"));
  const std::string first = AddRows(11, 0) + Guarded(snapshot, "written: 1");
  EXPECT_EQ(CommitAs(50, first), "72000");
  EXPECT_TRUE(MayCommit(catalog_, {writer_, 50}));
  const std::string second =
      AddRows(11, 0) + Guarded(catalog_.version, "written: 1") + " attempt: 1";
  for (const std::string& record : {second, first, second}) EXPECT_EQ(CommitAs(50, record), "ok");
  EXPECT_FALSE(MayCommit(catalog_, {writer_, 50}));
  EXPECT_EQ(rows(), 5);
}

TEST_F(ChangingDataTest, AnIntentHoldsOthersBackUntilItsTransactionEnds) {
  const auto take = [&](int sequence, bool exclusive) {
    return Commit(fmt::format(
        "changes {{ take_intent {{ table: 10 writer: {} sequence: {} exclusive: {} }} }}",
        Raw(writer_), sequence, exclusive));
  };
  EXPECT_EQ(take(50, false), "ok");
  EXPECT_EQ(take(51, false), "55P03");
  EXPECT_EQ(Commit(Guarded(catalog_.version, "written: 1")), "55P03");
  EXPECT_EQ(Commit(AddRows(11, 0)), "ok");
  EXPECT_EQ(take(50, true), "ok");
  EXPECT_EQ(Commit(AddRows(11, 1)), "55P03");
  EXPECT_EQ(CommitAs(50, AddRows(11, 2) + Guarded(catalog_.version, "wrote_unlisted: true")), "ok");
  EXPECT_EQ(take(51, true), "ok");
  EXPECT_EQ(CommitAs(52, AddRows(11, 3) + "floor: 52"), "ok") << "51 was given up";
}

TEST_F(ChangingDataTest, ASharedRecordIsRejectedIfOneOfItsLabelsIsKnown) {
  const std::string labels =
      "shared_labels { label: 'a' row_count: 2 } shared_labels { label: 'b' }";
  EXPECT_EQ(Commit(AddRows(11, 0) + labels), "ok");
  EXPECT_EQ(Commit(AddRows(11, 1) + "shared_labels { label: 'b' }"), "40001");
  EXPECT_EQ(Commit("label: 'a'"), "duplicate");
  EXPECT_EQ(rows(), 5);
}

TEST_F(ChangingDataTest, AReclaimingMergeMustAddUp) {
  Commit(AddRows(11, 0));
  Commit(
      "changes { add_part { tablet: 11 definition_version: 1 "
      "part { id { ordinal: 1 } content: 1 rows: 2 holders: [1, 2] } } }");
  const Version deleted_at = catalog_.version;
  const auto merge = [&](int live, int past) {
    return Commit(
        fmt::format("changes {{ replace_parts {{ tablet: 11 inputs {{ }} "
                    "inputs {{ first_row_id: 5 id {{ ordinal: 1 }} }} "
                    "outputs {{ id {{ ordinal: 2 }} rows: {} holders: [1, 2] }} "
                    "outputs {{ id {{ ordinal: 3 }} content: 2 rows: {} holders: [1, 2] }} }} }}",
                    live, past));
  };
  EXPECT_EQ(merge(4, 1), "XX000");
  EXPECT_EQ(merge(3, 3), "XX000");
  EXPECT_EQ(merge(3, 2), "ok");
  EXPECT_EQ(rows(), 3);
  Forget(deleted_at - 1);
  EXPECT_EQ(catalog_.FindTablet(TabletId{11})->past_rows, 2);
  Forget(deleted_at);
  EXPECT_EQ(catalog_.FindTablet(TabletId{11})->parts.size(), 1);
}

TEST_F(ChangingDataTest, TabletsThatLeaveATableFreezeUntilTheHorizonPasses) {
  Commit(AddRows(11, 0));
  const Version before = catalog_.version;
  EXPECT_EQ(Truncate(30), "ok");
  const Version after = catalog_.version;
  EXPECT_EQ(Commit(AddRows(11, 1)), "40001");
  EXPECT_EQ(catalog_.CountRows(*TableAt(catalog_, kTable, before)), 5);
  EXPECT_EQ(catalog_.CountRows(*TableAt(catalog_, kTable, after)), 0);
  EXPECT_EQ(TableAt(catalog_, kTable, 1), nullptr);

  Forget(before);
  EXPECT_EQ(catalog_.tablets.size(), 3);
  Forget(after);
  EXPECT_EQ(catalog_.tablets.size(), 1);
  EXPECT_EQ(CodeOf(CheckReadable(catalog_, kTable, before)), "72000");

  EXPECT_EQ(Truncate(31, "force: true"), "ok");
  EXPECT_EQ(catalog_.tablets.size(), 1);
  EXPECT_EQ(CodeOf(CheckReadable(catalog_, kTable, after)), "72000");
}

TEST_F(ChangingDataTest, ADroppedColumnIsStoredWhileItCanBeRead) {
  Table table = *catalog_.FindTable(kTable);
  table.columns = {{ColumnId{2}, "b", TypeId::kText}};
  EXPECT_EQ(Alter(table), "ok");
  EXPECT_EQ(Alter(table), "40001") << "it was made from an earlier revision";
  EXPECT_EQ(StoredTable(catalog_, *catalog_.FindTablet(TabletId{11}))->columns.size(), 2);
  Forget(catalog_.version);
  EXPECT_EQ(StoredTable(catalog_, *catalog_.FindTablet(TabletId{11}))->columns.size(), 1);
}

TEST_F(ChangingDataTest, UndropBringsBackWhatWentTogether) {
  Commit(AddRows(11, 0) +
         "changes { put_sequence { id: 20 schema: 2 name: 's' owner_name: 't' } }" +
         "changes { create_view { id: 21 schema: 2 name: 'v' view { reads: 10 } } }");
  EXPECT_EQ(Commit("changes { drop_object { id: 10 cascade: true } }"), "ok");
  EXPECT_EQ(catalog_.objects.size(), 2);
  EXPECT_EQ(Commit("changes { undrop { id: 21 } }"), "55000");
  EXPECT_EQ(Commit("changes { undrop { id: 10 } }"), "ok");
  EXPECT_EQ(catalog_.objects.size(), 5);
  EXPECT_EQ(rows(), 5);
  EXPECT_EQ(Commit(AddRows(11, 1)), "40001") << "a write from before the drop";

  Commit("changes { drop_object { id: 10 cascade: true } }");
  Commit("changes { drop_object { id: 1 force: true } }");
  EXPECT_EQ(catalog_.dropped.size() + catalog_.tablets.size() + catalog_.past.tables.size() +
                catalog_.activity.size(),
            0);
}

TEST_F(ChangingDataTest, PartitionsAreOrderedAndNeverOverlap) {
  Commit(R"(changes { create_table { table { id: 20 schema: 2 name: "p" replicas: 1
      partition_method: 1 partition_column: 1 columns { id: 1 name: "k" type { id: 25 } } } } })");
  const auto add = [&](int id, std::string_view bounds) {
    return Commit(
        fmt::format("changes {{ add_partitions {{ table: 20 placements {{ replicas: 1 }} "
                    "partitions {{ name: 'p{0}' tablets {{ tablet: {0} }} {1} }} }} }}",
                    id, bounds));
  };
  EXPECT_EQ(add(21, "from: 'm' to: 'p'"), "ok");
  EXPECT_EQ(add(22, "from: 'o'"), "42P17");
  EXPECT_EQ(add(23, "to: 'n'"), "42P17");
  EXPECT_EQ(add(24, "from: 'x' to: 'x'"), "42P17");
  EXPECT_EQ(add(26, "to: 'm'"), "ok");
  EXPECT_EQ(add(25, "is_default: true"), "ok");
  EXPECT_EQ(catalog_.FindTable(ObjectId{20})->tablets(),
            (std::vector{TabletId{26}, TabletId{21}, TabletId{25}}));
  EXPECT_EQ(add(27, "from: 'p'"), "40001") << "it was made without the default partition in view";
}

TEST_F(ChangingDataTest, PartitionsOfOneChangeComeTogetherOrNotAtAll) {
  Commit(R"(changes { create_table { table { id: 20 schema: 2 name: "p" replicas: 1
      partition_method: 1 partition_column: 1 columns { id: 1 name: "k" type { id: 25 } } } } })");
  const auto add = [&](std::string_view end_of_second) {
    return Commit(fmt::format(
        R"(changes {{ add_partitions {{ table: 20
             placements {{ replicas: 1 }} placements {{ replicas: 2 }}
             partitions {{ name: 'late' tablets {{ tablet: 21 }} from: 'm' }}
             partitions {{ name: 'early' tablets {{ tablet: 22 }} to: '{}' }} }} }})",
        end_of_second));
  };
  EXPECT_EQ(add("n"), "42P17");
  EXPECT_EQ(catalog_.FindTablet(TabletId{21}), nullptr);
  EXPECT_EQ(add("m"), "ok");
  EXPECT_EQ(catalog_.FindTable(ObjectId{20})->tablets(), (std::vector{TabletId{22}, TabletId{21}}));
  EXPECT_EQ(catalog_.FindTablet(TabletId{22})->replicas, std::vector{NodeId{2}});
}

TEST_F(ChangingDataTest, ATimeMeansTheLastVersionByThen) {
  std::vector<Version> versions;
  for (int i = 1; i <= 3; ++i) {
    Commit(AddRows(11, i) + fmt::format("time_micros: {}", i * 1000));
    versions.push_back(catalog_.version);
  }
  EXPECT_EQ(Must(VersionAt(catalog_, 1999)), versions[0]);
  EXPECT_EQ(Must(VersionAt(catalog_, 2000)), versions[1]);
  EXPECT_EQ(Must(VersionAt(catalog_, INT64_MAX)), versions[2]);

  constexpr int64_t kDay = 86'400'000'000;
  EXPECT_EQ(NextHorizon(catalog_, kDay + 2500), versions[1]);
  Forget(versions[1]);
  EXPECT_EQ(NextHorizon(catalog_, kDay + 2500), 0);
  EXPECT_EQ(Must(VersionAt(catalog_, 2500)), versions[1]);
  EXPECT_EQ(CodeOf(VersionAt(catalog_, 1999)), "72000");
}

TEST_F(ChangingDataTest, OldTimesThinOutToOneASecondAndNeverGiveALaterVersion) {
  pb::Change change;
  change.mutable_discard_parts()->set_tablet(11);
  const Version first = catalog_.version;
  for (int millisecond = 1; millisecond <= 105'000; ++millisecond) {
    ++catalog_.version;
    catalog_.time_micros = millisecond * int64_t{1000};
    ASSERT_TRUE(ApplyChange(catalog_, change).ok());
  }
  EXPECT_LE(catalog_.past.times.size(), 100'010);
  EXPECT_EQ(Must(VersionAt(catalog_, 2'500'000)), first + 1999);
  EXPECT_EQ(Must(VersionAt(catalog_, 6'500'000)), first + 6500);
}

}  // namespace
}  // namespace colonnade::catalog
