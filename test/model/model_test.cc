// Random requests against a simulated cluster and a naive model. COLONNADE_MODEL_SEEDS=FIRST-LAST
// runs other seeds than the usual few.
#include "test/model/model.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "test/model/operations.h"
#include "test/support/results.h"
#include "test/support/sim/cluster.h"
#include "test/support/sim/feed_client.h"

namespace colonnade::model {
namespace {

using Lines = std::multiset<std::string>;

constexpr int kSteps = 100;

class Trial {
 public:
  explicit Trial(uint64_t seed) : random_(seed), cluster_(seed % 3 == 0 ? 1 : 3, seed) {}

  void Run() {
    Ask(fmt::format("ALTER SYSTEM SET flush_batches = {}", random_.Between(2, 8)));
    Ask("ALTER SYSTEM SET retired_part_grace = '1s'");
    Ask("ALTER SYSTEM SET tablet_split_size = '12kB'");
    Ask("CREATE SEQUENCE numbers");
    Perform(CreateTable(random_));
    for (int step = 0; step < kSteps && !testing::Test::HasFailure(); ++step) {
      Perform(RandomOperation(random_, table_));
      Disturb();
      if (!table_.exists) continue;
      CheckPresent();
      if (random_.Chance(0.4)) CheckPast();
      if (random_.Chance(0.25)) CheckOpenTransaction();
      if (random_.Chance(0.1)) CheckTimestamp();
      if (random_.Chance(0.1)) CheckSequence();
      if (random_.Chance(0.2)) CheckFeed(resumed_);
    }
    if (!table_.exists) Perform(RandomOperation(random_, table_));
    EXPECT_GT(history_.size(), kSteps / 3) << "most requests failed, as they had to";
    sim::FeedCopy fresh;
    if (!testing::Test::HasFailure()) CheckFeed(fresh);
    if (testing::Test::HasFailure()) fmt::print("The requests were:\n{}", log_);
  }

 private:
  // A transaction that only reads, while the others go on.
  struct Reader {
    size_t node = 0;
    node::RequestOptions options;
    Table table;
  };

  size_t AnyNode() { return random_.Below(cluster_.size()); }

  Lines Ask(const std::string& sql, const Reader* reader = nullptr) {
    const Result<sim::Answer> answer = reader == nullptr
                                           ? cluster_.Sql(AnyNode(), sql)
                                           : cluster_.Sql(reader->node, sql, reader->options);
    EXPECT_TRUE(answer.ok()) << sql << ": " << answer.error().ToString();
    Lines lines;
    if (!answer.ok()) return lines;
    for (const auto& row : answer->rows) lines.insert(fmt::format("{}", fmt::join(row, "|")));
    return lines;
  }

  void Perform(Operation operation) {
    sim::Request request = node::SqlRequest{operation.sql};
    if (!operation.csv.empty()) {
      request = sim::Upload{{.table = table_.name, .upsert = operation.upserts}, operation.csv};
    }
    const Result<sim::Answer> answer = cluster_.world().Await(cluster_.Send(AnyNode(), request));
    const std::string outcome = answer.ok() ? fmt::format("version {}", answer->response.version)
                                            : answer.error().ToString();
    log_ += fmt::format("{}{}{}  -- {}\n", operation.sql, operation.upserts ? "upsert " : "",
                        operation.csv, outcome);
    if (!answer.ok() || !operation.errors.empty()) {
      EXPECT_TRUE(operation.errors.contains(test::CodeOf(answer)))
          << outcome << fmt::format(", instead of [{}]", fmt::join(operation.errors, ", "));
      return;
    }
    if (operation.row_count) EXPECT_EQ(answer->response.row_count, *operation.row_count);
    table_ = std::move(operation.after);
    for (Row& row : table_.rows)
      row.version = row.version == 0 ? answer->response.version : row.version;
    history_[answer->response.version] = table_;
  }

  void Disturb() {
    const uint64_t choice = random_.Below(100);
    if (choice < 25) {
      cluster_.world().RunFor(cluster_.world().Between(10ms, 300ms));
    } else if (choice < 28) {
      cluster_.world().RunFor(2500ms);
    } else if (choice < 33 && table_.exists) {
      log_ += "OPTIMIZE\n";
      Ask("OPTIMIZE TABLE " + table_.name);
    } else if (choice < 35) {
      Ask("CHECKPOINT");
    } else if (choice < 39) {
      log_ += "restart\n";
      EndReader();
      const size_t only = AnyNode();
      for (size_t node = 0; node < cluster_.size(); ++node) {
        if (choice == 38 || node == only) test::Must(cluster_.Restart(node, sim::Crash::kPowerCut));
      }
      test::Must(cluster_.WaitUntilReady());
    }
  }

  template <typename Wanted>
  void CheckRows(const Table& table, const std::string& as_of, const std::string& where,
                 Wanted wanted) {
    Lines expected;
    for (const Row& row : table.rows) {
      if (wanted(row)) expected.insert(fmt::format("{}|{}", LineOf(row), row.version));
    }
    const std::string from = fmt::format("FROM {} {} WHERE {}", table_.name, as_of, where);
    const std::string sql =
        fmt::format("SELECT {}, _version {}", fmt::join(table.contents().columns, ", "), from);
    EXPECT_EQ(Ask(sql), expected) << sql;
    if (random_.Chance(0.3)) {
      EXPECT_EQ(Ask("SELECT count(*) " + from), Lines{std::to_string(expected.size())}) << from;
    }
  }

