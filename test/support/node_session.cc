#include "test/support/node_session.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

namespace colonnade::test {
namespace {

constexpr Duration kLongestCall = 1h;  // Simulated.

class AnswerSink final : public node::ResultSink {
 public:
  void Begin(const std::vector<sql::ResultColumn>& columns, const sql::Session& session) override {
    CHECK(answer.rows.empty());
    answer.columns = columns;
    answer.time_zone = session.time_zone;
  }
  void Complete(const node::Response&) override { answer = {}; }
  Status Consume(Batch batch, uint64_t) override {
    CHECK(batch.columns.size() == answer.columns.size());
    if (answer.rows.size() + batch.rows > most_rows)
      return Error(sqlstate::kQueryCanceled, "the client wants no more rows");
    for (size_t row = 0; row < batch.rows; ++row) {
      std::vector<Value>& values = answer.rows.emplace_back();
      for (const Vector& column : batch.columns) values.push_back(column.Get(row));
    }
    return Ok();
  }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  QueryAnswer answer;
  size_t most_rows = 0;
};

}  // namespace

NodeSession::NodeSession(sim::Cluster& cluster, size_t node, node::RequestOptions options)
    : cluster_(cluster),
      connection_(*cluster.world().Await(cluster.node(node)->Connect(std::move(options), {}))) {}

Result<QueryAnswer> NodeSession::Run(std::string_view sql, bool more_follow) {
  const Result<std::vector<node::ParsedStatement>> statements = sql::Parse(sql);
  if (!statements.ok()) {
    connection_->Fail();
    return statements.error();
  }
  if (statements->empty()) return QueryAnswer();
  AnswerSink sink;
  sink.most_rows = most_rows;
  response_ = TRY(cluster_.world().Await(
      connection_->Execute({.statements = *statements, .text = sql, .more_follow = more_follow},
                           sink),
      kLongestCall));
  return std::move(sink.answer);
}

std::string NodeSession::Query(std::string_view sql, bool more_follow) {
  const Result<QueryAnswer> answer = Run(sql, more_follow);
  if (!answer.ok()) return fmt::format("ERROR {}", answer.error().code().code());
  if (!answer->columns.empty()) return fmt::format("{}", fmt::join(answer->Lines(), "\n"));
  const std::string& tag = response_.tag;
  const bool counts = tag == "INSERT" || tag == "UPDATE" || tag == "DELETE";
  return counts ? fmt::format("{} {}", tag, response_.row_count) : tag;
}

Status NodeSession::Sync() { return cluster_.world().Await(connection_->Sync(), kLongestCall); }

}  // namespace colonnade::test
