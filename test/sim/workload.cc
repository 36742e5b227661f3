#include "test/sim/workload.h"

#include <algorithm>
#include <utility>

namespace colonnade::sim {
namespace {

constexpr size_t kMostTables = 4;

std::string InsertSql(TableNumber table, WriteId write, uint64_t rows) {
  std::string sql = fmt::format("INSERT INTO t{} VALUES ", table);
  for (uint64_t n = 0; n < rows; ++n) {
    sql += fmt::format("({},{},'{}'){}", write, n, Padding(write, n), n + 1 < rows ? ',' : ';');
  }
  return sql;
}

}  // namespace

Task<> Workload::Prepare() {
  const std::pair<const char*, const char*> settings[] = {
      {"flush_batches", stage_.Pick({"1", "3", "8", "8", "256"})},
      {"flush_after", stage_.Pick({"200ms", "1s", "2s", "4s"})},
      {"image_entries", stage_.Pick({"8", "30", "100", "50000"})},
      {"retired_part_grace", stage_.Pick({"0ms", "300ms", "1s"})},
      {"history_retention", stage_.keeps_history ? "30d" : stage_.Pick({"0ms", "3s"})},
      {"inline_write_bytes", stage_.Pick({"0B", "0B", "300B", "32KiB", "32KiB"})},
      {"force_spill", spills_ ? "16kB" : "0B"},
      {"idle_transaction_timeout", "3s"},
      {"scrub_interval", stage_.scrubs ? "4s" : "7d"},
      {"replace_dead_after", stage_.Pick({"1s", "3s", "10s"})},
  };
  for (const auto& [name, value] : settings) {
    findings_.Count(fmt::format("setting: {} = {}", name, value));
    co_await Insist("setting", fmt::format("ALTER SYSTEM SET {} = '{}'", name, value));
  }
}

Task<> Workload::Act(size_t /*client*/) {
  const std::vector<TableNumber> tables = history_.LiveTables();
  if (tables.empty()) {
    co_await Submit(PlanCreate());
    co_return co_await stage_.Nap(0ms, 100ms);
  }
  const TableNumber table = stage_.Pick(tables);
  const size_t node = stage_.SomeMachine();
  const uint64_t choice = random_.Below(100);
  if (choice < 35) {
    co_await Submit(PlanInsert({table}));
  } else if (choice < 47) {
    co_await Submit(PlanInsert({table, stage_.Pick(tables), stage_.Pick(tables)}));
  } else if (choice < 53) {
    co_await Submit(PlanLoad(table));
  } else if (choice < 57) {
    co_await Submit(tables.size() < kMostTables ? PlanCreate() : PlanDrop(table));
  } else if (choice < 60) {
    if (!labelled_.empty()) co_await Attempt(node, stage_.Pick(labelled_));
  } else if (choice < 62) {
    co_await Command("OPTIMIZE", fmt::format("OPTIMIZE TABLE t{}", table), {table});
  } else if (choice < 63) {
    co_await Command("CHECKPOINT", "CHECKPOINT");
  } else if (choice < 64) {
    co_await Command("CHECK", fmt::format("CHECK TABLE t{}", table), {table});
  } else if (choice < 66) {
    co_await Command("change of copies",
                     fmt::format("ALTER TABLE t{} SET ({})", table, SomeCopies()), {table});
  } else if (choice < 67) {
    co_await Command(
        "change of tablets",
        fmt::format("ALTER TABLE t{} SET (tablets = {})", table, random_.Between(1, 3)), {table});
  } else if (choice < 71) {
    const Version least = random_.Chance(0.5) ? history_.now().version : 0;
    co_await Read(node, table, false, {.stale = true, .min_version = least});
  } else {
    co_await Read(node, table, random_.Chance(0.1), {});
  }
}

uint64_t Workload::SomeRowCount() { return random_.Between(1, stage_.Pick({1, 1, 4, 20})); }

Workload::Write Workload::PlanInsert(std::vector<TableNumber> tables) {
  std::ranges::sort(tables);
  tables.erase(std::ranges::unique(tables).begin(), tables.end());
  History::Effect effect;
  std::string sql;
  for (const TableNumber table : tables) {
    sql += InsertSql(table, history_.next_write(), effect.rows[table] = SomeRowCount());
  }
  const bool doomed = random_.Chance(0.03);
  if (doomed) sql += fmt::format("INSERT INTO t{} VALUES (0, NULL, '')", tables[0]);
  const uint64_t last_rows = effect.rows[tables.back()];
  return {history_.Plan(std::move(effect)), node::SqlRequest{sql}, tables, last_rows, doomed};
}

Workload::Write Workload::PlanLoad(TableNumber table) {
  // Some are too large for the journal, and travel as segments.
  const uint64_t rows = random_.Between(1, random_.Chance(0.04) ? 12'000 : 100);
  const WriteId id = history_.Plan({.rows = {{table, rows}}});
  Upload upload{.request = {.table = fmt::format("t{}", table), .file = {.header = false}},
                .piece_bytes = 1 + rows * random_.Between(3, 40),
                .cut_short = random_.Chance(0.1)};
  for (uint64_t n = 0; n < rows; ++n)
    upload.file += fmt::format("{},{},{}\n", id, n, Padding(id, n));
  const bool doomed = upload.cut_short;
  return {id, std::move(upload), {table}, rows, doomed};
}

std::string Workload::SomeCopies() {
  const auto [replicas, ack_quorum] =
      stage_.loses_data
          ? stage_.Pick<std::pair<int, int>>({{3, 2}, {3, 2}, {3, 3}, {5, 3}})
          : stage_.Pick<std::pair<int, int>>({{3, 2}, {3, 2}, {3, 1}, {2, 2}, {1, 1}});
  return fmt::format("replicas = {}, ack_quorum = {}, ensemble = {}", replicas, ack_quorum,
                     replicas + stage_.Pick({0, 1, 9, 9}));
}

Workload::Write Workload::PlanCreate() {
  const TableNumber table = next_table_++;
  History::Effect effect{.creates = table};
  std::string sql = fmt::format(
      "CREATE TABLE t{} (w bigint, n bigint NOT NULL, pad text){}{} WITH (tablets = {}, {});",
      table, stage_.Pick({"", " DISTRIBUTED BY (n)", " DISTRIBUTED BY (w, n)"}),
      stage_.Pick({"", " ORDER BY (n)"}), stage_.Pick({1, 2, 3}), SomeCopies());
  if (random_.Chance(0.3)) {
    sql += InsertSql(table, history_.next_write(), effect.rows[table] = SomeRowCount());
  }
  return {history_.Plan(std::move(effect)), node::SqlRequest{sql}};
}

Workload::Write Workload::PlanDrop(TableNumber table) {
  return {history_.Plan({.drops = table}),
          node::SqlRequest{fmt::format("DROP TABLE t{}", table)},
          {table}};
}

Task<> Workload::Submit(Write write) {
  node::RequestOptions& options = OptionsOf(write.request);
  if (random_.Chance(0.1)) options.timeout = stage_.world.Between(100us, 5ms);
  if (random_.Chance(0.6)) options.label = fmt::format("write-{}", write.id);
  Fate fate = co_await Attempt(stage_.SomeMachine(), write);
  if (options.label.empty()) co_return;
  options.timeout.reset();
  for (int retry = 0; retry < 4 && fate == Fate::kWorthRetrying && !stopping(); ++retry) {
    co_await stage_.Nap(0ms, stage_.Pick({1ms, 300ms}));
    fate = co_await Attempt(stage_.SomeMachine(), write);
  }
  if (fate == Fate::kAcknowledged) labelled_.push_back(std::move(write));
}

Task<Workload::Fate> Workload::Attempt(size_t node, const Write& write) {
  const History::Moment sent = history_.now();
  history_.Attempt(write.id);
  const Result<Answer> answer = co_await Send("write", node, write.request);
  if (answer.ok()) {
    const node::Response& response = answer->response;
    if (write.doomed || response.row_count != write.row_count.value_or(response.row_count)) {
      findings_.Violate("write {} was wrongly acknowledged with {} rows", write.id,
                        response.row_count);
    }

    history_.Acknowledge(write.id, response);
    stage_.write_acknowledged.NotifyAll();
    co_return Fate::kAcknowledged;
  }
  const SqlState code = answer.error().code();

  if (code != sqlstate::kOutcomeUnknown || write.doomed) history_.Refuse(write.id);
  if (write.doomed && code == sqlstate::kNotNullViolation) co_return Fate::kRejected;
  co_return Explain(answer.error(), sent, write.needs) ? Fate::kWorthRetrying : Fate::kRejected;
}

// For each write: its rows, the sum of their n squared, and their bytes of padding.
std::string Workload::SomeTotalsQuery(TableNumber table) {
  if (random_.Chance(0.85))
    return fmt::format("SELECT w, count(*), sum(n * n), sum(length(pad)) FROM t{} GROUP BY w",
                       table);
  findings_.Count("workload read: with a join");
  return fmt::format(
      "SELECT w, count(*), sum(a.n * b.n), sum(length(b.pad)) "
      "FROM t{0} a JOIN t{0} b USING (w, n) GROUP BY w",
      table);
}

Task<bool> Workload::Read(size_t node, TableNumber table, bool whole_rows,
                          node::RequestOptions options) {
  const History::Moment sent =
      options.stale ? History::Moment{options.min_version} : history_.now();
  std::string sql =
      whole_rows ? fmt::format("SELECT w, n, pad FROM t{}", table) : SomeTotalsQuery(table);
  const bool spreads = !options.stale && random_.Chance(0.2);
  if (spreads) sql = "SET distribution = always; " + sql;
  const std::string_view kind = options.stale ? "stale read"
                                : spreads     ? "distributed read"
                                              : "read";
  const Result<Answer> answer =
      co_await Send(kind, node, node::SqlRequest{std::move(sql), {}, options});
  if (!answer.ok()) {
    Explain(answer.error(), sent, {table});
    co_return false;
  }
  std::map<WriteId, RowTotals> found;
  for (const std::vector<std::string>& row : answer->rows) {
    const auto number = [&](size_t column) -> uint64_t { return Number(row[column]); };
    if (!whole_rows) {
      found[number(0)] = {number(1), number(2), number(3)};
    } else if (row[2] == Padding(number(0), number(1))) {
      found[number(0)].Add(number(1), row[2].size());
    } else {
      findings_.Violate("t{} has a garbled row: {}|{}|{}", table, row[0], row[1], row[2]);
    }
  }
  history_.Read(sent, table, answer->response.version, found);
  co_return true;
}

Task<bool> Workload::Command(std::string_view kind, std::string sql,
                             std::vector<TableNumber> needs) {
  const History::Moment sent = history_.now();
  const Result<Answer> answer = co_await Ask(kind, std::move(sql));
  if (!answer.ok()) Explain(answer.error(), sent, needs);
  co_return answer.ok();
}

bool Workload::Explain(const Error& error, History::Moment sent,
                       const std::vector<TableNumber>& tables) {
  if (error.code() == sqlstate::kUndefinedTable) {
    for (const TableNumber table : tables) {
      if (error.message().find(fmt::format("\"t{}\"", table)) == std::string::npos) continue;
      history_.MissTable(sent, table);
      return false;
    }
  }
  return Clients::Explain(error);
}

Task<> Workload::Prove() {
  const Duration deadline = stage_.world.now() + kLongestOutage;
  for (const size_t node : stage_.Machines()) {
    const std::vector<TableNumber> tables = history_.LiveTables();
    while (!stage_.retired.contains(node)) {
      const Write write = tables.empty() ? PlanCreate() : PlanInsert(tables);
      if (co_await Attempt(node, write) == Fate::kAcknowledged) break;
      co_await WaitToRetry(deadline, fmt::format("a write on n{}", node));
    }
    for (const TableNumber table : tables) {
      while (!stage_.retired.contains(node) &&
             !co_await Read(node, table, random_.Chance(0.3), {})) {
        co_await WaitToRetry(deadline, fmt::format("a read on n{}", node));
      }
    }
  }
  if (!spills_) co_return;
  const Result<Answer> spilled =
      co_await Ask("census", "SELECT count(*) FROM system.queries WHERE spilled_bytes > 0");
  if (spilled.ok()) findings_.counters["queries that spilled"] = Number(spilled->Text());
}

Task<> Workload::OptimizeAll() {
  const Duration deadline = stage_.world.now() + kLongestOutage;
  for (const TableNumber table : history_.LiveTables()) {
    const std::string sql = fmt::format("OPTIMIZE TABLE t{}", table);
    while (!co_await Command("OPTIMIZE", sql)) co_await WaitToRetry(deadline, sql);
  }
}

}  // namespace colonnade::sim
