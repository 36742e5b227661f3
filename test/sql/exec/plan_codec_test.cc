#include "sql/distributed/plan_codec.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "net/runtime/thread.h"
#include "test/support/results.h"

namespace colonnade::sql::distributed {
namespace {

std::string OrdersToFilterBy(ExprPtr condition) {
  const Fragment fragment = {.plan = MakePlan(op::Filter{std::move(condition)}, SingleRow()),
                             .sites = {1}};
  return std::string(EncodeOrders({fragment}, {}).view());
}

TEST(PlanCodec, WhatNoPlanHoldsIsRefused) {
  const auto outcome = [](ExprPtr condition) {
    return test::CodeOf(DecodeOrders(OrdersToFilterBy(std::move(condition))));
  };
  const ExprPtr truth = MakeConstant(Value::Boolean(true));
  EXPECT_EQ(outcome(MakeNot(truth)), "ok");
  EXPECT_EQ(outcome(std::make_shared<Expr>(Expr{.kind = Expr::Kind::kNot, .arguments = {nullptr}})),
            "XX001");
  EXPECT_EQ(outcome(MakeConstant(Value::OfBytes(TypeId::kBigint, "abc"))), "XX001");

#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "the rest nests more calls than the 65,536 that TSan can follow";
#endif
  const net::Thread with_a_nodes_stack("deep", [&] {
    ExprPtr deep = truth;
    for (int i = 0; i < 10'000; ++i) deep = MakeNot(deep);
    EXPECT_EQ(outcome(deep), "XX001");
  });
}

}  // namespace
}  // namespace colonnade::sql::distributed
