#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "test/support/results.h"
#include "test/support/sim/world.h"
#include "wal/log.h"

namespace colonnade::wal {

// A log on a simulated host, whose segments hold four of the records below.
class LogFixture : public testing::Test {
 protected:
  static constexpr size_t kPayloadBytes = 1000;

  static std::string PayloadOf(Index index) {
    std::string payload = fmt::format("<record {}>", index);
    payload.resize(kPayloadBytes, '.');
    return payload;
  }

  LogFixture() { Open(); }

  void Open() { log_ = &host_.Own(test::Must(Log::Open(host_, disk_, options_))); }
  void Reopen(sim::Crash crash) {
    host_.End(crash);
    Open();
  }
  Status Sync() { return world_.Await(log_->Sync()); }
  void AppendThrough(Index last) {
    while (log_->last_index() < last) test::Must(log_->Append(PayloadOf(log_->last_index() + 1)));
  }
  // One at a time, and then lets the background work finish.
  void CommitThrough(Index last) {
    while (log_->last_index() < last) {
      AppendThrough(log_->last_index() + 1);
      test::Must(Sync());
    }
    world_.RunFor(1s);
  }

  // Of the records that read back right.
  std::vector<Index> Indexes(Index first = 0, Index last = UINT64_MAX) const {
    std::vector<Index> indexes;
    for (Cursor cursor(*log_, first, last); const auto record = cursor.Next();) {
      EXPECT_EQ(record->bytes, PayloadOf(record->index));
      indexes.push_back(record->index);
    }
    return indexes;
  }

  sim::World world_;
  sim::Host& host_ = world_.AddHost();
  sim::SimDisk& disk_ = host_.disk();
  Options options_{.directory = "log", .min_segment_bytes = 4608, .max_segment_bytes = 4608};
  Log* log_ = nullptr;
};

}  // namespace colonnade::wal
