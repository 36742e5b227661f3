#include "test/sim/ledger.h"

#include <fmt/ranges.h>

#include <array>
#include <utility>

namespace colonnade::sim {
namespace {

using View = LedgerModel::View;

constexpr size_t kWriters = 2;
constexpr int64_t kFirstRows = 30;

}  // namespace

LedgerModel::Lines Ledger::LinesOf(const Answer& answer) {
  LedgerModel::Lines lines;
  for (const auto& row : answer.rows) lines.insert(fmt::format("{}", fmt::join(row, "|")));
  return lines;
}

// The writers, one who reads and one who alters.
Ledger::Ledger(Stage& stage) : Clients(stage, "ledger", kWriters + 2), ids_of_writers_(kWriters) {}

Task<> Ledger::Prepare() {
  std::string sql = fmt::format(
      "CREATE TABLE ledger (id bigint NOT NULL, day int NOT NULL, amount int) {} "
      "DISTRIBUTED BY (id) WITH (tablets = {});",
      is_partitioned_ ? "PARTITION BY LIST (day)" : "", splits_ ? 1 : random_.Between(1, 2));
  for (int64_t day = 0; is_partitioned_ && day < kDays; ++day) {
    sql += fmt::format("ALTER TABLE ledger ADD PARTITION day{0} FOR VALUES IN ({0});", day);
  }
  sql += fmt::format(
      "CREATE TABLE ids (id bigint) DISTRIBUTED BY (id) WITH (colocate_with = 'ledger');"
      "CREATE TABLE days (day int) DISTRIBUTED REPLICATED WITH (tablets = 1);"
      "INSERT INTO ids SELECT * FROM generate_series(0, {0});"
      "INSERT INTO days SELECT * FROM generate_series(0, {1} - 1);"
      "INSERT INTO ledger SELECT i, i % {1}, i * i FROM generate_series(0, {2} - 1) i",
      kMostIds, kDays, kFirstRows);
  co_await Define("creation", sql, [](LedgerModel& model) {
    for (int64_t id = 0; id < kFirstRows; ++id) model.Insert(id, id % kDays, id * id);
  });
  for (; next_id_ < kFirstRows; ++next_id_)
    ids_of_writers_[next_id_ % kWriters].push_back(next_id_);
  if (splits_) {
    co_await Define("creation", "ALTER SYSTEM SET tablet_split_size = '1kB'");
    co_await Define("creation", "ALTER TABLE ledger RESET (tablets)");
  }
  stage_.clients.Spawn(Follow());
}

Task<> Ledger::Act(size_t client) {
  if (client == kWriters && backs_up_ && random_.Chance(0.3))
    co_return co_await (backups_.empty() || random_.Chance(0.6) ? BackUp() : RestoreBackup());
  if (client == kWriters) co_return co_await Alter();
  if (client > kWriters && random_.Chance(0.4)) co_return co_await ReadPast();
  if (client > kWriters) co_return (void) co_await Read();
  std::vector<int64_t>& own_ids = ids_of_writers_[client];
  const bool inserts = random_.Chance(0.5) && next_id_ + 3 < kMostIds;
  co_await (inserts ? Insert(own_ids) : Modify(stage_.Pick(own_ids)));
}

Task<> Ledger::Insert(std::vector<int64_t>& own_ids) {
  std::vector<std::array<int64_t, 3>> rows(random_.Between(1, 3));
  std::string sql = "INSERT INTO ledger (id, day, amount) VALUES ";
  for (auto& row : rows) {
    row = {next_id_++, random_.Between(0, kDays - 1), random_.Between(0, 999)};
    own_ids.push_back(row[0]);
    sql += fmt::format("({}){}", fmt::join(row, ","), &row == &rows.back() ? ';' : ',');
  }
  const node::Response response = co_await Write("insert", sql);
  RecordWrite(response.version, [rows](LedgerModel& model) {
    for (const auto& [id, day, amount] : rows) model.Insert(id, day, amount);
  });
}

Task<> Ledger::Modify(int64_t id) {
  const bool deletes = random_.Chance(0.25);
  const int64_t day = random_.Between(0, kDays - 1);
  const uint64_t mark = obstructions_;
  const std::string action =
      deletes ? "DELETE FROM ledger"
              : fmt::format("UPDATE ledger SET amount = amount + 1, day = {}", day);
  const node::Response response =
      co_await Write(deletes ? "delete" : "update", fmt::format("{} WHERE id = {}", action, id));
  const bool found = response.row_count != 0;
  if (found || !WasObstructed(mark)) {
    history_.Expect(response.version - found, [id, found](const LedgerModel& model) {
      if (model.rows.contains(id) == found) return std::string();
      return fmt::format("a write {} row {}", found ? "changed the absent" : "missed", id);
    });
  }
  if (!found) co_return;
  RecordWrite(response.version, [=](LedgerModel& model) {
    LedgerModel::Row& row = model.rows[id];
    row = {model.version, day, row.amount + 1, row.extras};
    if (deletes) model.rows.erase(id);
  });
}

Task<node::Response> Ledger::Write(std::string_view kind, std::string sql) {
  uint64_t mark = obstructions_;
  const auto excuse = [&](const Error& error) {
    return IsObstruction(error, std::exchange(mark, obstructions_));
  };
  co_return (co_await Insist(kind, std::move(sql), excuse)).response;
}

void Ledger::RecordWrite(Version version, Change change) {
  history_.Record(version, std::move(change));
  history_.Expect(version, [](const LedgerModel& model) {
    return std::string(model.is_sealed || model.is_dropped ? "a write passed a seal or a drop"
                                                           : "");
  });
}

bool Ledger::IsObstruction(const Error& error, uint64_t mark) const {
  const SqlState code = error.code();
  return WasObstructed(mark) &&
         (code == sqlstate::kUndefinedTable || code == sqlstate::kCheckViolation ||
          code == sqlstate::kReadOnlyTransaction);
}

Task<bool> Ledger::Read() {
  struct Query {
    std::string_view kind;
    View view;
    std::string_view sql;
  };
  static constexpr Query kQueries[] = {
      {"scan", View::kVersions, "SELECT _version, * FROM ledger"},
      {"sort", View::kColumns, "SELECT DISTINCT * FROM ledger ORDER BY amount"},
      {"narrow scan", View::kAmounts, "SELECT id, amount FROM ledger WHERE amount >= 0"},
      {"co-located join", View::kColumns, "SELECT ledger.* FROM ledger JOIN ids USING (id)"},
      {"replicated join", View::kColumns, "SELECT ledger.* FROM ledger JOIN days USING (day)"},
  };
  const Query query = has_group_ && random_.Chance(0.4) ? kQueries[2] : stage_.Pick(kQueries);
  const std::string_view spread = random_.Chance(0.4) ? "SET distribution = always; " : "";
  const Version known = history_.latest();
  const uint64_t mark = obstructions_;
  const Result<Answer> answer = co_await Ask(query.kind, fmt::format("{}{}", spread, query.sql));
  if (!answer.ok()) {
    if (!IsObstruction(answer.error(), mark)) Explain(answer.error());
    co_return false;
  }
  const Version version = answer->response.version;
  if (version < known)
    findings_.Violate("a read got version {}, though {} was known", version, known);
  history_.Saw(fmt::format("a {}", query.kind), version, query.view, LinesOf(*answer));
  if (has_group_ && query.view == View::kAmounts && random_.Chance(0.3)) {
    const Result<Answer> plan = co_await Ask("plan", fmt::format("EXPLAIN {}", query.sql));
    if (plan.ok() && plan->Text().find("column group") != std::string::npos)
      findings_.Count("ledger plan: reads a column group");
  }
  co_return true;
}

Task<> Ledger::ReadPast() {
  const Version latest = history_.latest();
  const Version version = std::max<int64_t>(
      history_.first(), latest - random_.Below(stage_.Pick<Version>({10, latest})));
  const uint64_t mark = obstructions_;
  const Result<Answer> answer =
      co_await Ask("read of the past",
                   fmt::format("{}SELECT _version, * FROM ledger FOR VERSION AS OF {}",
                               random_.Chance(0.3) ? "SET distribution = always; " : "", version));
  if (answer.ok()) co_return history_.Saw("the past", version, View::kVersions, LinesOf(*answer));
  const Error& error = answer.error();
  if (IsObstruction(error, mark)) co_return;
  if (error.code() == sqlstate::kUndefinedTable) {
    history_.Expect(version, [](const LedgerModel& model) {
      return std::string(model.is_dropped ? "" : "the past has no such table");
    });
  } else if (stage_.keeps_history || error.code() != sqlstate::kSnapshotTooOld) {
    Explain(error);
  }
}

Task<> Ledger::Follow() {
  while (true) {
    const uint64_t mark = obstructions_;
    const Error error = (co_await FollowOn(stage_.SomeMachine())).error();
    LogDebug("the feed ends after version {}: {}", copy_.version(), error.ToString());
    findings_.Count(fmt::format("ledger feed: {}", error.code().code()));
    copy_.Disconnect();
    if (error.code() == sqlstate::kSnapshotTooOld && !stage_.keeps_history) {
      co_await StartCopyOver();
    } else if (!IsObstruction(error, mark)) {
      Explain(error);
    }
    co_await stage_.Nap(0ms, stage_.Pick({100ms, 2000ms}));
  }
}

// Until the feed breaks, or the client does.
Task<Status> Ledger::FollowOn(size_t node) {
  Cluster& cluster = stage_.cluster;
  if (cluster.node(node) == nullptr) co_return Error(sqlstate::kConnectionFailure, "it is down");
  LogDebug("following on n{} after version {}", node, copy_.version());
  const uint64_t incarnation = cluster.host(node).incarnation();
  const node::FeedRequest request{.table = "ledger", .after = copy_.version(), .follow = true};
  const std::shared_ptr<FeedCall> call = StartFeed(cluster, node, request);
  LedgerModel::Lines before = copy_.rows();
  const auto on_commit = [&](Version version) {
    findings_.Count("ledger feed: commit");
    // What is true before a commit shows a version that was passed over.
    history_.Saw("the feed, before its next commit,", version - 1, View::kColumns,
                 std::exchange(before, copy_.rows()));
    history_.Saw("the feed", version, View::kColumns, copy_.rows());
  };
  while (!call->outcome && cluster.host(node).incarnation() == incarnation) {
    co_await stage_.Nap(0ms, 200ms);
    for (const node::FeedBatch& batch : std::exchange(call->batches, {})) {
      const Status applied = copy_.Apply(batch, on_commit);
      if (!applied.ok()) findings_.Violate("the feed is wrong: {}", applied.error().message());
      if (stage_.storming && random_.Chance(0.03)) {
        *request.options.cancelled = true;
        co_return Error(sqlstate::kQueryCanceled, "the client hung up");
      }
    }
  }
  if (call->outcome && !call->outcome->ok()) co_return *call->outcome;
  if (call->outcome) findings_.Violate("the feed ended without an error");
  co_return Error(sqlstate::kOutcomeUnknown, "the node went away");
}

Task<> Ledger::StartCopyOver() {
  const Result<Answer> answer = co_await Ask("new copy", "SELECT * FROM ledger");
  if (answer.ok()) copy_ = FeedCopy(answer->response.version, LinesOf(*answer));
}

Task<> Ledger::Prove() {
  const Duration deadline = stage_.world.now() + kLongestOutage;
  while (!co_await Read()) co_await WaitToRetry(deadline, "a read of the ledger");
  // The follower must get as far as this write.
  const Version last = (co_await Write("insert",
                                       "DELETE FROM ledger WHERE id = 0;"
                                       "INSERT INTO ledger (id, day, amount) VALUES (0, 0, 0)"))
                           .version;
  RecordWrite(last, [](LedgerModel& model) { model.Insert(0, 0, 0); });
  while (copy_.version() < last) co_await WaitToRetry(deadline, "the feed");
  if (!backups_.empty() && random_.Chance(0.3)) co_await RestoreBackup();
  for (const std::string& database : doubtful_copies_) co_await DropCopy(database);
  history_.Verify();
}

}  // namespace colonnade::sim
