#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>

#include "base/buffer.h"
#include "base/memory_account.h"
#include "test/support/results.h"

namespace colonnade {
namespace {

using test::CodeOf;

TEST(Buffer, IsAlignedAndPadded) {
  for (const size_t size : {0, 1, 63, 64, 1000}) {
    Buffer buffer = Buffer::Zeroed(size);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % Buffer::kPadding, 0);
    std::memset(buffer.mutable_data() + size, 1, Buffer::kPadding);
    EXPECT_EQ(buffer.view(), std::string(size, 0));
  }
}

TEST(Buffer, ASliceSharesTheBytesAndKeepsThemAlive) {
  Buffer whole = Buffer::Copy("colonnade");
  const Buffer slice = whole.Slice(2, 5).Slice(1, 3);
  EXPECT_EQ(slice.data(), whole.data() + 3);
  whole = Buffer::Copy("something else");
  EXPECT_EQ(slice.view(), "onn");
  EXPECT_TRUE(slice.Slice(3, 0).empty());
}

TEST(MemoryAccount, ARefusalAboveChargesNobody) {
  MemoryAccount node(100);
  MemoryAccount query(80, &node);
  EXPECT_EQ(CodeOf(node.Reserve(50)), "ok");
  EXPECT_EQ(CodeOf(query.Reserve(51)), "53200");
  EXPECT_EQ(query.used(), 0);
  EXPECT_EQ(CodeOf(query.Reserve(50)), "ok");
  EXPECT_EQ(node.used(), 100);
}

TEST(MemoryAccount, GivesBackWhatItStillHolds) {
  MemoryAccount node;
  {
    MemoryAccount query(80, &node);
    EXPECT_EQ(CodeOf(query.Reserve(80)), "ok");
    EXPECT_EQ(CodeOf(query.Reserve(MemoryAccount::kUnlimited)), "53200");
    query.Release(30);
    EXPECT_EQ(node.used(), 50);
  }
  EXPECT_EQ(node.used(), 0);
}

}  // namespace
}  // namespace colonnade
