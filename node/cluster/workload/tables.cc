#include "node/cluster/workload/tables.h"

#include <map>

#include "base/types/utf8.h"
#include "node/cluster/workload/roll_call.h"

namespace colonnade::node {
namespace {

using Reports = std::map<NodeId, pb::WorkloadReport>;

Task<Reports> AskAbout(RequestContext& request, pb::AskWorkload::Subject subject) {
  pb::AskWorkload question;
  question.set_subject(subject);
  Reports reports;
  for (auto& [node, report] : co_await request.services.roll_call->AskAll(question)) {
    if (report.ok()) reports[node] = std::move(*report);
  }
  co_return reports;
}

Value TextOrNull(const std::string& text) {
  return text.empty() || !IsValidUtf8(text) ? Value() : Value::Text(text);
}

Value IdOf(const pb::Activity& activity) {
  return Value::Text(fmt::format("{:016x}", activity.id()));
}

// Those that system.queries and system.loads share.
std::vector<sql::ResultColumn> WithCommonColumns(std::vector<sql::ResultColumn> columns) {
  columns.insert(columns.end(), {{"state", TypeId::kText},
                                 {"user_name", TypeId::kText},
                                 {"database_name", TypeId::kText},
                                 {"node", TypeId::kText},
                                 {"label", TypeId::kText},
                                 {"started", TypeId::kTimestampTz},
                                 {"elapsed_ms", TypeId::kDouble},
                                 {"queued_ms", TypeId::kDouble},
                                 {"memory_bytes", TypeId::kBigint},
                                 {"peak_memory_bytes", TypeId::kBigint},
                                 {"error_code", TypeId::kText},
                                 {"error", TypeId::kText}});
  return columns;
}

std::vector<Value> WithCommonValues(std::vector<Value> row, const pb::Activity& activity,
                                    Value node) {
  row.insert(row.end(), {TextOrNull(activity.state()), TextOrNull(activity.user()),
                         TextOrNull(activity.database()), std::move(node),
                         TextOrNull(activity.label()), WallTime(activity.started_micros()),
                         Value::Double(activity.elapsed_ms()), Value::Double(activity.queued_ms()),
                         Count(activity.memory_bytes()), Count(activity.peak_memory_bytes()),
                         TextOrNull(activity.error_code()), TextOrNull(activity.error())});
  return row;
}

// A statement's figures take in those of its fragments on other nodes.
void AddFragment(const pb::Activity& fragment, pb::Activity& whole) {
  whole.set_rows_processed(whole.rows_processed() + fragment.rows_processed());
  whole.set_memory_bytes(whole.memory_bytes() + fragment.memory_bytes());
  whole.set_peak_memory_bytes(whole.peak_memory_bytes() + fragment.peak_memory_bytes());
  whole.set_spilled_bytes(whole.spilled_bytes() + fragment.spilled_bytes());
}

}  // namespace

std::vector<sql::ResultColumn> QueryColumns() {
  return WithCommonColumns({{"query_id", TypeId::kText},
                            {"query", TypeId::kText},
                            {"progress", TypeId::kDouble},
                            {"rows", TypeId::kBigint},
                            {"rows_processed", TypeId::kBigint},
                            {"spilled_bytes", TypeId::kBigint}});
}

Task<Rows> QueryRows(RequestContext& request, const catalog::Catalog& catalog) {
  Reports reports = co_await AskAbout(request, pb::AskWorkload::QUERIES);
  std::multimap<uint64_t, const pb::Activity*> fragments;
  for (const auto& [node, report] : reports) {
    for (const pb::Activity& activity : report.activities()) {
      if (activity.is_fragment()) fragments.emplace(activity.id(), &activity);
    }
  }
  Rows rows;
  for (auto& [node, report] : reports) {
    for (pb::Activity& query : *report.mutable_activities()) {
      if (query.is_fragment()) continue;
      double progress = query.progress();
      for (auto [it, end] = fragments.equal_range(query.id()); it != end; ++it) {
        AddFragment(*it->second, query);
        progress += it->second->progress();
      }
      if (query.state() == "running")
        query.set_progress(progress / (1 + fragments.count(query.id())));
      rows.push_back(WithCommonValues(
          {IdOf(query), TextOrNull(query.text()), Value::Double(query.progress()),
           Count(query.rows()), Count(query.rows_processed()), Count(query.spilled_bytes())},
          query, AddressOf(catalog, node)));
    }
  }
  co_return rows;
}

std::vector<sql::ResultColumn> LoadColumns() {
  return WithCommonColumns({{"load_id", TypeId::kText},
                            {"table_name", TypeId::kText},
                            {"bytes", TypeId::kBigint},
                            {"rows", TypeId::kBigint},
                            {"rows_rejected", TypeId::kBigint}});
}

Task<Rows> LoadRows(RequestContext& request, const catalog::Catalog& catalog) {
  Rows rows;
  for (const auto& [node, report] : co_await AskAbout(request, pb::AskWorkload::LOADS)) {
    for (const pb::Activity& load : report.activities()) {
      rows.push_back(
          WithCommonValues({IdOf(load), TextOrNull(load.table()), Count(load.bytes_read()),
                            Count(load.rows()), Count(load.rows_rejected())},
                           load, AddressOf(catalog, node)));
    }
  }
  co_return rows;
}

std::vector<sql::ResultColumn> RejectedColumns() {
  std::vector<sql::ResultColumn> columns;
  for (const char* name : {"load_id", "table_name", "label", "file", "place", "column_name",
                           "error_code", "error", "record", "user_name", "database_name"}) {
    columns.push_back({name, TypeId::kText});
  }
  return columns;
}

Task<Rows> RejectedRows(RequestContext& request, const catalog::Catalog&) {
  Rows rows;
  for (const auto& [node, report] : co_await AskAbout(request, pb::AskWorkload::REJECTED_ROWS)) {
    for (const pb::Activity& load : report.activities()) {
      for (const pb::Activity::Rejected& row : load.rejected()) {
        rows.push_back({IdOf(load), TextOrNull(load.table()), TextOrNull(load.label()),
                        TextOrNull(row.file()), TextOrNull(row.place()), TextOrNull(row.column()),
                        TextOrNull(row.error_code()), TextOrNull(row.error()),
                        TextOrNull(row.record()), TextOrNull(load.user()),
                        TextOrNull(load.database())});
      }
    }
  }
  co_return rows;
}

std::vector<sql::ResultColumn> MemoryColumns() {
  return {{"node", TypeId::kText},
          {"limit_bytes", TypeId::kBigint},
          {"request_bytes", TypeId::kBigint},
          {"memstore_bytes", TypeId::kBigint},
          {"cache_bytes", TypeId::kBigint},
          {"spill_bytes", TypeId::kBigint}};
}

Task<Rows> MemoryRows(RequestContext& request, const catalog::Catalog& catalog) {
  Rows rows;
  for (const auto& [node, report] : co_await AskAbout(request, pb::AskWorkload::MEMORY)) {
    rows.push_back({AddressOf(catalog, node), Count(report.limit_bytes()),
                    Count(report.request_bytes()), Count(report.memstore_bytes()),
                    Count(report.cache_bytes()), Count(report.spill_bytes())});
  }
  co_return rows;
}

}  // namespace colonnade::node
