#include "test/sim/workload.h"

#include <algorithm>
#include <utility>

#include "base/checksum.h"

namespace colonnade::sim {
namespace {

constexpr size_t kMostTables = 4;
// A whole cluster may still refuse a request, as when leadership moves, but not for this long.
constexpr Duration kPatience = 30s;

node::RequestOptions& OptionsOf(Request& request) {
  if (auto* upload = std::get_if<Upload>(&request)) return upload->request.options;
  return std::get<node::SqlRequest>(request).options;
}

std::string InsertSql(TableNumber table, WriteId write, uint64_t rows) {
  std::string sql = fmt::format("INSERT INTO t{} VALUES ", table);
  for (uint64_t n = 0; n < rows; ++n) {
    sql += fmt::format("({},{},'{}'){}", write, n, Padding(write, n), n + 1 < rows ? ',' : ';');
  }
  return sql;
}

std::string Describe(const Request& request) {
  if (const auto* upload = std::get_if<Upload>(&request)) {
    return fmt::format("load into {}: {:?}", upload->request.table, upload->file.substr(0, 20));
  }
  return std::get<node::SqlRequest>(request).sql.substr(0, 130);
}

}  // namespace

Workload::Workload(Stage& stage)
    : stage_(stage),
      clients_(random_.Between(2, 8)),
      longest_rest_(clients_ * stage.Pick({100ms, 200ms, 300ms})) {}

Task<> Workload::Prepare() {
  const std::pair<const char*, const char*> settings[] = {
      {"flush_batches", stage_.Pick({"1", "3", "8", "256"})},
      {"flush_after", stage_.Pick({"200ms", "2s", "6s"})},
      {"image_entries", stage_.Pick({"5", "30", "100", "50000"})},
      {"retired_part_grace", stage_.Pick({"0ms", "300ms", "1s"})},
      {"history_retention", stage_.Pick({"0ms", "3s", "24h"})},
      {"scrub_interval", stage_.scrubs ? "4s" : "7d"},
      {"replace_dead_after", stage_.Pick({"1s", "3s", "10s"})},
  };
  for (const auto& [name, value] : settings) {
    co_await Insist(fmt::format("ALTER SYSTEM SET {} = '{}'", name, value));
  }
}

void Workload::StartClients() {
  stopping_ = false;
  for (size_t client = 0; client < clients_; ++client) stage_.clients.Spawn(RunClient());
}

Task<> Workload::RunClient() {
  ++running_clients_;
  while (!stopping_) {
    co_await Act();
    // Bursts, and joining in when another client sends, make requests overlap.
    if (random_.Chance(0.6)) continue;
    co_await stage_.request_sent.Wait(stage_.clients.Now() + (random_.Chance(0.3) ? 1s : 0s));
    co_await stage_.Nap(0ms, random_.Chance(0.3) ? 1ms : longest_rest_);
  }
  --running_clients_;
}

Task<> Workload::Act() {
  const std::vector<TableNumber> tables = history_.LiveTables();
  if (tables.empty()) {
    co_await Submit(PlanCreate());
    co_return co_await stage_.Nap(0ms, 100ms);
  }
  const TableNumber table = stage_.Pick(tables);
  const size_t node = stage_.Pick(stage_.Machines());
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
    co_await Command(node, fmt::format("OPTIMIZE TABLE t{}", table), table);
  } else if (choice < 63) {
    co_await Command(node, "CHECKPOINT");
  } else if (choice < 64) {
    co_await Command(node, fmt::format("CHECK TABLE t{}", table), table);
  } else if (choice < 68) {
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

std::string Workload::TableClauses() {
  const auto [replicas, ack_quorum] =
      stage_.loses_data
          ? stage_.Pick<std::pair<int, int>>({{3, 2}, {3, 2}, {3, 3}, {5, 3}})
          : stage_.Pick<std::pair<int, int>>({{3, 2}, {3, 2}, {3, 1}, {2, 2}, {1, 1}});
  return fmt::format("{}{} WITH (tablets = {}, replicas = {}, ack_quorum = {})",
                     stage_.Pick({"", " DISTRIBUTED BY (n)", " DISTRIBUTED BY (w, n)"}),
                     stage_.Pick({"", " ORDER BY (n)"}), stage_.Pick({1, 2, 3}), replicas,
                     ack_quorum);
}

Workload::Write Workload::PlanCreate() {
  const TableNumber table = next_table_++;
  History::Effect effect{.creates = table};
  std::string sql = fmt::format("CREATE TABLE t{} (w bigint, n bigint NOT NULL, pad text){};",
                                table, TableClauses());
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
  Fate fate = co_await Attempt(stage_.Pick(stage_.Machines()), write);
  if (options.label.empty()) co_return;
  options.timeout.reset();
  for (int retry = 0; retry < 4 && fate == Fate::kWorthRetrying && !stopping_; ++retry) {
    co_await stage_.Nap(0ms, stage_.Pick({1ms, 300ms}));
    fate = co_await Attempt(stage_.Pick(stage_.Machines()), write);
  }
  if (fate == Fate::kAcknowledged) labelled_.push_back(std::move(write));
}

Task<Workload::Fate> Workload::Attempt(size_t node, const Write& write) {
  const History::Moment sent = history_.now();
  history_.Attempt(write.id);
  const Result<Answer> answer = co_await Send(node, write.request);
  if (answer.ok()) {
    const node::Response& response = answer->response;
    if (write.doomed || response.row_count != write.row_count.value_or(response.row_count)) {
      stage_.findings.Violate("write {} was wrongly acknowledged with {} rows", write.id,
                              response.row_count);
    }
    stage_.findings.Count(response.duplicate ? "write: duplicate" : "write: acknowledged");
    history_.Acknowledge(write.id, response);
    stage_.write_acknowledged.NotifyAll();
    co_return Fate::kAcknowledged;
  }
  const SqlState code = answer.error().code();
  stage_.findings.Count(fmt::format("write: error {}", code.code()));
  if (code != sqlstate::kOutcomeUnknown || write.doomed) history_.Refuse(write.id);
  if (write.doomed && code == sqlstate::kNotNullViolation) co_return Fate::kRejected;
  co_return Excuse(answer.error(), sent, write.needs) ? Fate::kWorthRetrying : Fate::kRejected;
}

Task<bool> Workload::Read(size_t node, TableNumber table, bool whole_rows,
                          node::RequestOptions options) {
  const History::Moment sent =
      options.stale ? History::Moment{options.min_version} : history_.now();
  std::string sql =
      whole_rows
          ? fmt::format("SELECT w, n, pad FROM t{}", table)
          : fmt::format("SELECT w, count(*), sum(n * n), sum(length(pad)) FROM t{} GROUP BY w",
                        table);
  if (!options.stale && random_.Chance(0.2)) sql = "SET distribution = always; " + sql;
  const Result<Answer> answer = co_await Send(node, node::SqlRequest{std::move(sql), {}, options});
  stage_.findings.Count(fmt::format("{}: {}", options.stale ? "stale read" : "read",
                                    answer.ok() ? "answered" : answer.error().code().code()));
  if (!answer.ok()) {
    Excuse(answer.error(), sent, {table});
    co_return false;
  }
  std::map<WriteId, RowTotals> found;
  for (const std::vector<std::string>& row : answer->rows) {
    const auto number = [&](size_t column) {
      return std::strtoull(row[column].c_str(), nullptr, 10);
    };
    if (!whole_rows) {
      found[number(0)] = {number(1), number(2), number(3)};
    } else if (row[2] == Padding(number(0), number(1))) {
      found[number(0)].Add(number(1), row[2].size());
    } else {
      stage_.findings.Violate("t{} has a garbled row: {}|{}|{}", table, row[0], row[1], row[2]);
    }
  }
  history_.Read(sent, table, answer->response.version, found);
  co_return true;
}

Task<bool> Workload::Command(size_t node, std::string sql, std::optional<TableNumber> table) {
  const History::Moment sent = history_.now();
  const Result<Answer> answer = co_await Send(node, node::SqlRequest{sql});
  stage_.findings.Count(fmt::format("{}: {}", sql.substr(0, sql.find(' ')),
                                    answer.ok() ? "done" : answer.error().code().code()));
  if (!answer.ok())
    Excuse(answer.error(), sent, table ? std::vector{*table} : std::vector<TableNumber>{});
  co_return answer.ok();
}

Task<> Workload::Insist(std::string sql) {
  const Instant deadline = stage_.clients.Now() + kPatience;
  while (!co_await Command(stage_.Pick(stage_.Machines()), sql)) {
    if (stage_.clients.Now() > deadline)
      stage_.findings.Violate("{} keeps failing: {}", sql, last_error_);
    co_await stage_.Nap(100ms, 500ms);
  }
}

Task<Result<Answer>> Workload::Send(size_t node, Request request) {
  const std::string description = Describe(request);
  LogDebug("to n{}: {}", node, description);
  OptionsOf(request).cancelled = node::RequestOptions().cancelled;  // Not an earlier attempt's.
  stage_.request_sent.NotifyAll();
  Result<Answer> answer = co_await stage_.cluster.Send(node, std::move(request));
  const std::string outcome =
      answer.ok()
          ? fmt::format("version {}, {} rows{}", answer->response.version,
                        answer->response.row_count, answer->response.duplicate ? ", duplicate" : "")
          : answer.error().ToString();
  LogDebug("from n{}: {} <- {:.40}", node, outcome, description);
  stage_.world.Trace(Crc32c(outcome));
  // A client that is turned away at once does not come straight back.
  if (!answer.ok()) co_await stage_.Nap(0ms, 50ms);
  co_return answer;
}

bool Workload::Excuse(const Error& error, History::Moment sent,
                      const std::vector<TableNumber>& tables) {
  last_error_ = error.ToString();
  const SqlState code = error.code();
  if (code == sqlstate::kUndefinedTable) {
    for (const TableNumber table : tables) {
      if (error.message().find(fmt::format("\"t{}\"", table)) == std::string::npos) continue;
      history_.MissTable(sent, table);
      return false;
    }
  }
  const bool excused = stage_.Excuses(code);
  if (!excused) stage_.findings.Violate("no fault explains the error {}", last_error_);
  return excused;
}

Task<> Workload::ProveService() {
  const Instant deadline = stage_.clients.Now() + kPatience;
  const auto complain_if_late = [&](size_t node, const char* what) {
    if (stage_.clients.Now() < deadline) return stage_.Nap(100ms, 500ms);
    stage_.findings.Violate("n{} {} after the faults have stopped: {}", node, what, last_error_);
    return stage_.Nap(1s, 1s);
  };
  for (const size_t node : stage_.Machines()) {
    const std::vector<TableNumber> tables = history_.LiveTables();
    while (!stage_.retired.contains(node)) {
      const Write write = tables.empty() ? PlanCreate() : PlanInsert(tables);
      if (co_await Attempt(node, write) == Fate::kAcknowledged) break;
      co_await complain_if_late(node, "takes no write");
    }
    for (const TableNumber table : tables) {
      while (!stage_.retired.contains(node) &&
             !co_await Read(node, table, random_.Chance(0.3), {})) {
        co_await complain_if_late(node, "answers no read");
      }
    }
  }
}

Task<> Workload::OptimizeAll() {
  for (const TableNumber table : history_.LiveTables()) {
    co_await Insist(fmt::format("OPTIMIZE TABLE t{}", table));
  }
}

}  // namespace colonnade::sim
