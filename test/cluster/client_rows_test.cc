#include "node/cluster/query/client_rows.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "node/cluster/request.h"
#include "test/support/results.h"

namespace colonnade::node {
namespace {

using test::CodeOf;

class Client final : public ResultSink {
 public:
  void Begin(const std::vector<sql::ResultColumn>&, const sql::Session&) override {}
  Status Consume(Batch batch, uint64_t) override {
    for (size_t row = 0; row < batch.rows; ++row)
      got.push_back(batch.columns[0].Get(row).get<int32_t>());
    return Ok();
  }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  std::vector<int> got;
};

std::string Give(ClientRows& rows, std::initializer_list<int> numbers) {
  std::vector<Value> values;
  for (const int number : numbers) values.push_back(Value::Integer(number));
  return CodeOf(rows.Consume({{Vector::FromValues(TypeId::kInteger, values)}, values.size()}, 0));
}

TEST(ClientRows, ASecondRunGoesOnOnlyIfItBeginsWithWhatWasSent) {
  Client client;
  ClientRows rows(client);
  Give(rows, {1, 2, 3});
  rows.Rewind();
  EXPECT_EQ(Give(rows, {1, 2}), "ok");
  EXPECT_EQ(CodeOf(rows.CheckComplete()), "40001");
  EXPECT_EQ(Give(rows, {3, 4}), "ok");
  EXPECT_EQ(CodeOf(rows.CheckComplete()), "ok");
  rows.Rewind();
  EXPECT_EQ(Give(rows, {1, 3, 2, 4, 5}), "40001");
  EXPECT_THAT(client.got, testing::ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace colonnade::node
