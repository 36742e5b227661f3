#include "node/api/changes.h"

#include <fmt/format.h>

#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/types/type_name.h"
#include "node/api/responses.h"

namespace colonnade::node {
namespace {

using tablet::ChangeKind;

constexpr size_t kMostUnsentChangeBytes = size_t{1} << 20;

// Some rows as JSON objects, one after another.
class RowObjects {
 public:
  RowObjects(std::vector<sql::ResultColumn> columns, const Batch& rows, ResultStyle style) {
    if (rows.rows == 0) return;
    style.format = ResultFormat::kJsonLines;
    RowEncoder(style, std::move(columns)).AppendRows(rows, lines_);
  }

  std::string_view Next() {
    const size_t begin = std::exchange(next_, lines_.find('\n', next_) + 1);
    return std::string_view(lines_).substr(begin, next_ - 1 - begin);
  }

 private:
  std::string lines_;
  size_t next_ = 0;
};

// How to make a row of `table` from one of `earlier`.
std::string DescribeColumns(const catalog::Table& table, const catalog::Table& earlier,
                            ResultStyle style) {
  std::vector<std::string> columns;
  for (const catalog::Column& column : table.columns) {
    JsonObject json;
    json.String("name", column.name).String("type", TypeName(column.type));
    std::string members = json.members();
    if (const std::optional<size_t> place = earlier.FindColumn(column.id)) {
      members += "," + JsonObject().String("was", earlier.columns[*place].name).members();
    } else {
      const Value fill = column.missing_value ? Value::OfBytes(column.type, *column.missing_value)
                                              : Value::Null(column.type);
      RowObjects object({{"fill", column.type}}, {{Vector::Constant(fill, 1)}, 1}, style);
      const std::string_view braced = object.Next();
      members += fmt::format(",{}", braced.substr(1, braced.size() - 2));
    }
    columns.push_back("{" + members + "}");
  }
  return fmt::format("[{}]", fmt::join(columns, ","));
}

}  // namespace

void EncodeChanges(const FeedBatch& batch, ResultStyle style, std::string& out) {
  constexpr std::string_view kOps[] = {"alter", "truncate", "delete", "update", "insert", "commit"};
  std::vector<sql::ResultColumn> columns;
  for (size_t i = 0; batch.table != nullptr && i < batch.table->columns.size(); ++i) {
    columns.push_back({batch.table->columns[i].name, batch.table->columns[i].type});
  }
  RowObjects old_rows(columns, batch.old_rows, style);
  RowObjects new_rows(std::move(columns), batch.new_rows, style);
  for (const auto& [version, kind] : batch.changes) {
    fmt::format_to(std::back_inserter(out), R"({{"version":{},"op":"{}")", version,
                   kOps[Raw(kind)]);
    if (kind == ChangeKind::kAlter) {
      out.append(R"(,"columns":)").append(DescribeColumns(*batch.table, *batch.earlier, style));
    } else if (kind != ChangeKind::kTruncate && kind != ChangeKind::kCommit) {
      out.append(R"(,"row":)").append((kind == ChangeKind::kDelete ? old_rows : new_rows).Next());
    }
    if (kind == ChangeKind::kUpdate) out.append(R"(,"old":)").append(old_rows.Next());
    out += "}\n";
  }
}

struct ChangeStream::Window {
  Signal changed;
  size_t unsent_bytes = 0;
};

ChangeStream::ChangeStream(Clock& clock, Executor& executor, net::HttpExchange& exchange,
                           ResultStyle style)
    : clock_(clock),
      executor_(executor),
      exchange_(exchange),
      style_(style),
      window_(std::make_shared<Window>(Signal(executor, clock))) {}

void ChangeStream::Begin() {
  has_begun_ = true;
  exchange_.Begin({.content_type = "application/x-ndjson"});
  ProbeClient();
}

// Only a write tells whether a client that has ended its input has gone, and a quiet table may give
// no cause for one. A space before the next line does no harm.
void ChangeStream::ProbeClient() {
  probe_ = Timer(clock_, clock_.Now() + 1s, [this] {
    exchange_.stream().input_ended() ? exchange_.Write(Buffer::Copy(" ")) : ProbeClient();
  });
}

Task<Status> ChangeStream::Consume(FeedBatch batch) {
  // Encoding this much takes less time than handing it to another thread.
  constexpr size_t kInlineChangeBytes = size_t{8} << 10;
  std::string lines;
  const auto encode = [&] { EncodeChanges(batch, style_, lines); };
  if (batch.old_rows.EstimateBytes() + batch.new_rows.EstimateBytes() < kInlineChangeBytes) {
    encode();
  } else {
    co_await Offload(executor_, Pool::kCompute, encode);
  }
  while (!interruption_ && window_->unsent_bytes > kMostUnsentChangeBytes) {
    co_await window_->changed.Wait();
  }
  if (interruption_) co_return *interruption_;
  window_->unsent_bytes += lines.size();
  exchange_.Write(Buffer::Copy(lines));
  exchange_.WhenSent([window = window_, bytes = lines.size()] {
    window->unsent_bytes -= bytes;
    window->changed.NotifyAll();
  });
  co_return Ok();
}

void ChangeStream::Interrupt(Error reason) {
  if (!interruption_) interruption_ = std::move(reason);
  window_->changed.NotifyAll();
}

void ChangeStream::Finish(const Status& outcome) {
  if (outcome.ok()) return exchange_.End();
  if (has_begun_)
    return exchange_.Write(Buffer::Copy(ErrorJson(outcome.error()).ToString() + "\n"));
  const bool is_gone = outcome.error().code() == sqlstate::kSnapshotTooOld;
  RespondError(exchange_, outcome.error(), "", {.status = is_gone ? 410 : 0});
}

}  // namespace colonnade::node
