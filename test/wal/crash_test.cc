#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "test/support/environment.h"
#include "test/support/results.h"
#include "test/support/sim/world.h"
#include "wal/log.h"

namespace colonnade::wal {
namespace {

// What a log holds, as its user would expect.
struct Contents {
  Index first = 1;
  std::vector<std::string> records;

  Index last() const { return first + records.size() - 1; }
  const std::string& at(Index index) const { return records.at(index - first); }
};

// Drives a log at random through crashes. After each, the log must be as it was at some moment
// since the last sync that succeeded, perhaps without a dropped prefix.
class CrashTrial {
 public:
  explicit CrashTrial(uint64_t seed) : world_(seed) {
    options_ = {.directory = "log",
                .min_segment_bytes = 1024,
                .max_segment_bytes = size_t{1024} << random_.Below(5),
                .max_segment_records = size_t{2} << random_.Below(6)};
    world_.job_delays().straggler_chance = 0.1;
    world_.job_delays().straggler = 5ms;
  }

  void Run() {
    for (int life = 0; life < 8 && !testing::Test::HasFailure(); ++life) {
      Reopen();
      Compare();
      const uint64_t incarnation = host_.incarnation();
      if (random_.Chance(0.5)) host_.EndAtDiskOperation(random_.Below(40), SomeCrash());
      for (int step = 0; step < 40 && host_.incarnation() == incarnation; ++step) Act();
      if (host_.incarnation() == incarnation) host_.End(SomeCrash());
    }
  }

 private:
  sim::Crash SomeCrash() { return random_.Chance(0.6) ? sim::Crash::kPowerCut : sim::Crash::kKill; }

  void Reopen() {
    while (true) {
      host_.disk().Heal();
      if (random_.Chance(0.3)) host_.disk().HaltAfter(random_.Below(12));
      if (random_.Chance(0.1)) host_.disk().FailNextSync();
      Result<std::unique_ptr<Log>> opened = Log::Open(host_, host_.disk(), options_);
      host_.disk().Heal();
      if (opened.ok()) {
        log_ = &host_.Own(*std::move(opened));
        return;
      }
      ASSERT_EQ(test::CodeOf(opened), "58030");
      host_.End(SomeCrash());
    }
  }

  void Compare() {
    Contents found{.first = log_->first_index()};
    for (Cursor cursor(*log_); const auto record = cursor.Next();) {
      found.records.emplace_back(record->bytes);
    }
    EXPECT_EQ(found.last(), log_->last_index());
    EXPECT_EQ(log_->synced_index(), log_->last_index());
    EXPECT_EQ(log_->recovery().lost_records, 0);
    EXPECT_EQ(log_->lost_through(), 0);
    EXPECT_LE(found.first, highest_first_);
    EXPECT_TRUE(std::any_of(history_.begin() + synced_moment_, history_.end(),
                            [&](const Contents& moment) { return Matches(found, moment); }))
        << "the log holds " << found.first << " to " << found.last() << ", after" << story_;
    story_.clear();
    history_ = {found};
    synced_moment_ = 0;
    highest_first_ = found.first;
  }

  static bool Matches(const Contents& found, const Contents& moment) {
    return found.first >= moment.first && found.last() == moment.last() &&
           std::equal(found.records.rbegin(), found.records.rend(), moment.records.rbegin());
  }

  void Act() {
    const uint64_t choice = random_.Below(100);
    if (choice < 45) {
      Append();
    } else if (choice < 62) {
      host_.Spawn(Sync());
    } else if (choice < 68) {
      const Index index = random_.Between(log_->first_index() - 1, log_->last_index());
      log_->TruncateAfter(index);
      Contents& moment = NextMoment();
      moment.records.resize(index + 1 - moment.first);
    } else if (choice < 74) {
      log_->TruncateBefore(random_.Between(log_->first_index(), log_->last_index() + 1));
    } else if (choice < 76) {
      const Index next = 1 + random_.Below(log_->last_index() + 20);
      log_->Reset(next);
      NextMoment() = {.first = next};
    } else if (choice < 77) {
      host_.disk().FailNextSync();
    } else if (choice < 79) {
      host_.disk().SetFreeBytes(random_.Chance(0.5) ? random_.Below(3000) : 1 << 30);
    }
    story_ += fmt::format(" {}:[{},{},{}]", choice, log_->first_index(), log_->synced_index(),
                          log_->last_index());
    highest_first_ = std::max(highest_first_, log_->first_index());
    EXPECT_EQ(log_->last_index(), history_.back().last());
    if (log_->first_index() <= log_->last_index()) {
      const Index index = random_.Between(log_->first_index(), log_->last_index());
      EXPECT_EQ(test::Must(log_->Read(index)), history_.back().at(index));
    }
    if (choice >= 79) world_.RunFor(world_.Between(0us, 1500us));
  }

  Contents& NextMoment() { return history_.emplace_back(Contents(history_.back())); }

  void Append() {
    std::string record = fmt::format("{}.", ++appended_);
    record.resize(random_.Below(random_.Chance(0.1) ? 5000 : 300), random_.Chance(0.2) ? 0 : 'x');
    const Result<Index> index = log_->Append(record);
    if (!index.ok()) return;
    NextMoment().records.push_back(record);
    EXPECT_EQ(*index, history_.back().last());
  }

  Task<> Sync() {
    const size_t moment = history_.size() - 1;
    if ((co_await log_->Sync()).ok()) synced_moment_ = std::max(synced_moment_, moment);
  }

  sim::World world_;
  Random& random_ = world_.random();
  sim::Host& host_ = world_.AddHost();
  Options options_;
  Log* log_ = nullptr;
  std::vector<Contents> history_ = {{}};
  size_t synced_moment_ = 0;
  Index highest_first_ = 1;
  uint64_t appended_ = 0;
  std::string story_;
};

TEST(LogCrash, RecoversAStateThatItHadSinceTheLastSync) {
  const uint64_t seeds = test::FromEnvironment("SEEDS", 300);
  for (uint64_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    CrashTrial(seed).Run();
  }
}

}  // namespace
}  // namespace colonnade::wal
