#include "test/sim/history.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace colonnade::sim {
namespace {

using testing::HasSubstr;

// Tables 1 and 2 exist from version 2, and one write of three rows to each has been sent.
class HistoryTest : public testing::Test {
 protected:
  HistoryTest() {
    for (const TableNumber table : {1, 2}) {
      history_.Acknowledge(Send({.creates = table}), {.version = table});
    }
    write_ = Send({.rows = {{1, 3}, {2, 3}}});
  }

  WriteId Send(History::Effect effect) {
    const WriteId write = history_.Plan(std::move(effect));
    history_.Attempt(write);
    return write;
  }
  void Read(TableNumber table, Version version, uint64_t rows, History::Moment sent = {}) {
    std::map<WriteId, RowTotals> found;
    if (rows != 0) found[write_] = RowTotals::Expected(write_, rows);
    history_.Read(sent, table, version, found);
  }

  Findings findings_;
  History history_{findings_};
  WriteId write_ = 0;
};

TEST_F(HistoryTest, AcceptsAWriteThatAppearsAtOneVersion) {
  Read(1, 4, 0);
  Read(2, 5, 3);
  history_.Acknowledge(write_, {.version = 5});
  Read(2, 4, 0);
  Read(1, 9, 3, history_.now());
  EXPECT_EQ(findings_.violation, "");
}

TEST_F(HistoryTest, CatchesALostWrite) {
  history_.Acknowledge(write_, {.version = 5});
  Read(1, 6, 0);
  EXPECT_THAT(findings_.violation, HasSubstr("missing at version 6"));
}

TEST_F(HistoryTest, CatchesAWriteThatIsInOneTableOnly) {
  Read(1, 6, 0);
  Read(2, 6, 3);
  EXPECT_THAT(findings_.violation, HasSubstr("was absent"));
}

TEST_F(HistoryTest, CatchesTooManyRows) {
  Read(1, 6, 6);
  EXPECT_THAT(findings_.violation, HasSubstr("has 6 rows"));
}

TEST_F(HistoryTest, CatchesARefusedWriteThatIsThere) {
  history_.Refuse(write_);
  Read(1, 6, 3);
  EXPECT_THAT(findings_.violation, HasSubstr("was refused"));
}

TEST_F(HistoryTest, CatchesAStaleRead) {
  history_.Acknowledge(write_, {.version = 5});
  Read(1, 4, 0, history_.now());
  EXPECT_THAT(findings_.violation, HasSubstr("was known before"));
}

TEST_F(HistoryTest, CatchesAFalseDuplicate) {
  history_.Acknowledge(write_, {.version = 5, .duplicate = true});
  EXPECT_THAT(findings_.violation, HasSubstr("called a duplicate"));
}

TEST_F(HistoryTest, CatchesALostTable) {
  history_.MissTable(history_.now(), 2);
  EXPECT_THAT(findings_.violation, HasSubstr("t2 is gone"));
}

}  // namespace
}  // namespace colonnade::sim
