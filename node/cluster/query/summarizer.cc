#include "node/cluster/query/summarizer.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

#include "node/cluster/control/consensus.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/query/calls.h"
#include "node/cluster/query/excerpt.h"
#include "node/cluster/query/query.pb.h"
#include "sql/plan/walk.h"
#include "tablet/scan/part_columns.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::node {
namespace {

using sql::distributed::ColumnSummary;

constexpr size_t kMostSummariesKept = 4096;

void WriteSummary(const ColumnSummary& summary, pb::ColumnSummaries::Summary& proto) {
  const tablet::ColumnStatistics& statistics = summary.statistics;
  proto.set_rows(statistics.rows);
  proto.set_nulls(statistics.nulls);
  proto.set_distinct(statistics.distinct);
  if (!statistics.min.is_null()) proto.set_min(statistics.min.bytes());
  if (!statistics.max.is_null()) proto.set_max(statistics.max.bytes());
  proto.set_sketch(statistics.sketch.ranks.data(), statistics.sketch.ranks.size());
  proto.mutable_common()->insert(summary.common.begin(), summary.common.end());
}

ColumnSummary ReadSummary(const pb::ColumnSummaries::Summary& proto, Type type) {
  ColumnSummary summary{{proto.rows(), proto.nulls(), proto.distinct(),
                         proto.has_min() ? Value::OfBytes(type, proto.min()) : Value::Null(type),
                         proto.has_max() ? Value::OfBytes(type, proto.max()) : Value::Null(type)},
                        {proto.common().begin(), proto.common().end()}};
  auto& ranks = summary.statistics.sketch.ranks;
  std::memcpy(ranks.data(), proto.sketch().data(), std::min(ranks.size(), proto.sketch().size()));
  return summary;
}

std::optional<Type> StoredType(const tablet::OpenPart& part, ColumnId column) {
  if (part.segment != nullptr) {
    const auto position = part.segment->footer().FindColumn(column);
    return position ? std::optional(part.segment->footer().columns[*position].type) : std::nullopt;
  }
  const std::vector<ColumnId>& ids = part.rows->column_ids;
  const size_t position = std::ranges::find(ids, column) - ids.begin();
  if (position == ids.size()) return std::nullopt;
  return part.rows->batch.columns[position].type();
}

// The definition is the asker's, and the parts are this node's.
Status CheckDescribes(const tablet::TableSnapshot& snapshot, ColumnId column) {
  if (column < catalog::kFirstHiddenColumn && !snapshot.table->FindColumn(column))
    return Error(sqlstate::kDataCorrupted, "the table has no column {}", Raw(column));
  const Physical expected = tablet::ColumnOf(*snapshot.table, column).type.physical();
  for (const tablet::OpenPart& part : snapshot.parts) {
    const std::optional<Type> stored = StoredType(part, column);
    if (stored && stored->physical() != expected)
      return Error(sqlstate::kDataCorrupted, "column {} is stored as another type", Raw(column));
  }
  return Ok();
}

}  // namespace

// About some columns of one table.
struct Summarizer::Question {
  std::shared_ptr<const catalog::Table> table;
  uint64_t rows = 0;
  std::vector<ColumnId> columns;
  std::vector<Promise<Result<Message>>> answers;
};

Summarizer::Summarizer(Services& services) : services_(services) {
  services.consensus.peers().OnCall(Service::kSummarizeColumns, [this](NodeId, Message request) {
    return Answer(std::move(request));
  });
}

Task<> Summarizer::Gather(const sql::Plan& plan, const catalog::Catalog& catalog,
                          const sql::distributed::Layouts& layouts, std::span<const NodeId> nodes,
                          sql::distributed::Summaries& summaries) {
  std::map<sql::distributed::TableRead, std::set<ColumnId>> wanted;
  sql::ForEachOperation<sql::op::Scan>(plan, [&](const sql::op::Scan& scan) {
    wanted[{scan.table, scan.as_of}].insert(scan.columns.begin(), scan.columns.end());
  });
  if (known_.size() > kMostSummariesKept) known_.clear();

  std::vector<Question> questions;
  for (const auto& [read, columns] : wanted) {
    const sql::distributed::TableLayout& layout = layouts.at(read);
    Question question{layout.table};
    std::map<NodeId, std::vector<TabletId>> shares;
    for (const auto& [id, tablet] : layout.tablets) {
      question.rows += tablet.rows;
      if (tablet.rows > 0 && tablet.is_reachable) shares[nodes[tablet.holders[0]]].push_back(id);
    }
    pb::SummarizeColumns request;
    for (const ColumnId column : columns) {
      const auto known = known_.find({read.first, layout.table->revision, column});
      if (known != known_.end() && 10 * known->second.rows <= 11 * question.rows &&
          10 * question.rows <= 11 * known->second.rows) {
        continue;
      }
      question.columns.push_back(column);
      request.add_columns(Raw(column));
    }
    if (question.columns.empty()) continue;
    for (const auto& [node, tablets] : shares) {
      const auto write = [&, as_of = read.second, &some = tablets] {
        *request.mutable_table() = ExcerptToRead(catalog, *layout.table, some, as_of);
      };
      co_await Offload(services_.runtime.executor, Pool::kCompute, write);
      tasks_.Spawn(Ask(node, control::Pack(request),
                       question.answers.emplace_back(services_.runtime.executor)));
    }
    questions.push_back(std::move(question));
  }
  for (Question& question : questions) co_await Learn(question);

  for (const auto& [read, columns] : wanted) {
    for (const ColumnId column : columns) {
      const auto known = known_.find({read.first, layouts.at(read).table->revision, column});
      if (known != known_.end()) summaries.Add(read, column, known->second.summary);
    }
  }
}

Task<> Summarizer::Ask(NodeId node, Message request, Promise<Result<Message>> answer) {
  answer.Set(co_await CallUntilLost(services_, node, Service::kSummarizeColumns, Lane::kData,
                                    std::move(request)));
}

Task<> Summarizer::Learn(Question& question) {
  const catalog::Table& table = *question.table;
  std::vector<ColumnSummary> merged(question.columns.size());
  for (const Promise<Result<Message>>& answer : question.answers) {
    const auto told = control::ParseAnswer<pb::ColumnSummaries>(co_await answer.Wait());
    if (!told.ok() || told->summaries_size() != std::ssize(merged)) co_return;
    for (size_t i = 0; i < merged.size(); ++i) {
      merged[i].Merge(
          ReadSummary(told->summaries(i), tablet::ColumnOf(table, question.columns[i]).type));
    }
  }
  for (size_t i = 0; i < merged.size(); ++i) {
    known_[{table.id, table.revision, question.columns[i]}] = {question.rows, std::move(merged[i])};
  }
}

Task<Result<Message>> Summarizer::Answer(Message request) {
  const auto asked = CO_TRY(control::Parse<pb::SummarizeColumns>(request.body));
  const Result<tablet::TableSnapshot> snapshot = co_await OpenExcerpt(services_, asked.table());
  // Not kUnavailable, which would have the question asked again.
  if (!snapshot.ok()) co_return Error(sqlstate::kIoError, "{}", snapshot.error().message());
  co_return co_await Offload(services_.runtime.executor, Pool::kCompute, [&]() -> Result<Message> {
    pb::ColumnSummaries answer;
    for (const uint32_t column : asked.columns()) {
      TRY(CheckDescribes(*snapshot, ColumnId{column}));
      WriteSummary(TRY(sql::distributed::SummarizeColumn(*snapshot, ColumnId{column})),
                   *answer.add_summaries());
    }
    return control::Pack(answer);
  });
}

}  // namespace colonnade::node