  void Check(const Table& table, const std::string& as_of) {
    CheckRows(table, as_of, "true", [](const Row&) { return true; });
    if (table.rows.empty()) return;
    const Row& some = table.rows[random_.Below(table.rows.size())];
    const int64_t other_id = table.rows[random_.Below(table.rows.size())].id;
    const uint64_t choice = random_.Below(3);
    if (choice == 0) {
      CheckRows(table, as_of,
                fmt::format("id IN ({}, {}) AND day = {}", some.id, other_id, some.day),
                [&](const Row& at) {
                  return (at.id == some.id || at.id == other_id) && at.day == some.day;
                });
    } else if (choice == 1 && some.u) {
      CheckRows(table, as_of, fmt::format("u = '{}' AND day = {}", *some.u, some.day),
                [&](const Row& at) { return at.u == some.u && at.day == some.day; });
    } else {
      CheckRows(table, as_of, fmt::format("day >= {} AND v <> 3", some.day),
                [&](const Row& at) { return at.day >= some.day && at.v != 3; });
    }
  }

  void CheckPresent() { Check(table_, ""); }

  const Table& TableAt(Version version) const {
    return std::prev(history_.upper_bound(version))->second;
  }

  void CheckPast() {
    const Version version = random_.Between(history_.begin()->first, history_.rbegin()->first);
    if (TableAt(version).exists)
      Check(TableAt(version), fmt::format("FOR VERSION AS OF {}", version));
  }

  void CheckOpenTransaction() {
    if (!reader_) {
      reader_ = {AnyNode(), {.transaction = std::to_string(random_.Next())}, table_};
      reader_->options.begins_transaction = true;
    }
    EXPECT_EQ(Ask("SELECT * FROM " + reader_->table.name, &*reader_),
              reader_->table.contents().rows);
    reader_->options.begins_transaction = false;
    if (random_.Chance(0.3)) EndReader();
  }

  void EndReader() {
    if (reader_) Ask("COMMIT", &*reader_);
    reader_.reset();
  }

  void CheckTimestamp() {
    if (!moment_.empty()) Check(table_at_moment_, "FOR TIMESTAMP AS OF '" + moment_ + "'");
    for (const std::string& now : Ask("SELECT now()")) moment_ = now;
    table_at_moment_ = table_;
    cluster_.world().RunFor(1ms);
  }

  void CheckSequence() {
    for (const std::string& number : Ask("SELECT nextval('numbers') FROM generate_series(1, 3)")) {
      EXPECT_TRUE(numbers_.insert(number).second) << number << " was given twice";
    }
  }

  // Sometimes in two ranges, or breaking off in the middle of a version.
  void CheckFeed(sim::FeedCopy& replica) {
    const auto compare = [&](Version version) {
      EXPECT_EQ(replica.rows(), TableAt(version).contents().rows) << "the feed, at " << version;
    };
    for (const bool is_last : {false, true}) {
      node::FeedRequest request = {table_.name, replica.version()};
      if (!is_last) request.until = random_.Between(replica.version(), history_.rbegin()->first);
      const auto call = ReadFeed(cluster_, AnyNode(), request);
      ASSERT_TRUE(call->outcome->ok()) << call->outcome->error().ToString();
      if (!is_last && random_.Chance(0.5))
        call->batches.resize(random_.Below(call->batches.size()));
      for (const node::FeedBatch& batch : call->batches) {
        if (testing::Test::HasFailure()) break;
        const Status applied = replica.Apply(batch, compare);
        ASSERT_TRUE(applied.ok()) << applied.error().message();
      }
      replica.Disconnect();
      EXPECT_LE(replica.version(), request.until.value_or(UINT64_MAX));
    }
    EXPECT_EQ(replica.rows(), table_.contents().rows) << "the feed, at its end";
  }

  Random random_;
  sim::Cluster cluster_;
  Table table_;
  std::map<Version, Table> history_;
  sim::FeedCopy resumed_;
  std::optional<Reader> reader_;
  std::string moment_;
  Table table_at_moment_;
  std::set<std::string> numbers_;
  std::string log_;
};

std::vector<uint64_t> Seeds() {
  uint64_t first = 1;
  uint64_t last = 15;
  if (const char* given = std::getenv("COLONNADE_MODEL_SEEDS")) {
    if (std::sscanf(given, "%" SCNu64 "-%" SCNu64, &first, &last) < 2) last = first;
  }
  std::vector<uint64_t> seeds;
  while (first <= last) seeds.push_back(first++);
  return seeds;
}

class Model : public testing::TestWithParam<uint64_t> {};

TEST_P(Model, TheTableItsPastAndItsFeedMatch) { Trial(GetParam()).Run(); }

INSTANTIATE_TEST_SUITE_P(Seed, Model, testing::ValuesIn(Seeds()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace colonnade::model
